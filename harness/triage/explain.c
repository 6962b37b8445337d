#include "triage/explain.h"

#include "detect/draft.h"
#include "finding/identity.h"
#include "plan/hunt.h"
#include "triage/crash.h"
#include "triage/leak.h"
#include "triage/mismatch.h"
#include "triage/provoked.h"
#include "triage/race.h"
#include "triage/test_body.h"
#include "util/interrupt.h"

enum { CONFIRMATIONS = 6, SLOW_CONFIRMATIONS = 2, FORK_CONTROLS = 3 };

static const char only_when_forked[] =
    "It has shown only in trials that gilroy forked after the import or setup, and not in the fresh "
    "processes that were tried. That fork may be the cause, and then a program that does not fork will "
    "never meet it. To tell, run with `fork: false`.";
static const char only_when_warm[] =
    "It has shown only in a process that ran setup once for many trials, and not in the fresh ones that "
    "were tried. Earlier trials may have played a part. To tell, run with `fork: false`.";

/* A race raises one exception or another, as the threads happen to meet. Those of one line are one finding.
 */
static bool exception_identify(struct inquiry *inquiry)
{
    if (inquiry->trial.mix.inference_threads <= 1 || inquiry_reach(inquiry) == REACH_EVENT ||
        inquiry->trial.traits->has_side_effects || inquiry->sighting->finding->minor)
        return true;
    struct finding *finding = inquiry->sighting->finding;
    struct trial alone = inquiry_limit_time(inquiry, trial_on_one_thread(&inquiry->trial), 3);
    AUTO(observation) seen = inquiry_rerun(inquiry, &alone);
    if (!observation_find(&seen, finding) && !seen.interrupted && !seen.broken) {
        regroup_by_python_line(finding, inquiry->subject);
        inquiry->needs_threads = inquiry_needs_threads(inquiry, &seen);
        if (inquiry->needs_threads)
            draft_note(finding, "One thread alone did not raise it, so this is probably a race.");
    }
    return true;
}

/* A kind that needs no reruns of its own needs no row. */
static const struct {
    bool (*identify)(struct inquiry *inquiry);
    void (*find_cause)(struct inquiry *inquiry);
} explainers[KIND_COUNT] = {
    [KIND_CRASH] = {.identify = crash_identify},
    [KIND_DEADLOCK] = {.find_cause = provoked_force_deadlock},
    [KIND_EXCEPTION] = {.identify = exception_identify},
    [KIND_LEAK] = {.identify = leak_identify},
    [KIND_MISMATCH] = {.find_cause = mismatch_find_cause},
};

/* It is `oom` only if the same does not happen with no failure. */
static void check_without_faults(struct inquiry *inquiry)
{
    struct trial control = inquiry->trial;
    /* Nothing is large enough to fail, but fresh memory is still poisoned. */
    control.mix.oom.min_size = UINT64_MAX;
    control.mix.oom.max_size = control.mix.oom.site = 0;
    control.passes += 2;
    AUTO(observation) seen = inquiry_rerun(inquiry, &control);
    struct sighting *same = observation_find(&seen, inquiry->sighting->symptom);
    if (!same && inquiry->broke)
        draft_note(inquiry->sighting->finding,
                   "Whether it also happens with no failed allocation could not be tried.");
    if (!same)
        return;
    struct trial calm = trial_without_faults(&control);
    /* Its id stays the symptom's own, and must not take the allocation's for an alias. */
    object_set(&inquiry->sighting->finding, same->finding);
    inquiry_adopt(inquiry, &calm, &seen, same);
    /* If it was the poison that showed it, the trial that is stored must fill new blocks too. */
    if (finding_is(inquiry->sighting->finding, KIND_MISMATCH) && !inquiry_recurs(inquiry, &calm, 1, false)) {
        calm.mix.memory_checks = true;
        inquiry_recurs(inquiry, &calm, 1, true);
    }
}

bool explain_identify(struct inquiry *inquiry)
{
    if (inquiry->sighting->symptom && trial_has_faults(&inquiry->trial))
        check_without_faults(inquiry);
    if (!provoked_check(inquiry))
        return false;
    ptrdiff_t kind = inquiry->sighting->finding->kind - finding_kinds;
    return (inquiry->sighting->finding->race || !explainers[kind].identify ||
            explainers[kind].identify(inquiry)) &&
           test_body_keeps(inquiry);
}

/* A race is likelier in one kind of process than another, so only what one thread shows is put down to
 * forking. */
static bool forking_caused_it(struct inquiry *inquiry)
{
    struct trial alone =
        trial_is_concurrent(&inquiry->trial) ? inquiry_alone_for_longer(inquiry) : inquiry->trial;
    for (int i = 0; i < FORK_CONTROLS; i++)
        if (trial_is_concurrent(&alone) || !inquiry_recurs(inquiry, &alone, 1, false) || !inquiry->forked)
            return false;
    /* One more fresh process, since the finding is about to be dropped. */
    alone.fresh = true;
    return !inquiry_recurs(inquiry, &alone, 2, false) && !inquiry->broke && !interrupt_received();
}

/* A sweep's crashes come by the dozen. Where a new process costs seconds, the first few speak for the rest.
 */
static bool is_worth_confirming(const struct inquiry *inquiry, int *slow_confirmations)
{
    if (inquiry->trial.traits->steps_tests && inquiry->sighting->finding->minor)
        return false;
    if (inquiry->sighting->finding->race && hunt_spares_start(inquiry->rerunner))
        return false;
    if (!pace_starts_slowly(&inquiry->rerunner->knowledge->pace) || !inquiry->trial.mix.oom.site)
        return true;
    enum harm harm = inquiry->sighting->harm;
    /* A wrong answer is the likeliest to be the fork's own doing. */
    if (harm_is_silent(harm) && harm != HARM_LASTING_DAMAGE)
        return true;
    return !inquiry->sighting->finding->minor &&
           slow_confirmations[harm == HARM_LASTING_DAMAGE]++ < SLOW_CONFIRMATIONS;
}

bool explain_cause(struct inquiry *inquiry)
{
    ptrdiff_t kind = inquiry->sighting->finding->kind - finding_kinds;
    bool has_cause = inquiry_reach(inquiry) != REACH_TIMING;
    if (explainers[kind].find_cause && !inquiry->sighting->finding->race && !has_cause)
        explainers[kind].find_cause(inquiry);
    /* To learn whether one thread hangs too would cost a whole wait, and a hold's controls will tell. */
    if ((inquiry->needs_threads || kind == KIND_HANG) && !has_cause)
        race_search(inquiry);
    return test_body_weigh(inquiry);
}

bool explain_try_fresh_process(struct inquiry *inquiry, int slow_confirmations[2])
{
    if (inquiry->forked && !is_worth_confirming(inquiry, slow_confirmations)) {
        draft_detail(inquiry->sighting->finding, "fresh process",
                     "not tried, to save time; a replay starts one");
    } else if (inquiry->forked) {
        struct trial fresh = inquiry_limit_time(inquiry, inquiry->trial, 5);
        fresh.fresh = true;
        enum harm harm = inquiry->sighting->harm;
        int tries =
            pace_tries(&inquiry->rerunner->knowledge->pace,
                       harm == HARM_HANG || harm == HARM_DEADLOCK ? SLOW_CONFIRMATIONS : CONFIRMATIONS);
        if (!inquiry_recurs(inquiry, &fresh, tries, false) && forking_caused_it(inquiry))
            return false;
        if (inquiry->trial.mix.oom.site && !inquiry->hurried)
            foresee(inquiry->rerunner, &fresh, 1);
        if (inquiry->forked && !inquiry->broke && !interrupt_received())
            draft_note(inquiry->sighting->finding, "%s",
                       inquiry->lineage.warm ? only_when_warm : only_when_forked);
    }
    inquiry->sighting->finding->confirmed = !inquiry->forked;
    return true;
}

void explain_confirm(struct finding *finding)
{
    finding->confirmed = true;
    for (size_t at = finding->notes.count; at-- > 0;) {
        if (text_starts_with_any(finding->notes.items[at], WORDS("It has shown only in "))) {
            g_free(finding->notes.items[at]);
            list_remove(&finding->notes, at);
        }
    }
}
