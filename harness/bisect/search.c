#include "bisect/search.h"

#include <math.h>

#include "bisect/batch.h"
#include "bisect/conclusion.h"
#include "bisect/narration.h"
#include "campaign/store.h"
#include "report/report.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/interrupt.h"
#include "util/seeds.h"

/* The bad end is given up on after so many tries for each hit. 300 rule out a rate of 1% at 95%. */
enum { PATIENT_TRIALS = 300, PATIENT_CAMPAIGNS = 5, SEED_LIMIT = 1000000000 };
/* Most bugs show early in the built-in plan, so it first runs for this many seconds and only then in full. */
static const double QUICK_PLAN = 4;

struct search {
    const struct search_options *options;
    struct revisions *revisions;
    size_t bad_end;
    struct run_folder *run;
    const char *folder; /* the run's, absolute */
    struct bisection *bisection;
    struct journal journal;
    struct scenario *scenario; /* the one that batches run */
    struct sought sought;      /* its finding is NULL until it is settled */
    int plan_runs;
    double deadline;
    struct printer printer;
    struct error *err; /* a message here ends the search */
    bool bad_input;
};

static bool is_over_budget(const struct search *search)
{
    return search->options->trials && search->bisection->trials >= search->options->trials;
}

static void save(const struct search *search)
{
    AUTO(strings) unsaid = {0};
    conclusion_draw(&search->journal, BISECT_UNDECIDED, &unsaid);
    run_folder_checkpoint(search->run, search->err);
}

/* The plan gives way to the one scenario that showed the finding, and so does any whose race has been named.
 */
static bool gives_way(const struct search *search)
{
    const struct finding *finding = search->sought.finding;
    return search->scenario->plan ||
           (finding && finding->race && finding->folder && !search->scenario->hold.function &&
            search->scenario->schedule != SCHEDULE_SERIAL);
}

/* Takes `batch`. `result` may be NULL. */
static void record(struct search *search, struct batch *batch, const struct result *result)
{
    /* One that was interrupted says nothing: the signal may have reached its build or its trials. */
    if (interrupt_received() || search->bad_input) {
        object_free(batch);
        return;
    }
    if (result)
        sought_tally(&search->sought, result, sought_needs_whole_campaigns(search->scenario), batch);
    batch->held = search->scenario->hold.function && search->sought.finding && search->sought.finding->race;
    /* What it shows says nothing of the rate in the scenario that takes its place. */
    if (gives_way(search))
        batch->tries = batch->hits = batch->clean = -1;
    journal_add(&search->journal, batch);
    save(search);
    narration_batch(&search->printer, &search->journal, batch);
}

/* `extra` tells apart campaigns that start before the last one is recorded. */
static struct batch *run_batch(struct search *search, size_t revision, struct campaign_options options,
                               size_t extra, struct result **result)
{
    uint64_t seed = (uint64_t)search->run->summary->seed;
    options.seed = hash_mix(seed, search->bisection->batches.count + extra) % SEED_LIMIT;
    if (sought_needs_whole_campaigns(search->scenario))
        options.trials = 0;
    else if (search->options->trials)
        options.trials = MIN(options.trials, search->options->trials - search->bisection->trials);
    struct batch *batch =
        batch_run(search->revisions, revision, search->folder, search->scenario, options, result);
    if (*result && (*result)->bad_input && revision == search->bad_end) {
        search->bad_input = true;
        error_set(search->err, "%s", (*result)->reason ? (*result)->reason : "");
    }
    return batch;
}

/* It was stored with the bad end's surroundings and a copy of the workload, so those stay as they were given.
 */
static void take_stored_scenario(struct search *search)
{
    g_autofree char *folder = summary_finding_folder(search->run->path, search->sought.finding->folder);
    AUTO(stored_finding) stored = {0};
    if (!folder) {
        error_set(search->err, "%s lacks the folder of the finding that it hunts", search->run->path);
    } else if (store_open(&stored, folder, search->err)) {
        struct scenario narrow = *stored.scenario;
        narrow.workload = search->options->scenario->workload;
        narrow.python = search->options->scenario->python;
        narrow.env = search->options->scenario->env;
        object_free(search->scenario);
        search->scenario = object_new(object_shape(stored.scenario), &narrow);
    }
}

/* Makes the finding in the summary the sought one. */
static void announce_finding(struct search *search)
{
    const struct results *results = &search->run->summary->scenarios;
    search->sought.finding = search->bisection->finding;
    if (results->count)
        search->sought.beside = results->items[0]->findings;
    narration_sought(&search->printer, &search->sought);
}

static void fit_scenario(struct search *search)
{
    if (gives_way(search))
        take_stored_scenario(search);
    sought_adapt_scenario(search->scenario, search->sought.finding);
}

/* A quick plan may have missed the regression, so it settles only on a finding that is asked for or new.
 * Failed allocations don't count as new: most code has many such findings, and a few seconds sample them at
 * random. */
static struct finding *choose(const struct criteria *criteria, const struct findings *candidates,
                              const struct result *good, bool quick)
{
    struct finding *fresh = sought_first_new(candidates, good, criteria->likeness);
    if (quick && !criteria->id && !criteria->expect.count)
        return fresh && finding_is(fresh, KIND_OOM) ? NULL : fresh;
    return fresh || !candidates->count ? fresh : candidates->items[0];
}

/* Runs the scenario as it was given at the bad end, with all the reruns that explain a finding. Where there
 * is a choice, the good end is asked which findings are new. */
static void look_for_finding(struct search *search, int64_t trials)
{
    const struct search_options *given = search->options;
    bool quick = search->scenario->plan && search->plan_runs++ == 0;
    g_autofree char *stale = path_join(search->run->path, "findings");
    folder_remove(stale);
    struct campaign_options options = given->campaign;
    options.trials = trials;
    options.duration = quick ? QUICK_PLAN : 0;
    options.run_folder = search->run->path;
    struct result *bad = NULL;
    AUTO_OBJECT struct result *good = NULL;
    struct batch *bad_batch = run_batch(search, search->bad_end, options, 0, &bad), *good_batch = NULL;
    struct criteria criteria = {given->finding_id, given->finding, search->scenario->expect,
                                search->sought.likeness};
    struct findings candidates = bad ? sought_candidates(&criteria, &bad->findings) : (struct findings){0};
    if (candidates.count > (quick && !criteria.id ? 0 : 1) && !interrupt_received()) {
        options.run_folder = NULL;
        options.count_only = true;
        good_batch = run_batch(search, GOOD_END, options, 1, &good);
    }
    struct finding *chosen = interrupt_received() ? NULL : choose(&criteria, &candidates, good, quick);
    free(candidates.items);
    objects_free(&search->run->summary->scenarios);
    if (bad)
        list_add(&search->run->summary->scenarios, bad);
    if (chosen) {
        search->bisection->finding = object_copy(chosen);
        announce_finding(search);
    }
    record(search, bad_batch, bad);
    if (good_batch)
        record(search, good_batch, good);
    if (chosen)
        fit_scenario(search);
}

static void count_at(struct search *search, struct choice next, double trial_cost)
{
    const struct account *account = &search->journal.accounts[next.revision];
    struct campaign_options options = {
        .jobs = search->options->campaign.jobs, .trials = next.trials, .count_only = true};
    /* Where other findings show, they would end each batch early, and they use up a share of its trials. */
    options.fail_fast = !account->others.count && !sought_needs_whole_campaigns(search->scenario);
    int64_t useful = account->hits + account->clean;
    if (account->tries)
        options.trials = useful ? next.trials * account->tries / useful : 4 * account->tries;
    double affordable = 1 + fmax(search->deadline - clock_seconds(), 0) / trial_cost;
    options.trials = sought_round_up(search->scenario, (int64_t)fmin((double)options.trials, affordable));
    AUTO_OBJECT struct result *result = NULL;
    struct batch *batch = run_batch(search, next.revision, options, 0, &result);
    record(search, batch, result);
}

static bool is_sure(const struct search *search)
{
    struct suspects suspects = posterior_likeliest(search->journal.posterior);
    free(suspects.items);
    return search->journal.posterior->hits && suspects.probability >= search->options->confidence;
}

static bool is_out_of_patience(const struct search *search)
{
    const struct account *bad = &search->journal.accounts[search->bad_end];
    if (search->options->trials)
        return !search->sought.finding && is_over_budget(search);
    if (search->scenario->plan)
        return search->plan_runs >= PATIENT_CAMPAIGNS;
    int64_t patience = sought_needs_whole_campaigns(search->scenario) ? PATIENT_CAMPAIGNS : PATIENT_TRIALS;
    return bad->tries >= patience * (bad->hits + 1);
}

static enum bisect_outcome narrow_down(struct search *search)
{
    const struct posterior *posterior = search->journal.posterior;
    while (!search->sought.finding || !is_sure(search)) {
        bool opening = posterior->hits < OPENING_HITS;
        if (opening && search->journal.accounts[search->bad_end].untestable)
            return BISECT_BAD_END_UNTESTABLE;
        if (opening && is_out_of_patience(search))
            return BISECT_BAD_END_PASSES;
        struct costs costs = journal_costs(&search->journal);
        struct choice next = choice_next(posterior, &costs);
        if (search->err->message[0] || interrupt_received() || clock_seconds() >= search->deadline ||
            is_over_budget(search) || next.revision == NO_REVISION)
            return BISECT_UNDECIDED;
        if (search->sought.finding)
            count_at(search, next, costs.trial);
        else
            look_for_finding(search, next.trials);
    }
    return BISECT_FOUND;
}

static int conclude(struct search *search, enum bisect_outcome ending)
{
    struct summary *summary = search->run->summary;
    strings_free(&summary->notes);
    int status = conclusion_draw(&search->journal, ending, &summary->notes);
    summary->complete = ending != BISECT_UNDECIDED;
    if (search->err->message[0] || !report_finish_run(search->run, search->err))
        return search->bad_input ? EXIT_USAGE : EXIT_UNTESTED;
    narration_answer(&search->printer, search->run);
    return status;
}

int search_run(struct revisions *revisions, const struct search_options *options, struct run_folder *run,
               struct error *err)
{
    struct bisection *bisection = run->summary->bisect;
    /* Whoever resumes a finished search may have mended what would not build, such as the network. */
    if (run->summary->complete)
        list_foreach (batch, bisection->batches)
            text_set(&batch->untestable, NULL);
    run->summary->complete = false;
    /* Between releases, ids change for many reasons other than the bug. */
    enum likeness likeness = revisions->range.package ? SAME_PLACE : SAME_FUNCTION;
    g_autofree char *folder = path_absolute(run->path);
    struct search search = {.options = options,
                            .revisions = revisions,
                            .bad_end = revisions->graph.count - 1,
                            .run = run,
                            .folder = folder,
                            .bisection = bisection,
                            .journal = journal_open(revisions, bisection),
                            .scenario = object_copy(options->scenario),
                            .sought.likeness = options->exact ? SAME_ID : likeness,
                            .deadline =
                                options->duration > 0 ? clock_seconds() + options->duration : INFINITY,
                            .printer = printer_for(stdout),
                            .err = err};
    err->message[0] = '\0';
    setlinebuf(stdout); /* a build or a batch that takes minutes may follow any line */
    narration_range(&search.printer, revisions);
    if (bisection->finding) {
        announce_finding(&search);
        fit_scenario(&search);
    }
    /* A build that was cut short may have left half-written files. */
    batch_remove_builds(folder);
    save(&search);
    enum bisect_outcome ending = narrow_down(&search);
    batch_remove_builds(folder);
    int status = conclude(&search, ending);
    journal_free(&search.journal);
    object_free(search.scenario);
    return status;
}
