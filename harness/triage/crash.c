#include "triage/crash.h"

#include "detect/draft.h"
#include "finding/identity.h"
#include "triage/leak.h"

static void find_first_bad_act(struct inquiry *inquiry)
{
    struct trial checked = inquiry_limit_time(inquiry, inquiry->trial, 10);
    checked.mix.memory_checks = checked.fresh = true;
    checked.measure_memory = checked.echo = false;
    /* The second is for the same on one thread. */
    foresee(inquiry->rerunner, &checked, 2);
    AUTO(observation) seen = inquiry_rerun(inquiry, &checked);
    struct sighting *first = observation_find_kind(&seen, KIND_CRASH);
    struct finding *finding = inquiry->sighting->finding;
    if (first && first->first_bad_act) {
        draft_note(first->finding,
                   "This is the first bad act, found by a rerun with memory checks. Without them the trial "
                   "ended later, at a place that is probably innocent: %s.",
                   finding->title);
        inquiry_adopt(inquiry, &checked, &seen, first);
    } else if (first && !first->in_allocator && !text_equals(first->finding->id, finding->id)) {
        draft_detail(finding, "with memory checks", "%s", first->finding->title);
    } else if (inquiry->sighting->in_allocator && !inquiry->broke) {
        draft_note(finding, "A rerun with memory checks found no earlier bad act.");
    }
}

/* A lone test runs on the main thread, and a library may have set up only that one: its error handler, say.
 */
static bool needs_only_another_thread(struct inquiry *inquiry, struct trial alone)
{
    alone.mix.host = HOST_PYTHON;
    AUTO(observation) seen = inquiry_rerun(inquiry, &alone);
    struct sighting *again = observation_find(&seen, inquiry->sighting->finding);
    if (!again || !again->finding->culprit)
        return false;
    inquiry_adopt(inquiry, &alone, &seen, again);
    struct finding *finding = inquiry->sighting->finding;
    identity_share(finding, finding->culprit->module, "off the main thread");
    draft_title(finding, "%s, on any thread but the main one", finding->title);
    draft_note(finding, "One thread alone shows it, so it is no race.");
    return true;
}

/* A race crashes now here and now there. All such crashes of one workload share an id. */
static void check_wandering(struct inquiry *inquiry)
{
    struct trial alone = inquiry_limit_time(inquiry, trial_on_one_thread(&inquiry->trial), 3);
    /* One thread has already crashed in a fresh process, and what is asked is only where a second does. */
    alone.fresh &= trial_is_concurrent(&inquiry->trial) || alone.mix.memory_checks;
    AUTO(observation) seen = inquiry_rerun(inquiry, &alone);
    const struct sighting *sighting = inquiry->sighting;
    bool same_place = observation_find(&seen, sighting->finding);
    bool elsewhere = !same_place && observation_find_kind(&seen, KIND_CRASH);
    bool needs_threads = !same_place && !elsewhere && trial_is_concurrent(&inquiry->trial);
    inquiry->forked &= !same_place || seen.forked;
    if (!seen.interrupted && !seen.broken &&
        (needs_threads || (elsewhere && !sighting->first_bad_act) || sighting->in_allocator)) {
        regroup_by_subject(sighting->finding, inquiry->subject);
        sighting->finding->wanders = true;
    }
    if (needs_threads && alone.traits->steps_tests && needs_only_another_thread(inquiry, alone))
        return;
    inquiry->needs_threads = needs_threads && inquiry_needs_threads(inquiry, &seen);
    if (inquiry->needs_threads)
        draft_note(sighting->finding, "One thread alone did not crash, so this is probably a race.");
}

bool crash_identify(struct inquiry *inquiry)
{
    const struct finding *finding = inquiry->sighting->finding;
    if (!finding->stack.count)
        return true;
    /* A program may do things that should not be done twice, so it is rerun only where nothing else would
     * help. */
    bool repeatable = !inquiry->trial.traits->has_side_effects;
    bool far_from_cause =
        inquiry->sighting->in_allocator || (repeatable && !finding->culprit && finding->address);
    if (far_from_cause && !inquiry->trial.mix.memory_checks)
        find_first_bad_act(inquiry);
    if (inquiry_reach(inquiry) == REACH_EVENT)
        return true;
    if (repeatable)
        check_wandering(inquiry);
    leak_explain_crash(inquiry);
    return true;
}
