/* plan.h: which trial comes next. With a number of trials for a budget, that depends on the seed alone. */
#ifndef GILROY_PLAN_PLAN_H
#define GILROY_PLAN_PLAN_H

#include "plan/hunt.h"
#include "plan/opening.h"
#include "plan/sweep.h"

/* The caller fills all but the last four, which start zeroed. Everything is borrowed. */
struct plan {
    const struct scenario *scenario;
    const struct subject_traits *traits;
    uint64_t seed;
    int64_t trials; /* the budget; with neither, plan_start chooses */
    double duration;
    const char *only, *skip;
    struct hunt *hunt; /* the rerunners', or NULL */
    /* For one test of many. */
    bool is_lenient;  /* the duration is gilroy's own, so each part has its first turns whatever they take */
    bool only_sweeps; /* the step can't be taken twice */

    int64_t next_number;
    struct opening opening;
    const char *futile;        /* a constant: why it has nothing to try, once that is known */
    struct progress *progress; /* of each part; a scenario that is one sweep uses the first */
};
/* Also gives the pace its budget, less the `seconds` that a resumed campaign has had. */
void plan_start(struct plan *plan, struct pace *pace, double seconds);
/* At the end: lists what did not fit in the budget. Returns whether any trial was run to its end. */
bool plan_list_unchecked(const struct plan *plan, struct knowledge *knowledge);
void plan_free(struct plan *plan);

struct planned {
    struct trial trial;
    const struct part *part;   /* NULL outside the built-in plan */
    const struct sweep *sweep; /* these two are NULL outside a sweep */
    const struct site *site;
    bool is_of_round; /* it has the number of its test, which is done only when all its trials are */
};

/* False at the end. It may run trials of its own, to count a sweep's allocations or the workload's cases. */
bool plan_next(struct plan *plan, const struct rerunner *rerunner, struct planned *next);
/* Counts the time that a trial took against its part. */
void plan_charge(struct plan *plan, const struct planned *planned, double seconds);
/* For a trial that could not run where others have. Returns whether the plan can do without such trials. */
bool plan_excuse(const struct planned *planned, struct knowledge *knowledge, const char *reason);

#endif
