#include "triage/provoked.h"

#include "detect/draft.h"
#include "plan/hunt.h"
#include "plan/provocations.h"

enum { CONTROLS = 2 };

static int tries(const struct inquiry *inquiry)
{
    return pace_tries(&inquiry->rerunner->knowledge->pace, CONTROLS);
}

static bool shows_as_control(struct inquiry *inquiry)
{
    struct trial control = inquiry->trial;
    bool forked = inquiry->forked;
    control.is_control = true;
    bool shows = inquiry_recurs(inquiry, &control, tries(inquiry), false);
    inquiry->forked = forked;
    return shows;
}

/* The next milder trial. */
static struct trial without_provocation(const struct inquiry *inquiry)
{
    struct trial milder = inquiry_limit_time(inquiry, inquiry->trial, 3);
    milder.way = WAY_NONE;
    milder.finalize = inquiry->trial.way == WAY_SHUTDOWN_AFTER;
    if (inquiry->trial.way == WAY_SHUTDOWN_DURING && inquiry->sighting->finding->provocation)
        milder.way = WAY_SHUTDOWN_AFTER;
    return milder;
}

bool provoked_check(struct inquiry *inquiry)
{
    struct finding *finding = inquiry->sighting->finding;
    enum way way = inquiry->trial.way;
    bool was_forced =
        finding->provocation && way_belongs_to(way, "locks") && finding_is(finding, KIND_DEADLOCK);
    /* These speak for themselves. */
    if (!way || was_forced || inquiry->sighting->child || finding_is(finding, KIND_LOCK_ORDER) ||
        finding_is(finding, KIND_LOST_SIGNAL))
        return true;
    if (way == WAY_FIRST_CALLS) {
        if (shows_as_control(inquiry))
            draft_forget_provocation(finding);
        return true;
    }
    struct trial milder = without_provocation(inquiry);
    if (inquiry_recurs(inquiry, &milder, tries(inquiry), true) || !finding->provocation)
        return true;
    return !way_belongs_to(way, "signals") || finding->kind->only_native || !shows_as_control(inquiry);
}

void provoked_force_deadlock(struct inquiry *inquiry)
{
    const struct hunt *hunt = inquiry->rerunner->hunt;
    if (!hunt || hunt->keeps_schedule || inquiry->sighting->finding->provocation ||
        inquiry->sighting->child || inquiry->sighting->finding->cycle.count < 2 ||
        trial_has_faults(&inquiry->trial) || inquiry->trial.finalize)
        return;
    for (int turn = 0; turn < 2; turn++) {
        struct trial forced = inquiry_limit_time(inquiry, trial_unexamined(&inquiry->trial), 1);
        forced.mix.single_threaded = forced.mix.inference_threads == 1;
        forced.mix.churn_threads = 0;
        forced.mix.switch_interval = 0;
        provocation_shape(&forced, ways_named("locks"), turn);
        AUTO(observation) seen = inquiry_rerun(inquiry, &forced);
        struct sighting *again = observation_find(&seen, inquiry->sighting->finding);
        if (again && again->finding->provocation) {
            bool forked = inquiry->forked;
            again->when.time = inquiry->sighting->when.time;
            inquiry_adopt(inquiry, &forced, &seen, again);
            inquiry->forked &= forked;
            return;
        }
    }
}
