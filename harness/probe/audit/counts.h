/* counts.h: the reference counts of all objects that are older than the steps, and those that drift with
 * each. Each count is first raised by millions, so that none can fall to zero. All of it needs the GIL. */
#ifndef GILROY_PROBE_AUDIT_COUNTS_H
#define GILROY_PROBE_AUDIT_COUNTS_H

#include "probe/audit/objects.h"

struct drift {
    object *value;
    int32_t count, changes[QUARTERS]; /* the last that was read, and in the last quarters */
    int32_t sign;                     /* 0 once it has stood still or turned */
    bool is_raised;
    int64_t holders[2]; /* see counts_explain */
};

/* Adds the objects that have come since the last call, and freezes them. Both are dictionaries. */
void counts_watch(object *state, object *globals);
/* All that it has, for the caller to read. */
const struct census *counts_census(void);

/* At the start of the quarters, and at the end of each. */
void counts_begin(bool again);
void counts_sample(size_t quarter);
/* Before and after the last quarters. The second call drops each drift that its holders account for. */
void counts_explain(bool after);
/* Those that have drifted in each quarter so far, from NULL to NULL. */
struct drift *counts_next(struct drift *previous);

#endif
