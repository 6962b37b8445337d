#include "triage/explain.h"

#include <stdlib.h>
#include <string.h>

#include "util/clock.h"

enum { CONFIRMATIONS = 6, SLOW_CONFIRMATIONS = 2, FORK_CONTROLS = 3, LEAK_STRETCH = 16 };
#define SLOW_START 0.5
#define LEAK_SECONDS 3.0

/* A trial that crashed early may have thousands of steps to go, which a rerun that does not crash would take.
 */
static struct trial time_limited(struct trial trial, const struct inquiry *inquiry, double slowdown)
{
    if (trial.seconds <= 0)
        trial.seconds = 1 + slowdown * inquiry->seconds;
    return trial;
}

static void adopt_sighting(struct inquiry *inquiry, const struct trial *trial, const struct observation *seen,
                           struct sighting *better)
{
    struct sighting old = *inquiry->sighting;
    draft_absorb_ids(better->finding, old.finding);
    *inquiry->sighting = *better;
    *better = old;
    inquiry->trial = *trial;
    inquiry->steps = seen->steps;
    inquiry->forked = seen->forked;
}

bool explain_recurs(struct inquiry *inquiry, const struct trial *trial, int tries, bool adopt)
{
    bool recurred = false;
    for (int i = 0; i < tries && !recurred && !campaign_interrupted(); i++) {
        struct observation seen = observe(inquiry->runner, trial);
        struct sighting *again = observation_find(&seen, inquiry->sighting->finding);
        recurred = again != NULL;
        inquiry->forked &= !recurred || seen.forked;
        if (again && adopt)
            adopt_sighting(inquiry, trial, &seen, again);
        observation_free(&seen);
    }
    return recurred;
}

/* It is `oom` only if the same does not happen with no failure. */
static void check_without_faults(struct inquiry *inquiry)
{
    struct trial control = inquiry->trial;
    /* Nothing is large enough to fail, but fresh memory is still poisoned. */
    control.mix.oom.min_size = UINT64_MAX;
    control.mix.oom.max_size = control.mix.oom.site = 0;
    control.passes += 2;
    struct observation seen = observe(inquiry->runner, &control);
    struct sighting *same = observation_find(&seen, inquiry->sighting->symptom);
    if (same) {
        struct trial calm = trial_without_faults(&control);
        /* Its id stays the symptom's own, and must not take the allocation's for an alias. */
        json_object_set(inquiry->sighting->finding, "id", json_object_get(same->finding, "id"));
        json_array_clear(json_list(inquiry->sighting->finding, "aliases"));
        adopt_sighting(inquiry, &calm, &seen, same);
    }
    observation_free(&seen);
}

static void find_first_bad_act(struct inquiry *inquiry)
{
    struct trial checked = time_limited(inquiry->trial, inquiry, 10);
    checked.mix.memory_checks = checked.fresh = true;
    checked.measure_memory = checked.echo = false;
    struct observation seen = observe(inquiry->runner, &checked);
    struct sighting *first = observation_find_kind(&seen, "crash");
    json_t *finding = inquiry->sighting->finding;
    if (first && first->first_bad_act) {
        draft_note(first->finding,
                   "This is the first bad act, found by a rerun with memory checks. Without them the trial "
                   "ended later, "
                   "at a place that is probably innocent: %s.",
                   json_get_text(finding, "title"));
        adopt_sighting(inquiry, &checked, &seen, first);
    } else if (first && !first->in_allocator &&
               !json_equal(json_object_get(first->finding, "id"), json_object_get(finding, "id"))) {
        draft_detail(finding, "with memory checks", "%s", json_get_text(first->finding, "title"));
    } else if (inquiry->sighting->in_allocator && !seen.interrupted) {
        draft_note(finding, "A rerun with memory checks found no earlier bad act.");
    }
    observation_free(&seen);
}

/* A race crashes now here and now there. All such crashes of one workload share an id. */
static void check_wandering(struct inquiry *inquiry)
{
    struct trial alone = time_limited(trial_on_one_thread(&inquiry->trial), inquiry, 3);
    struct observation seen = observe(inquiry->runner, &alone);
    json_t *finding = inquiry->sighting->finding;
    bool same_place = observation_find(&seen, finding) != NULL,
         elsewhere = !same_place && observation_find_kind(&seen, "crash");
    bool needs_threads = !same_place && !elsewhere && trial_is_concurrent(&inquiry->trial);
    inquiry->forked &= !same_place || seen.forked;
    if (!seen.interrupted && !seen.broken &&
        (needs_threads || (elsewhere && !inquiry->sighting->first_bad_act) ||
         inquiry->sighting->in_allocator)) {
        draft_regroup(finding, inquiry->runner->subject->name, "wanders");
        json_object_set_new(finding, "wanders", json_true());
    }
    if (needs_threads && !seen.interrupted)
        draft_note(finding, "One thread alone did not crash, so this is probably a race.");
    observation_free(&seen);
}

/* A race raises one exception or another, as the threads happen to meet. Those of one line are one finding.
 */
static void check_raised_by_race(struct inquiry *inquiry)
{
    json_t *finding = inquiry->sighting->finding;
    struct trial alone = time_limited(trial_on_one_thread(&inquiry->trial), inquiry, 3);
    struct observation seen = observe(inquiry->runner, &alone);
    if (!observation_find(&seen, finding) && !seen.interrupted && !seen.broken) {
        const json_t *python = json_object_get(finding, "python");
        char *line = g_strdup_printf("%s:%lld", json_get_text(python, "function"),
                                     (long long)json_get_integer(python, "line"));
        draft_regroup(finding, inquiry->runner->subject->name, line);
        draft_note(finding, "One thread alone did not raise it, so this is probably a race.");
        free(line);
    }
    observation_free(&seen);
}

/* A cache that is still filling looks like a leak, until it is given longer. */
static bool leak_lasts(struct inquiry *inquiry)
{
    struct trial longer = inquiry->trial;
    longer.mix.steps = (int64_t)inquiry->steps * LEAK_STRETCH;
    longer.seconds = LEAK_SECONDS;
    longer.fresh = true;
    longer.finalize = false;
    struct observation seen = observe(inquiry->runner, &longer);
    struct sighting *again = observation_find(&seen, inquiry->sighting->finding);
    bool lasts = again || (seen.steps < 2 * inquiry->steps && !seen.interrupted);
    if (again)
        adopt_sighting(inquiry, &longer, &seen, again);
    observation_free(&seen);
    return lasts;
}

bool explain_identify(struct inquiry *inquiry)
{
    struct sighting *sighting = inquiry->sighting;
    bool is_program = inquiry->trial.mix.program.count > 0;
    if (draft_is(sighting->finding, "leak"))
        return leak_lasts(inquiry);
    if (sighting->symptom && trial_has_faults(&inquiry->trial))
        check_without_faults(inquiry);
    if (draft_is(sighting->finding, "exception") && inquiry->trial.mix.inference_threads > 1 && !is_program)
        check_raised_by_race(inquiry);
    if (!draft_is(sighting->finding, "crash") ||
        !json_array_size(json_object_get(sighting->finding, "stack")))
        return true;
    /* A program may do things that should not be done twice, so it is rerun only where nothing else would
     * help. */
    bool far_from_cause = sighting->in_allocator ||
                          (!is_program && !json_is_object(json_object_get(sighting->finding, "culprit")) &&
                           json_object_get(sighting->finding, "address"));
    if (far_from_cause && !inquiry->trial.mix.memory_checks)
        find_first_bad_act(inquiry);
    if (!is_program)
        check_wandering(inquiry);
    return true;
}

static bool forking_caused_it(struct inquiry *inquiry)
{
    for (int i = 0; i < FORK_CONTROLS; i++)
        if (!explain_recurs(inquiry, &inquiry->trial, 1, false))
            return false;
    /* One more fresh process, since the finding is about to be dropped. */
    struct trial fresh = inquiry->trial;
    fresh.fresh = true;
    return !explain_recurs(inquiry, &fresh, 2, false) && !campaign_interrupted();
}

/* A sweep's crashes come by the dozen. Where a new process costs seconds, the first few speak for the rest.
 */
static bool is_worth_confirming(const struct inquiry *inquiry)
{
    struct subject *subject = inquiry->runner->subject;
    if (subject->cold_start < SLOW_START || !inquiry->trial.mix.oom.site ||
        diagnose_harm_rank(inquiry->sighting->harm) > diagnose_harm_rank("crash"))
        return true;
    return !json_get_flag(inquiry->sighting->finding, "minor") &&
           subject->slow_confirmations++ < SLOW_CONFIRMATIONS;
}

bool explain_cause(struct inquiry *inquiry)
{
    struct subject *subject = inquiry->runner->subject;
    if (draft_is(inquiry->sighting->finding, "mismatch"))
        explain_mismatch(inquiry);
    if (inquiry->forked && !is_worth_confirming(inquiry)) {
        draft_detail(inquiry->sighting->finding, "fresh process",
                     "not tried, to save time; a replay starts one");
    } else if (inquiry->forked) {
        struct trial fresh = time_limited(inquiry->trial, inquiry, 5);
        fresh.fresh = true;
        bool slow =
            draft_is(inquiry->sighting->finding, "hang") || strcmp(inquiry->sighting->harm, "hang") == 0;
        /* A race is likelier in one kind of process than another, so it is never put down to forking. */
        if (!explain_recurs(inquiry, &fresh, subject_tries(subject, slow ? 2 : CONFIRMATIONS), false) &&
            !trial_is_concurrent(&inquiry->trial) && forking_caused_it(inquiry))
            return false;
    }
    json_object_set_new(inquiry->sighting->finding, "confirmed", json_boolean(!inquiry->forked));
    return true;
}
