#include "core/shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Half of what an int holds, which leaves kernels room to round a count up. */
#define MAX_ELEMENTS (INT64_C(1) << 30)

static const struct {
    const char *name;
    enum axis innermost_first[AXES];
} formats[FORMAT_COUNT] = {
    [FORMAT_CONTIGUOUS] = {"contiguous", {AXIS_W, AXIS_H, AXIS_C, AXIS_N}},
    [FORMAT_CHANNELS_LAST] = {"channels_last", {AXIS_C, AXIS_W, AXIS_H, AXIS_N}},
};

bool shape_make(struct shape *shape, int rank, const int64_t *sizes, struct error *error)
{
    if (rank < 0 || rank > AXES)
        return error_set(error, ERROR_VALUE, "a tensor has at most %d axes, not %d", AXES, rank);
    *shape = (struct shape){.rank = rank, .size = {1, 1, 1, 1}};
    int64_t elements = 1;
    for (int i = 0; i < rank; i++) {
        if (sizes[i] < 1)
            return error_set(error, ERROR_VALUE, "axis %d has size %" PRId64 "; sizes must be positive", i,
                             sizes[i]);
        if (sizes[i] > MAX_ELEMENTS / elements)
            return error_set(error, ERROR_VALUE, "a tensor has at most %" PRId64 " elements", MAX_ELEMENTS);
        elements *= sizes[i];
        shape->size[AXES - rank + i] = (int)sizes[i];
    }
    return true;
}

int64_t shape_elements(const struct shape *shape)
{
    return (int64_t)shape->size[AXIS_N] * shape->size[AXIS_C] * shape->size[AXIS_H] * shape->size[AXIS_W];
}

bool shape_equal(const struct shape *a, const struct shape *b)
{
    return a->rank == b->rank && memcmp(a->size, b->size, sizeof a->size) == 0;
}

void shape_strides(const struct shape *shape, enum memory_format format, int64_t stride[AXES])
{
    int64_t step = 1;
    for (int i = 0; i < AXES; i++) {
        enum axis axis = formats[format].innermost_first[i];
        stride[axis] = step;
        step *= shape->size[axis];
    }
}

bool shape_is_dense(const struct shape *shape, enum memory_format format, const int64_t stride[AXES])
{
    int64_t dense[AXES];
    shape_strides(shape, format, dense);
    for (int axis = 0; axis < AXES; axis++)
        if (shape->size[axis] > 1 && stride[axis] != dense[axis])
            return false;
    return true;
}

struct shape_text shape_text(const struct shape *shape)
{
    struct shape_text out = {"("};
    size_t used = 1;
    for (int axis = AXES - shape->rank; axis < AXES; axis++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%d%s", shape->size[axis],
                                 axis + 1 < AXES ? ", " : "");
    out.text[used] = ')';
    return out;
}

const char *memory_format_name(enum memory_format format)
{
    return formats[format].name;
}
