/* compare.h: whether two outputs agree. Pure, and safe on any thread. */
#ifndef GILROY_COMPARE_COMPARE_H
#define GILROY_COMPARE_COMPARE_H

#include "compare/tensor.h"
#include "compare/tolerance.h"

struct comparison {
    bool equal;
    char summary[320]; /* where they differ: one line that says how */
    double distance;   /* ranks mismatches: the share of values that differ, or 2 for another shape or type */
    struct nearness nearness;
};

struct comparison compare_tensors(const struct tensor *expected, const struct tensor *actual,
                                  struct tolerance tolerance);
/* For `expect=`: a workload's reference may be of a wider type (a Python float for a float32), so numbers of
 * different types are compared by value, at the coarser type's tolerance. */
struct comparison compare_values(const struct tensor *expected, const struct tensor *actual,
                                 struct tolerance tolerance);

/* As compare_tensors, where storing `expected` may have moved each value by up to `rounding`. */
struct comparison compare_rounded(const struct tensor *expected, const struct tensor *actual,
                                  struct tolerance tolerance, double rounding);

#endif
