/* stretch.h: the values that a measure judges together, such as one vector or one picture, and what a measure
 * is. Each is one file, and a row in measure.c. Pure. */
#ifndef GILROY_COMPARE_STRETCH_H
#define GILROY_COMPARE_STRETCH_H

#include <math.h>

#include "compare/column.h"
#include "compare/tensor.h"
#include "compare/tolerance.h"

/* Of real numbers. Wherever one side is not finite, the other is the same. */
struct stretch {
    const struct column *expected, *actual;
    size_t start, count;
    double rounding; /* how far storing may have moved an expected value */
};

struct value_pair {
    long double expected, actual;
};

/* Rounding is taken to have moved the expected value away from the actual one, so it is no error. */
static inline struct value_pair stretch_at(const struct stretch *stretch, size_t index)
{
    const struct column *left = stretch->expected, *right = stretch->actual;
    struct value_pair pair = {element_read(left->element, column_at(left, stretch->start + index)).real,
                              element_read(right->element, column_at(right, stretch->start + index)).real};
    if (stretch->rounding > 0 && isfinite(pair.expected))
        pair.expected =
            CLAMP(pair.actual, pair.expected - stretch->rounding, pair.expected + stretch->rounding);
    return pair;
}

struct reading {
    bool within;
    double used, value; /* as in struct nearness */
    char words[200];    /* where it is not within: what is wrong */
};

struct measure_kind {
    enum measure_id measure;
    size_t limit_at;   /* in struct tolerance */
    double flawless;   /* the value where the two sides are the same */
    const char *unit;  /* what a stretch is called: "vector" */
    const char *needs; /* "cosine needs vectors of floats" */
    /* The values in each stretch of this tensor, or 0 where the measure does not suit it. */
    size_t (*span)(const struct tensor *tensor, const struct element *element);
    struct reading (*take)(const struct stretch *stretch, double limit);
};

extern const struct measure_kind cosine_kind, top_k_kind, psnr_kind;

static inline bool element_is_real_float(const struct element *element)
{
    return element->kind == ELEMENT_FLOAT || element->kind == ELEMENT_BFLOAT;
}

/* 0 for rows of one value, which have neither a direction nor an order to lose. */
static inline size_t tensor_row_length(const struct tensor *tensor)
{
    int64_t length = tensor->dimensions ? tensor->shape[tensor->dimensions - 1] : 0;
    return length > 1 ? (size_t)length : 0;
}

#endif
