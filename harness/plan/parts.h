/* parts.h: the built-in plan, for a workload that comes with no scenario. Each part shapes trials. Pure. */
#ifndef GILROY_PLAN_PARTS_H
#define GILROY_PLAN_PARTS_H

#include "plan/trial.h"

struct part {
    const char *name;
    int weight;   /* its share of the time, once every part has had its first turns */
    int at_least; /* trials that are run whatever the budget */
    /* `turn` counts the part's own trials. A part has one of these two, or hunts, provokes or sweeps. The
     * second returns false once it has nothing more to try. */
    void (*shape)(struct trial *trial, int64_t turn);
    bool (*arrange_cases)(struct trial *trial, int64_t turn, size_t case_count);
    bool meets_first_calls; /* in those first trials, so they never follow others in a warm process */
    bool loads_anew;        /* its trials can't use the process that the other parts share */
    int turns;              /* after which it has no more to try, or 0 */
    int passes;             /* through the cases, which must fit in the budget; or 0 */
    bool hunts;             /* for races */
    bool provokes;          /* in each of the ways of its name, in turn */
    bool needs_threads;     /* so a single-threaded step has no use for it */
    const char *goes_with;  /* a part whose name skips this one too, or NULL */
    enum { FOR_TESTS_IF_NAMED, FOR_TESTS, NOT_FOR_TESTS } tests;
    bool sweeps;
    bool needs_gpu, shuns_gpu; /* unless it is asked for by name */
    enum allocator allocator;  /* that it sweeps */
};

/* Cheap and likely first. */
extern const struct part parts[];
extern const size_t part_count;

/* `only` and `skip` are names with commas between, or NULL; "oom" stands for all three sweeps. */
bool part_is_chosen(const struct part *part, const char *only, const char *skip);
/* Whoever skips `threads` has a step that provocations must not run in several either. */
bool parts_skip_threads(const char *skip);
bool parts_check_names(const char *names, struct error *err);

#endif
