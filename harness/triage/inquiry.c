#include "triage/inquiry.h"

#include "detect/draft.h"
#include "finding/identity.h"
#include "triage/proof.h"
#include "util/interrupt.h"

struct inquiry inquiry_open(const struct rerunner *rerunner, const char *subject, const struct trial *trial,
                            const struct observation *seen, struct sighting *sighting)
{
    struct inquiry inquiry = {
        rerunner, subject, *trial, sighting, seen->forked, seen->steps, .seconds = seen->seconds};
    inquiry.lineage = seen->evidence.lineage;
    inquiry.held_at = proof_held_at(seen);
    inquiry.trial.echo = inquiry.trial.may_follow = false;
    inquiry.trial.time_limit = 0;
    /* Shutting down needs a new process each time, so reruns do it only where it may matter. */
    inquiry.trial.finalize &= seen->reached_shutdown && sighting->when.role != ROLE_INFERENCE;
    return inquiry;
}

enum reach inquiry_reach(const struct inquiry *inquiry)
{
    return ways[inquiry->sighting->finding->provocation ? inquiry->trial.way : WAY_NONE].reach;
}

struct observation inquiry_rerun(struct inquiry *inquiry, const struct trial *trial)
{
    struct observation seen = rerun(inquiry->rerunner, trial);
    /* A new pytest may skip a test that the first one ran, or not collect it. */
    bool lacks_test = trial->traits->steps_tests && seen.untested && !seen.sightings.count;
    inquiry->broke |= seen.broken || seen.interrupted || lacks_test;
    g_autofree char *cause = seen.broken  ? text_last_line(seen.broken)
                             : lacks_test ? g_strdup(seen.untested)
                                          : NULL;
    if (cause)
        unchecked_add(&inquiry->rerunner->knowledge->unchecked, "reruns",
                      "One that was to explain or confirm a finding broke: %s", cause);
    return seen;
}

/* A trial that crashed early may have thousands of steps to go, which a rerun that does not crash would take.
 */
struct trial inquiry_limit_time(const struct inquiry *inquiry, struct trial trial, double slowdown)
{
    if (trial.seconds <= 0)
        trial.seconds = 1 + slowdown * inquiry->seconds;
    return trial;
}

struct trial inquiry_alone_for_longer(const struct inquiry *inquiry)
{
    struct trial alone = trial_on_one_thread(&inquiry->trial);
    alone.mix.steps = 2 * (int64_t)inquiry->steps + inquiry->trial.mix.inference_threads;
    alone.seconds = 0;
    return inquiry_limit_time(inquiry, alone, 3 * inquiry->trial.mix.inference_threads);
}

bool inquiry_needs_threads(struct inquiry *inquiry, const struct observation *alone)
{
    /* Each thread may have been inside a step, which is not counted. */
    if (inquiry->broke || alone->steps >= inquiry->steps + (uint64_t)inquiry->trial.mix.inference_threads)
        return !inquiry->broke;
    struct trial longer = inquiry_alone_for_longer(inquiry);
    AUTO(observation) seen = inquiry_rerun(inquiry, &longer);
    if (!observation_find(&seen, inquiry->sighting->finding))
        return !inquiry->broke && seen.steps > inquiry->steps;
    draft_note(inquiry->sighting->finding,
               "One thread shows it too, after %" PRIu64 " steps, so it is no race.", seen.steps);
    inquiry->trial = longer;
    inquiry->steps = seen.steps;
    inquiry->forked &= seen.forked;
    return false;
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
    inquiry->lineage = seen->evidence.lineage;
}

bool inquiry_recurs(struct inquiry *inquiry, const struct trial *trial, int tries, bool adopt)
{
    for (int i = 0; i < tries && !interrupt_received(); i++) {
        AUTO(observation) seen = inquiry_rerun(inquiry, trial);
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
