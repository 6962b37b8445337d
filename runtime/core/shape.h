/* Shapes of up to four axes, and the two ways of laying one out in memory. Pure functions. */
#ifndef REFERENCE_SHAPE_H
#define REFERENCE_SHAPE_H

#include "core/error.h"
#include "kernels/launch.h"

enum memory_format { FORMAT_CONTIGUOUS, FORMAT_CHANNELS_LAST, FORMAT_COUNT };

/* A shape of lower rank has leading sizes of 1, so that kernels always see four axes. */
struct shape {
    int rank;
    int size[AXES];
};

struct shape_text {
    char text[56];
};

/* Checks that the shape is not empty and that an int can count its elements. */
bool shape_make(struct shape *shape, int rank, const int64_t *sizes, struct error *error);

int64_t shape_elements(const struct shape *shape);
bool shape_equal(const struct shape *a, const struct shape *b);
void shape_strides(const struct shape *shape, enum memory_format format, int64_t stride[AXES]);
bool shape_is_dense(const struct shape *shape, enum memory_format format, const int64_t stride[AXES]);
struct shape_text shape_text(const struct shape *shape);

const char *memory_format_name(enum memory_format format);

#endif
