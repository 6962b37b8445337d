#include "triage/inquiry.h"

#include "finding/identity.h"
#include "util/interrupt.h"

/* A trial that crashed early may have thousands of steps to go, which a rerun that does not crash would take.
 */
struct trial inquiry_limit_time(const struct inquiry *inquiry, struct trial trial, double slowdown)
{
    if (trial.seconds <= 0)
        trial.seconds = 1 + slowdown * inquiry->seconds;
    return trial;
}

void inquiry_adopt(struct inquiry *inquiry, const struct trial *trial, const struct observation *seen,
                   struct sighting *better)
{
    struct sighting old = *inquiry->sighting;
    identity_absorb(better->finding, old.finding, MAX_ALIASES);
    *inquiry->sighting = *better;
    *better = old;
    inquiry->trial = *trial;
    inquiry->steps = seen->steps;
    inquiry->forked = seen->forked;
}

bool inquiry_recurs(struct inquiry *inquiry, const struct trial *trial, int tries, bool adopt)
{
    for (int i = 0; i < tries && !interrupt_received(); i++) {
        AUTO(observation) seen = rerun(inquiry->rerunner, trial);
        struct sighting *again = observation_find(&seen, inquiry->sighting->finding);
        if (!again)
            continue;
        inquiry->forked &= seen.forked;
        if (adopt)
            inquiry_adopt(inquiry, trial, &seen, again);
        return true;
    }
    return false;
}
