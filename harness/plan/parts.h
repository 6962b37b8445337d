/* parts.h: the built-in plan, for a workload that comes with no scenario. Each part shapes trials. Pure. */
#ifndef GILROY_PLAN_PARTS_H
#define GILROY_PLAN_PARTS_H

#include "plan/trial.h"

struct part {
    const char *name;
    int weight;   /* its share of the time, once every part has had its first turns */
    int at_least; /* trials that are run whatever the budget */
    bool sweeps;
    /* `turn` counts the part's own trials. Returns false once it has nothing more to try. */
    bool (*shape)(struct trial *trial, int64_t turn, size_t case_count);
};

enum { PART_COUNT = 10 };
/* Cheap and likely first. */
extern const struct part parts[PART_COUNT];

/* `only` and `skip` are names with commas between, or NULL; "oom" stands for all three sweeps. */
bool part_is_chosen(const struct part *part, const char *only, const char *skip);
bool parts_check_names(const char *names, struct error *err);

#endif
