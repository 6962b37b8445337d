/* counts.h: the reference counts of all objects that are older than the steps, and those that drift with
 * each. A count is raised by millions during the first passes, and whenever it falls, so that it cannot reach
 * zero. The rest are left alone, since correct code may rely on an object's being freed. All needs the GIL.
 */
#ifndef GILROY_PROBE_AUDIT_COUNTS_H
#define GILROY_PROBE_AUDIT_COUNTS_H

#include "probe/audit/objects.h"

struct drift {
    object *value;
    uintptr_t type;                   /* to tell whether it is still there */
    int32_t count, changes[QUARTERS]; /* the last that was read, and in the last quarters */
    int32_t sign;                     /* 0 once it has stood still or turned */
    bool is_raised;
};

/* Before the first passes, and after them. Each adds the objects that have come, and freezes them. Both
 * arguments are dictionaries. */
void counts_watch(object *state, object *globals);
/* All objects that there are now, until the next call. Only after the second of those. */
const struct census *counts_census(void);

/* At the start of the quarters, and at the end of each. */
void counts_begin(bool again);
void counts_sample(size_t quarter);
/* Those that have drifted in each quarter so far, from NULL to NULL. */
struct drift *counts_next(struct drift *previous);
/* What it would be had it not been raised. */
int64_t counts_true(const struct drift *drift);

#endif
