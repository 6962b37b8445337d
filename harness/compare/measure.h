/* measure.h: judges an output as a whole, by those of its tolerance's measures that suit it. Pure. */
#ifndef GILROY_COMPARE_MEASURE_H
#define GILROY_COMPARE_MEASURE_H

#include "compare/column.h"
#include "compare/tensor.h"
#include "compare/tolerance.h"

/* Where the two sides are the same. Its measure is MEASURE_VALUES if none that is asked for suits. */
struct nearness measures_at_best(struct tolerance tolerance, const struct tensor *tensor,
                                 const struct element *element);
/* A constant that says what a measure of this tolerance needs, or NULL where it has none. */
const char *measures_need(struct tolerance tolerance);

struct measured {
    struct nearness nearness;
    char *fault; /* NULL where all are within their limits; the caller frees it */
};
/* The columns hold tensors of this one's shape, and agree wherever either is not finite. */
struct measured measures_take(struct tolerance tolerance, const struct tensor *tensor,
                              const struct column *expected, const struct column *actual, double rounding);

#endif
