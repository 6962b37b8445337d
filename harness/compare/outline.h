/* outline.h: the form of a nested result: a tensor whose bytes are a line for each leaf, in any order. Pure.
 */
#ifndef GILROY_COMPARE_OUTLINE_H
#define GILROY_COMPARE_OUTLINE_H

#include "compare/tensor.h"

bool outline_is(const struct tensor *tensor);

/* For two tensors of which at least one is an outline: how they differ, or NULL. The caller frees it. */
char *outline_difference(const struct tensor *expected, const struct tensor *actual);

#endif
