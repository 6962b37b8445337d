#include "bisect/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bisect/batch.h"
#include "bisect/conclusion.h"
#include "bisect/narration.h"
#include "bisect/quarry.h"
#include "campaign/store.h"
#include "report/report.h"
#include "results/finding.h"
#include "results/summary.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/seeds.h"

/* The bad end is given up on after so many tries for each hit. 300 rule out a rate of 1% at 95%. */
enum { PATIENT_TRIALS = 300, PATIENT_CAMPAIGNS = 5, SEED_LIMIT = 1000000000 };
/* Most bugs show early in the built-in plan, so it first runs for this many seconds and only then in full. */
static const double QUICK_PLAN = 4;

struct search {
    const struct search_options *options;
    struct run_folder *run;
    json_t *bisect;
    struct testing testing;
    struct journal *journal;
    size_t bad_end;
    struct scenario *scenario; /* the one that batches run */
    struct hunt hunt;          /* its finding is NULL until it is settled */
    int plan_runs;
    double deadline;
    struct error *err; /* a message here ends the search */
    bool bad_input;
};

static bool must_stop(const struct search *search)
{
    int64_t budget = search->options->trials;
    return search->err->message[0] || campaign_interrupted() || clock_seconds() >= search->deadline ||
           (budget && search->journal->trials >= budget);
}

static void save(const struct search *search)
{
    json_t *unsaid = json_array();
    conclusion_draw(search->journal, ENDED_EARLY, search->bisect, unsaid);
    json_decref(unsaid);
    run_folder_checkpoint(json_summary_sync(search->run), search->err);
}

/* Takes `batch`. One that was interrupted says nothing: the signal may have reached its build or its trials.
 */
static void record(struct search *search, json_t *batch)
{
    if (campaign_interrupted() || search->bad_input) {
        json_decref(batch);
        return;
    }
    journal_add(search->journal, batch);
    save(search);
    narration_batch(search->options->printer, search->journal, batch);
}

/* `extra` tells apart campaigns that start before the last one is recorded. */
static json_t *run_campaign(struct search *search, size_t revision, struct campaign_options options,
                            size_t extra, json_t **batch)
{
    uint64_t seed = (uint64_t)json_get_integer(json_summary(search->run), "seed");
    options.seed = hash_mix(seed, json_array_size(search->journal->batches) + extra) % SEED_LIMIT;
    int64_t left = search->options->trials - search->journal->trials;
    if (quarry_needs_whole_campaigns(search->scenario))
        options.trials = 0;
    else if (search->options->trials && options.trials > left)
        options.trials = left;
    json_t *result = testing_run(&search->testing, revision, search->scenario, options, batch);
    if (json_get_flag(result, "bad_input") && revision == search->bad_end) {
        search->bad_input = true;
        error_set(search->err, "%s", json_get_text(result, "reason"));
    }
    return result;
}

static void tally(const struct search *search, const json_t *result, json_t *batch)
{
    if (!result)
        return;
    hunt_tally(&search->hunt, result, quarry_needs_whole_campaigns(search->scenario), batch);
    if (json_get_integer(batch, "hits"))
        json_object_del(batch, "untestable");
    else if (json_object_get(batch, "untestable"))
        json_object_set_new(batch, "clean", json_integer(0));
}

/* The plan gives way to the one scenario that showed the finding. That was stored with the bad end's
 * surroundings and a copy of the workload, so those stay as they were given. */
static void leave_plan(struct search *search)
{
    char *folder = summary_finding_folder(search->run->path, json_get_text(search->hunt.finding, "folder"));
    struct stored_finding stored = {0};
    if (!folder) {
        error_set(search->err, "%s lacks the folder of the finding that it hunts", search->run->path);
    } else if (store_open(&stored, folder, search->err)) {
        struct scenario *given = search->scenario, *narrow = stored.scenario, unwanted = *narrow;
        narrow->workload = given->workload;
        narrow->python = given->python;
        narrow->env = given->env;
        given->workload = unwanted.workload;
        given->python = unwanted.python;
        given->env = unwanted.env;
        search->scenario = narrow;
        stored.scenario = given;
    }
    store_close(&stored);
    free(folder);
}

/* Makes the finding in the summary the hunted one. */
static void take_up_hunt(struct search *search)
{
    search->hunt.finding = json_object_get(search->bisect, "finding");
    if (search->scenario->plan)
        leave_plan(search);
    quarry_adapt_scenario(search->scenario, search->hunt.finding);
}

/* A quick plan may have missed the regression, so it settles only on a finding that is asked for or new.
 * Failed allocations don't count as new: most code has many such findings, and a few seconds sample them at
 * random. */
static json_t *choose(const struct wish *wish, const json_t *candidates, const json_t *good_result,
                      bool quick)
{
    json_t *fresh = quarry_first_new(candidates, good_result, wish->likeness);
    if (quick && !wish->id && !wish->expect)
        return strcmp(json_get_text(fresh, "kind"), "oom") == 0 ? NULL : fresh;
    return fresh ? fresh : json_array_get(candidates, 0);
}

/* Runs the scenario as it was given at the bad end, with all the reruns that explain a finding. Where there
 * is a choice, the good end is asked which findings are new. */
static void look_for_quarry(struct search *search, int64_t trials)
{
    const struct search_options *given = search->options;
    bool plan = search->scenario->plan, quick = plan && search->plan_runs++ == 0;
    struct campaign_options options = given->campaign;
    char *stale = path_join(search->run->path, "findings");
    folder_remove(stale);
    free(stale);
    options.trials = trials;
    options.duration = quick ? QUICK_PLAN : 0;
    options.run_folder = search->run->path;
    json_t *batch, *good_batch = NULL, *good_result = NULL;
    json_t *result = run_campaign(search, search->bad_end, options, 0, &batch);
    json_auto_t *expect = json_expect(search->scenario);
    struct wish wish = {given->finding_id, given->finding, expect, search->hunt.likeness};
    json_t *candidates = quarry_candidates(&wish, result);
    if (json_array_size(candidates) > (quick && !wish.id ? 0 : 1) && !campaign_interrupted()) {
        options.run_folder = NULL;
        options.count_only = true;
        good_result = run_campaign(search, GOOD_END, options, 1, &good_batch);
    }
    json_t *chosen = campaign_interrupted() ? NULL : choose(&wish, candidates, good_result, quick);
    json_object_set_new(json_summary(search->run), "scenarios", json_pack("[O*]", result));
    if (chosen) {
        json_object_set(search->bisect, "finding", chosen);
        search->hunt.finding = chosen;
        search->hunt.beside = json_object_get(result, "findings");
        narration_hunt(search->options->printer, &search->hunt);
    }
    tally(search, result, batch);
    tally(search, good_result, good_batch);
    /* What the plan shows says nothing of the rate in the scenario that takes its place. */
    for (const char *const *key = WORDS("hits", "clean", "tries"); plan && *key; key++) {
        json_object_del(good_batch, *key);
        json_object_del(batch, *key);
    }
    record(search, batch);
    if (good_batch)
        record(search, good_batch);
    if (chosen)
        take_up_hunt(search);
    json_decref(candidates);
    json_decref(good_result);
    json_decref(result);
}

static void count_at(struct search *search, struct batch next, double trial_cost)
{
    const struct account *account = &search->journal->accounts[next.revision];
    struct campaign_options options = {.python = search->options->campaign.python,
                                       .jobs = search->options->campaign.jobs,
                                       .trials = next.trials,
                                       .count_only = true};
    /* Where other findings show, they would end each batch early, and they use up a share of its trials. */
    options.fail_fast = !account->others && !quarry_needs_whole_campaigns(search->scenario);
    int64_t useful = account->hits + account->clean;
    if (account->tries)
        options.trials = useful ? next.trials * account->tries / useful : 4 * account->tries;
    options.trials =
        (int64_t)fmin((double)options.trials, 1 + fmax(search->deadline - clock_seconds(), 0) / trial_cost);
    options.trials = quarry_round_up(search->scenario, options.trials);
    json_t *batch, *result = run_campaign(search, next.revision, options, 0, &batch);
    tally(search, result, batch);
    json_decref(result);
    record(search, batch);
}

static bool is_sure(const struct search *search)
{
    struct suspects suspects = posterior_likeliest(search->journal->posterior);
    free(suspects.items);
    return search->journal->posterior->hits && suspects.probability >= search->options->confidence;
}

static bool is_out_of_patience(const struct search *search)
{
    const struct account *bad = &search->journal->accounts[search->bad_end];
    if (search->options->trials)
        return !search->hunt.finding && search->journal->trials >= search->options->trials;
    if (search->scenario->plan)
        return search->plan_runs >= PATIENT_CAMPAIGNS;
    int64_t patience = quarry_needs_whole_campaigns(search->scenario) ? PATIENT_CAMPAIGNS : PATIENT_TRIALS;
    return bad->tries >= patience * (bad->hits + 1);
}

static enum search_ending narrow_down(struct search *search)
{
    const struct posterior *posterior = search->journal->posterior;
    const struct account *bad = &search->journal->accounts[search->bad_end];
    while (!search->hunt.finding || !is_sure(search)) {
        bool opening = posterior->hits < OPENING_HITS;
        if (opening && bad->untestable)
            return ENDED_BAD_UNTESTABLE;
        if (opening && is_out_of_patience(search))
            return ENDED_NO_FAILURE;
        struct costs costs = journal_costs(search->journal);
        struct batch next = choice_next(posterior, &costs);
        if (must_stop(search) || next.revision == NO_REVISION)
            return ENDED_EARLY;
        if (search->hunt.finding)
            count_at(search, next, costs.trial);
        else
            look_for_quarry(search, next.trials);
    }
    return ENDED_SURE;
}

/* Whoever resumes a search that ran to its end may have mended what would not build, such as the network. */
static void forgive_failed_builds(json_t *batches)
{
    for (size_t i = 0; i < json_array_size(batches); i++)
        json_object_del(json_array_get(batches, i), "untestable");
}

static int conclude(struct search *search, enum search_ending ending)
{
    json_t *summary = json_summary(search->run), *sentences = json_array();
    int status = conclusion_draw(search->journal, ending, search->bisect, sentences);
    json_object_set_new(summary, "notes", sentences);
    json_object_set_new(summary, "complete", json_boolean(ending != ENDED_EARLY));
    if (search->err->message[0] || !report_finish_run(json_summary_sync(search->run), search->err))
        return search->bad_input ? EXIT_USAGE : EXIT_UNTESTED;
    narration_answer(search->options->printer, summary, search->run->path);
    return status;
}

int search_run(struct revisions *revisions, const struct search_options *options, struct run_folder *run,
               struct error *err)
{
    char *folder = path_absolute(run->path);
    struct search search = {.options = options,
                            .run = run,
                            .bisect = json_table(json_summary(run), "bisect"),
                            .testing = {revisions, folder},
                            .bad_end = revisions->graph.count - 1,
                            .scenario = scenario_copy(options->scenario),
                            .deadline =
                                options->duration > 0 ? clock_seconds() + options->duration : INFINITY,
                            .err = err};
    err->message[0] = '\0';
    search.hunt.likeness = options->exact               ? LIKE_BY_ID
                           : revisions->kind->far_apart ? LIKE_BY_PLACE
                                                        : LIKE_BY_FUNCTION;
    if (json_is_complete(json_summary(run)))
        forgive_failed_builds(json_list(search.bisect, "batches"));
    json_object_set_new(json_summary(run), "complete", json_false());
    search.journal = journal_open(revisions, json_list(search.bisect, "batches"));
    if (json_is_object(json_object_get(search.bisect, "finding"))) {
        search.hunt.beside =
            json_object_get(json_array_get(json_list(json_summary(run), "scenarios"), 0), "findings");
        take_up_hunt(&search);
        narration_hunt(options->printer, &search.hunt);
    }
    /* A build that was cut short may have left half-written files. */
    testing_clear(&search.testing);
    save(&search);
    enum search_ending ending = narrow_down(&search);
    testing_clear(&search.testing);
    int status = conclude(&search, ending);
    journal_free(search.journal);
    scenario_free(search.scenario);
    free(folder);
    return status;
}
