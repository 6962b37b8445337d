#include "triage/warm.h"

#include "detect/draft.h"

enum { FRESH_TRIES = 4 };

/* A step that finds its state used up raises, waits or gives another answer. It does not do these. */
static bool is_native(const struct finding *finding)
{
    return finding_is(finding, KIND_CRASH) || finding_is(finding, KIND_GIL_VIOLATION);
}

/* With as many steps as the warm process had taken in all. */
static struct trial as_long_as_all(const struct inquiry *inquiry, struct trial trial)
{
    trial.mix.steps =
        (int64_t)(inquiry->lineage.earlier_steps + inquiry->steps) / trial.mix.inference_threads +
        inquiry->trial.mix.inference_threads;
    trial.seconds = 0;
    return trial;
}

static bool one_thread_shows_its_like(struct inquiry *inquiry, const struct trial *alone)
{
    AUTO(observation) seen = inquiry_rerun(inquiry, alone);
    return inquiry->broke || observation_find_kind(&seen, inquiry->sighting->finding->kind - finding_kinds);
}

bool warm_confirm(struct inquiry *inquiry)
{
    struct trial fresh = inquiry->trial;
    fresh.fresh = true;
    int tries =
        trial_is_concurrent(&fresh) ? pace_tries(&inquiry->rerunner->knowledge->pace, FRESH_TRIES) : 1;
    if (inquiry_recurs(inquiry, &fresh, tries, true))
        return true;
    /* Damage from a failed allocation can't be traced to its trial. */
    if (inquiry->lineage.earlier_faults || trial_has_faults(&fresh))
        return false;
    struct trial longer = as_long_as_all(inquiry, fresh),
                 alone = as_long_as_all(inquiry, trial_on_one_thread(&fresh));
    if (is_native(inquiry->sighting->finding)) {
        inquiry_recurs(inquiry, &longer, 1, true);
        return true;
    }
    if (one_thread_shows_its_like(inquiry, &alone))
        return false;
    if (trial_is_concurrent(&fresh) && inquiry_recurs(inquiry, &longer, 1, true))
        return true;
    /* Steps alone do not use the state up, so it may be a rare bug. */
    unchecked_add(&inquiry->rerunner->knowledge->unchecked, "reruns",
                  "A process that trials shared gave this, and no fresh one confirmed or explained it: %s.",
                  inquiry->sighting->finding->title);
    return false;
}
