/* plan.h: which trial comes next. With a number of trials for a budget, that depends on the seed alone. */
#ifndef GILROY_PLAN_PLAN_H
#define GILROY_PLAN_PLAN_H

#include "plan/parts.h"
#include "plan/sweep.h"

struct plan {
    struct subject *subject;
    json_t *result; /* borrowed */
    int64_t trials; /* 0 for no limit */
    double duration;
    int64_t next_number;
    bool busy;
    struct progress {
        bool over;
        int64_t turns;
        double seconds;
        struct sweep sweep;
    } parts[PART_COUNT]; /* a scenario that is one sweep uses the first */
};

struct planned {
    struct trial trial;
    int part; /* -1 outside the built-in plan */
    const struct site *site;
};

struct plan plan_make(struct subject *subject, json_t *result);
/* False at the end. It may run trials of its own, to count a sweep's allocations. */
bool plan_next(struct plan *plan, struct runner *runner, struct planned *next);
void plan_record(struct plan *plan, const struct planned *planned, const struct observation *seen,
                 double seconds);
/* For a trial that could not run. Returns whether the plan can do without such trials, and go on. */
bool plan_excuse(struct plan *plan, const struct planned *planned, const char *reason);
void plan_free(struct plan *plan);

#endif
