/* leaves.h: walks a result, and the one that was expected beside it, down to values. Needs the GIL. */
#ifndef GILROY_PROBE_WORKLOAD_LEAVES_H
#define GILROY_PROBE_WORKLOAD_LEAVES_H

#include "probe/workload/value.h"

enum side { SIDE_ACTUAL, SIDE_EXPECTED, SIDE_COUNT };

struct leaf {
    char *name;                      /* as in "result[0].score" */
    struct value values[SIDE_COUNT]; /* with no format where that side has no such leaf */
};

/* The first is the whole. For a side that is nested, it has the outline: a line for each leaf. */
struct leaves {
    struct leaf *items;
    size_t count;
};

/* Fills zeroed leaves. `expected` may be NULL. False, with an exception set, for what can't be an output. */
bool leaves_read(struct leaves *leaves, const char *name, object *actual, object *expected);

void leaves_free(struct leaves *leaves);
#define OWNED_LEAVES __attribute__((cleanup(leaves_free)))

#endif
