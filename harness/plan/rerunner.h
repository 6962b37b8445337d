/* rerunner.h: how planning and triage ask for a trial of their own, so that a test can answer from a script.
 */
#ifndef GILROY_PLAN_RERUNNER_H
#define GILROY_PLAN_RERUNNER_H

#include "evidence/observation.h"
#include "plan/knowledge.h"

struct rerunner {
    struct observation (*run)(void *self, const struct trial *trial);
    void *self;
    struct knowledge *knowledge; /* which each trial adds to */
    struct hunt *hunt;           /* NULL where gilroy takes no steps, and so can't look for races */
    void (*foresee)(void *self, const struct trial *trial, size_t count); /* or NULL */
};

static inline struct observation rerun(const struct rerunner *rerunner, const struct trial *trial)
{
    return rerunner->run(rerunner->self, trial);
}

/* A hint that so many such trials are likely to be asked for soon. */
static inline void foresee(const struct rerunner *rerunner, const struct trial *trial, size_t count)
{
    if (rerunner->foresee)
        rerunner->foresee(rerunner->self, trial, count);
}

#endif
