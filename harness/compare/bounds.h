/* bounds.h: a tolerance with its defaults filled in, from the data type and the expected values. Pure. */
#ifndef GILROY_COMPARE_BOUNDS_H
#define GILROY_COMPARE_BOUNDS_H

#include "compare/column.h"
#include "compare/planes.h"
#include "compare/tolerance.h"

struct bounds {
    double atol, rtol, share, window;
    double limit; /* no value may differ by more than this, whatever the share */
    bool sampled; /* atol rests on a sample of the values, and a full look might widen it */
};

/* The coarser type's. */
double bounds_default_rtol(const struct element *one, const struct element *other);
struct bounds bounds_settle(struct tolerance tolerance, const struct column *expected,
                            const struct element *actual, const struct planes *planes, bool quick);

#endif
