#include "campaign/campaign.h"

#include "campaign/jobs.h"
#include "campaign/record.h"
#include "campaign/rounds.h"
#include "campaign/store.h"
#include "results/merge.h"
#include "results/verdict.h"
#include "subject/kinds.h"
#include "subject/old_outputs.h"
#include "triage/tally.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/interrupt.h"
#include "util/turn.h"

/* The subject's lock guards all of it. Every function here runs with that held, from subject_open on. */
struct campaign {
    const struct campaign_options *options;
    struct result *result;
    double began;
    struct subject subject;
    struct plan plan;
    struct rounds *rounds; /* for a suite whose tests each have a plan; else NULL */
    GMutex planning;
    int running; /* trials that have been planned, and have not been recorded */
    GCond one_has_ended;
    struct tally tally;
    bool stopping;
    bool cut_short;       /* so that an expected finding had no fair chance */
    const char *untested; /* why a trial tested nothing, if one did */
    bool any_tested, any_struck;
};

/* Afresh each time, since an output that proves unrepeatable loses its margin. */
static void record_margins(const struct campaign *campaign)
{
    struct margins *margins = &campaign->result->margins;
    objects_free(margins);
    margins_add_all(margins, &campaign->subject.knowledge.margins);
    if (campaign->options->resume)
        margins_add_all(margins, &campaign->options->resume->margins);
}

/* A command's is not known until it has run. */
static void record_environment(const struct campaign *campaign)
{
    const struct environment *environment = campaign->subject.settings.interpreter.environment;
    if (*environment->version)
        object_set(&campaign->result->environment, environment);
}

/* In a run, this leads to on_progress in run.c, which draws the progress line and saves summary.json. */
static void show_progress(void *context, bool changed)
{
    struct campaign *campaign = context;
    campaign->result->seconds = clock_seconds() - campaign->began;
    record_margins(campaign);
    if (campaign->options->on_progress)
        campaign->options->on_progress(campaign->options->context, campaign->result, changed);
}

static void give_up(struct campaign *campaign, enum verdict verdict, const char *reason, bool bad_input)
{
    if (campaign->result->reason)
        return;
    campaign->stopping = true;
    campaign->result->verdict = verdict;
    campaign->result->bad_input = bad_input;
    text_set(&campaign->result->reason, reason);
}

static void keep_finding(void *context, struct finding *finding, const struct inquiry *inquiry)
{
    struct campaign *campaign = context;
    const struct campaign_options *options = campaign->options;
    struct error err;
    if (options->run_folder &&
        !store_finding(options->run_folder, options->copy_data, finding, inquiry, &campaign->subject, &err))
        give_up(campaign, VERDICT_BROKEN, err.message, false);
    if (!verdict_mark_finding(finding, &campaign->result->expect, options->known))
        return;
    campaign->stopping |= options->fail_fast;
    int64_t trials = campaign->plan.trials;
    bool ends_soon = trials && trials <= campaign->plan.traits->default_trials && !campaign->rounds;
    if (options->on_failing && !finding->hits && !campaign->stopping && !ends_soon)
        options->on_failing(options->context, campaign->result, finding);
}

static void show_sighting(void *context, const struct inquiry *inquiry)
{
    const struct campaign *campaign = context;
    const struct campaign_options *options = campaign->options;
    AUTO_OBJECT struct finding *finding = inquiry ? object_copy(inquiry->sighting->finding) : NULL;
    bool would_fail = finding && !inquiry->sighting->is_suspicion &&
                      verdict_mark_finding(finding, &campaign->result->expect, options->known);
    /* No rerun can take back a cycle that a process of its own has shown, with nothing injected. */
    bool is_certain = would_fail && finding_is(finding, KIND_DEADLOCK) && finding->cycle.count > 1 &&
                      !inquiry->forked && !finding->provocation && inquiry->rerunner->hunt;
    if (options->on_sighting)
        options->on_sighting(options->context, campaign->result, would_fail ? finding : NULL, is_certain);
}

static void run_trial(struct campaign *campaign, struct job *job, const struct planned *planned)
{
    double began = clock_seconds();
    /* Runs its process, compares its outputs, and gives its evidence to the detectors. */
    AUTO(observation) seen = campaign->subject.kind->observe(job, &planned->trial);
    double seconds = clock_seconds() - began - seen.evidence.load_seconds;

    if (planned->trial.mix.is_command)
        record_environment(campaign);
    if (seen.broken && !seen.bad_input && campaign->result->trials &&
        plan_excuse(planned, &campaign->subject.knowledge, seen.broken)) {
        record_done(campaign->result, planned->trial.number);
        return;
    }
    if (seen.broken)
        give_up(campaign, VERDICT_BROKEN, seen.broken, seen.bad_input);
    if ((seen.interrupted || seen.broken) && !seen.sightings.count)
        return;
    campaign->untested = seen.untested ? seen.untested : campaign->untested;
    campaign->any_tested |= !seen.untested;
    campaign->any_struck |= seen.sightings.after_fault != HARM_NOT_REACHED;
    /* Explains each new sighting by reruns, hands it to keep_finding, and counts the hits. */
    struct entry entry = tally_enter(&campaign->tally, &job->rerunner, &planned->trial, &seen);
    if (entry.void_trial) {
        run_trial(campaign, job, planned);
    } else {
        plan_charge(&campaign->plan, planned, seconds);
        if (planned->site)
            sweep_learn(planned->sweep, planned->site, seen.sightings.after_fault);
        record_trial(campaign->result, planned, &seen, entry.clean && !seen.untested && !seen.interrupted);
    }
    if (entry.news)
        show_progress(campaign, true);
}

/* What a test's trials borrow goes when the next test comes. */
static bool plan_trial_of_test(struct campaign *campaign, struct job *job, struct planned *planned)
{
    while (!campaign->stopping && !interrupt_received()) {
        if (rounds_plan(campaign->rounds, job, planned)) {
            record_plan(campaign->result, planned);
            return true;
        }
        while (campaign->running)
            g_cond_wait(&campaign->one_has_ended, &campaign->subject.lock);
        g_autofree char *broken = NULL;
        bool goes_on =
            !campaign->stopping && !interrupt_received() && rounds_advance(campaign->rounds, job, &broken);
        campaign->tally.subject = campaign->subject.name;
        if (broken)
            give_up(campaign, VERDICT_BROKEN, broken, false);
        if (!goes_on)
            break;
    }
    return false;
}

/* Passes over the trials that a resumed run has had, and those of other shards. */
static bool plan_trial(struct campaign *campaign, struct job *job, struct planned *planned)
{
    const struct campaign_options *options = campaign->options;
    bool found = false;
    turn_take(&campaign->planning, &campaign->subject.lock);
    if (campaign->rounds)
        found = plan_trial_of_test(campaign, job, planned);
    while (!campaign->rounds && !found && !campaign->stopping && !interrupt_received() &&
           plan_next(&campaign->plan, &job->rerunner, planned)) {
        int64_t number = planned->trial.number;
        record_plan(campaign->result, planned);
        if (options->shard_count > 1 && number % options->shard_count != options->shard - 1)
            record_done(campaign->result, number);
        found = !record_is_done(campaign->result, number);
        planned->trial.echo = options->echo && number == 0 && campaign->plan.traits->has_side_effects;
    }
    campaign->running += found;
    g_mutex_unlock(&campaign->planning);
    return found;
}

/* Each job calls this until it returns false. */
static bool run_next(void *context, struct job *job)
{
    struct campaign *campaign = context;
    struct planned planned;
    if (!plan_trial(campaign, job, &planned))
        return false;
    run_trial(campaign, job, &planned);
    campaign->running--;
    g_cond_broadcast(&campaign->one_has_ended);
    return true;
}

static bool found_what_matters(const struct result *result)
{
    list_foreach (finding, result->findings)
        if (finding->expected || finding_fails(finding))
            return true;
    return false;
}

/* What tested nothing does not pass. */
static void check_something_was_tested(struct campaign *campaign)
{
    const struct scenario *scenario = campaign->subject.scenario;
    const struct result *resumed = campaign->options->resume;
    struct unchecked_list *unchecked = &campaign->subject.knowledge.unchecked;
    bool tested = campaign->any_tested || (resumed && (resumed->clean_trials || resumed->steps));
    const char *futile = campaign->plan.futile ? campaign->plan.futile : tested ? NULL : campaign->untested;
    if (futile && !found_what_matters(campaign->result))
        give_up(campaign, VERDICT_BROKEN, futile, false);
    else if (campaign->untested && tested && !campaign->rounds)
        unchecked_add(unchecked, "trials", "Some tested nothing. %s", campaign->untested);
    /* A sweep lists its own gaps, and a budget that refused nothing has been kept. */
    bool by_luck = scenario->oom.mode == FAULT_RANDOM || scenario->oom.mode == FAULT_NTH;
    if (by_luck && campaign->any_tested && !campaign->any_struck && !(resumed && resumed->trials))
        unchecked_add(unchecked, "failed allocations", "Failures were asked for, and no trial met one.");
}

/* A harm may turn out to be a race's only after each has become a finding. They are joined once no job is
 * left to count hits on them. */
static void join_races(struct campaign *campaign)
{
    struct result *result = campaign->result;
    struct findings races = {0};
    AUTO(strings) folders = {0};
    for (size_t i = result->findings.count; i-- > 0;) {
        struct finding *finding = result->findings.items[i];
        if (finding->folder)
            strings_add(&folders, finding->folder);
        if (finding->race) {
            list_add(&races, finding);
            list_remove(&result->findings, i);
        }
    }
    list_foreach (race, races)
        merge_finding(&result->findings, race);
    g_free(races.items);
    list_foreach (folder, folders) {
        bool kept = !campaign->options->run_folder;
        list_foreach (finding, result->findings)
            kept |= text_equals(finding->folder, folder);
        g_autofree char *path = kept ? NULL : summary_finding_folder(campaign->options->run_folder, folder);
        if (path)
            folder_remove(path);
    }
    list_foreach (finding, result->findings)
        if (finding->race)
            finding->hits = MIN(finding->hits, result->trials);
}

static void run_trials(struct campaign *campaign)
{
    const struct campaign_options *options = campaign->options;
    struct subject *subject = &campaign->subject;
    struct result *result = campaign->result;
    campaign->plan = (struct plan){.scenario = subject->scenario,
                                   .traits = subject->kind->traits,
                                   .seed = options->seed,
                                   .trials = options->trials,
                                   .duration = options->duration,
                                   .only = options->only,
                                   .skip = options->skip,
                                   .hunt = subject->kind->traits->takes_steps ? &subject->hunt : NULL};
    campaign->tally = (struct tally){.findings = &result->findings,
                                     .subject = subject->name,
                                     .count_only = options->count_only,
                                     .hurried = options->fail_fast,
                                     .lock = &subject->lock,
                                     .on_sighting = show_sighting,
                                     .on_news = keep_finding,
                                     .context = campaign};
    if (subject->scenario->each_test)
        campaign->rounds =
            rounds_open(subject, &campaign->plan, result, options->shard, options->shard_count);
    else
        plan_start(&campaign->plan, &subject->knowledge.pace, result->seconds);
    if (subject->scenario->oom.mode != FAULT_SWEEP && options->shard_count <= 1 && !campaign->rounds)
        result->planned_trials = campaign->plan.trials;
    record_environment(campaign);
    jobs_run(
        &(struct jobs){subject, .run_next = run_next, .show_progress = show_progress, .context = campaign});
    join_races(campaign);
    /* What was given up or interrupted says so itself, and may yet be resumed. */
    if (campaign->rounds)
        rounds_close(campaign->rounds);
    if (!campaign->stopping && !interrupt_received()) {
        campaign->cut_short = !campaign->rounds && !plan_list_unchecked(&campaign->plan, &subject->knowledge);
        check_something_was_tested(campaign);
    }
    tally_free(&campaign->tally);
    plan_free(&campaign->plan);
}

/* Where no trial was clean, they may not have come to every case. */
static void keep_outputs(struct campaign *campaign)
{
    const char *folder = campaign->options->keep_outputs;
    struct error err;
    if (folder && campaign->subject.scenario->workload && !campaign->result->reason &&
        !old_outputs_save(&campaign->subject, !campaign->result->clean_trials, folder, &err))
        give_up(campaign, VERDICT_BROKEN, err.message, false);
}

static void count_old_outputs(struct campaign *campaign)
{
    struct result *result = campaign->result;
    if (!campaign->subject.scenario->old_outputs || !result->trials)
        return;
    int64_t compared = old_outputs_take_stock(&campaign->subject);
    if (!result->against)
        result->against = NEW(against, .outputs = 0);
    result->against->outputs = MAX(result->against->outputs, compared);
}

static void judge(const struct campaign *campaign)
{
    const struct campaign_options *options = campaign->options;
    struct result *result = campaign->result;
    if (!result->reason)
        result->verdict = VERDICT_PASS;
    result->complete = !interrupt_received();
    if (result->complete) {
        g_free(result->done_ahead.items);
        result->done_ahead = (struct numbers){0};
    }
    result->seconds = clock_seconds() - campaign->began;
    list_foreach (note, campaign->subject.knowledge.notes)
        strings_add_once(&result->notes, "%s", note);
    unchecked_add_all(&result->unchecked, &campaign->subject.knowledge.unchecked);
    record_margins(campaign);
    verdict_judge(result, options->known,
                  options->shard_count > 1 || campaign->cut_short ||
                      (campaign->stopping && options->fail_fast));
    if (options->strict)
        verdict_be_strict(result);
    struct error err;
    list_foreach (finding, result->findings)
        if (options->run_folder && !finding_record_update(options->run_folder, finding, result->trials, &err))
            strings_add_once(&result->notes, "%s", err.message);
}

struct result *campaign_run(const struct scenario *scenario, const struct campaign_options *options)
{
    struct result *result = options->resume ? object_copy(options->resume)
                                            : NEW(result, scenario->name, scenario->file,
                                                  .expect = scenario->expect, .unchecked = NOTHING_UNCHECKED);
    /* Until it is judged, since a run that is killed leaves what it last saved. */
    if (!result->reason)
        result->verdict = VERDICT_BROKEN;
    struct campaign campaign = {options, result, .began = clock_seconds() - result->seconds};
    struct subject_options chosen = {options->python, options->checkout,  options->seed,
                                     options->jobs,   options->fail_fast, options->opened};
    struct error err;
    enum verdict opened = subject_open(&campaign.subject, subject_kind_of(scenario), scenario, chosen, &err);
    if (opened == VERDICT_PASS)
        run_trials(&campaign);
    else
        give_up(&campaign, opened, err.message, false);
    keep_outputs(&campaign);
    count_old_outputs(&campaign);
    judge(&campaign);
    subject_free(&campaign.subject);
    return result;
}
