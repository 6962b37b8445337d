/* column.h: the values of one plain type within a tensor (all of them, or one field of each record), and the
 * measures that a comparison takes of them. Pure. */
#ifndef GILROY_COMPARE_COLUMN_H
#define GILROY_COMPARE_COLUMN_H

#include "compare/element.h"
#include "compare/tolerance.h"

struct column {
    const struct element *element; /* its `count` values lie together in each item */
    const unsigned char *data;
    size_t item_size;
    size_t count; /* of values */
};

static inline const unsigned char *column_at(const struct column *column, size_t index)
{
    size_t together = column->element->count;
    if (together == 1)
        return column->data + index * column->item_size;
    return column->data + index / together * column->item_size + index % together * column->element->size;
}

/* Of the values that are finite, not zero, and not a mask such as -1e9. Both 0 where there are none. */
struct magnitude {
    double median; /* estimated */
    double root_mean_square;
};
/* `quick` looks at a fixed sample of the values. */
struct magnitude column_magnitude(const struct column *column, bool quick);

struct differences {
    size_t count;
    size_t worst;            /* the index of the largest */
    long double largest;     /* infinite where it has no size, as between strings or with a NaN */
    struct nearness nearest; /* of the value that used most of its allowance, or went furthest past it */
};
struct allowance {
    double atol, rtol;
    double
        rounding; /* how far storing may have moved an expected value, which is no error of the actual one */
};
/* Finds the values where |actual - expected| > rounding + atol + rtol * |expected|. Sets their bits in
 * `marks`, unless that is NULL. */
struct differences column_scan(const struct column *expected, const struct column *actual,
                               struct allowance allowance, uint8_t *marks);
/* The first character or byte at which two strings differ, or SIZE_MAX. */
size_t column_string_difference(const struct column *expected, const struct column *actual, size_t index);

#endif
