/* The arithmetic of operators that read one element of each operand. */
#ifndef REFERENCE_POINTWISE_H
#define REFERENCE_POINTWISE_H

#include <math.h>

#include "kernels/launch.h"

/* SplitMix64 of the element's index, so that the values depend on neither layout nor device. */
SHARED float uniform_at(const struct launch *l, struct point at)
{
    const int *size = l->out.size;
    int index = ((at.n * size[AXIS_C] + at.c) * size[AXIS_H] + at.y) * size[AXIS_W] + at.x;
    uint64_t bits =
        (l->params.seed * UINT64_C(0xd1342543de82ef95) + (uint64_t)index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    float unit = (float)(int32_t)((bits ^ bits >> 31) >> 40) / 16777216.0F;
    return l->params.low + (l->params.high - l->params.low) * unit;
}

SHARED float copy_at(const struct launch *l, struct point at)
{
    return view_at(&l->in[INPUT], at);
}

SHARED float pass_grad_at(const struct launch *l, struct point at)
{
    return view_at(&l->in[GRADIENT], at);
}

SHARED float add_at(const struct launch *l, struct point at)
{
    return view_at(&l->in[INPUT], at) + l->params.alpha * view_at(&l->in[OTHER], at);
}

SHARED float add_grad_other_at(const struct launch *l, struct point at)
{
    return l->params.alpha * view_at(&l->in[GRADIENT], at);
}

SHARED float silu_at(const struct launch *l, struct point at)
{
    float x = view_at(&l->in[INPUT], at);
    return x / (1.0F + expf(-x));
}

SHARED float silu_grad_at(const struct launch *l, struct point at)
{
    float x = view_at(&l->in[INPUT], at);
    float sigmoid = 1.0F / (1.0F + expf(-x));
    return view_at(&l->in[GRADIENT], at) * sigmoid * (1.0F + x * (1.0F - sigmoid));
}

/* Comparisons, since fminf and fmaxf would hide a NaN. */
SHARED float clamp_at(const struct launch *l, struct point at)
{
    float x = view_at(&l->in[INPUT], at);
    return x < l->params.low ? l->params.low : x > l->params.high ? l->params.high : x;
}

SHARED float clamp_grad_at(const struct launch *l, struct point at)
{
    float x = view_at(&l->in[INPUT], at);
    return x >= l->params.low && x <= l->params.high ? view_at(&l->in[GRADIENT], at) : 0.0F;
}

SHARED struct point point_moved(struct point at, int axis, int by)
{
    return point_of(at.n + (axis == AXIS_N ? by : 0), at.c + (axis == AXIS_C ? by : 0),
                    at.y + (axis == AXIS_H ? by : 0), at.x + (axis == AXIS_W ? by : 0));
}

SHARED float concat_at(const struct launch *l, struct point at)
{
    const int *size = l->in[INPUT].size;
    if (at.n < size[AXIS_N] && at.c < size[AXIS_C] && at.y < size[AXIS_H] && at.x < size[AXIS_W])
        return view_at(&l->in[INPUT], at);
    return view_at(&l->in[OTHER], point_moved(at, l->params.axis, -size[l->params.axis]));
}

SHARED float concat_grad_other_at(const struct launch *l, struct point at)
{
    return view_at(&l->in[GRADIENT], point_moved(at, l->params.axis, l->in[INPUT].size[l->params.axis]));
}

#endif
