/* The arithmetic of nearest and bilinear resampling, with PyTorch's conventions. */
#ifndef REFERENCE_UPSAMPLE_H
#define REFERENCE_UPSAMPLE_H

#include "kernels/launch.h"

/* The two source pixels of an output pixel along one axis. Neither decreases along the output. */
struct taps {
    int low, high;
    float fraction; /* the share of `high` */
};

SHARED struct taps upsample_taps(const struct params *params, float step, int output, int source_size)
{
    float position = step * (float)output;
    if (params->bilinear && !params->align_corners)
        position = step * ((float)output + 0.5F) - 0.5F;
    position = position < 0.0F ? 0.0F : position;
    int last = source_size - 1;
    int low = position < (float)last ? (int)position : last;
    bool blend = params->bilinear && low < last;
    struct taps taps = {low, blend ? low + 1 : low, blend ? position - (float)low : 0.0F};
    return taps;
}

SHARED float upsample_row(const struct view *in, struct point at, int y, struct taps x)
{
    return (1.0F - x.fraction) * view_at(in, point_of(at.n, at.c, y, x.low)) +
           x.fraction * view_at(in, point_of(at.n, at.c, y, x.high));
}

SHARED float upsample_at(const struct launch *l, struct point at)
{
    const struct view *in = &l->in[INPUT];
    struct taps y = upsample_taps(&l->params, l->params.step_y, at.y, in->size[AXIS_H]);
    struct taps x = upsample_taps(&l->params, l->params.step_x, at.x, in->size[AXIS_W]);
    if (!l->params.bilinear)
        return view_at(in, point_of(at.n, at.c, y.low, x.low));
    return (1.0F - y.fraction) * upsample_row(in, at, y.low, x) +
           y.fraction * upsample_row(in, at, y.high, x);
}

/* The first output pixel that reads `source` or a later pixel. */
SHARED int upsample_first_reader(const struct params *params, float step, int source, int source_size,
                                 int outputs)
{
    int first = 0;
    while (first < outputs) {
        int middle = first + (outputs - first) / 2;
        if (upsample_taps(params, step, middle, source_size).high < source)
            first = middle + 1;
        else
            outputs = middle;
    }
    return first;
}

SHARED float upsample_share(struct taps taps, int source)
{
    return taps.low == source ? 1.0F - taps.fraction : taps.fraction;
}

/* Gathers: scattering with atomic additions would round differently from run to run. */
SHARED float upsample_grad_at(const struct launch *l, struct point at)
{
    const struct params *params = &l->params;
    const struct view *gradient = &l->in[GRADIENT];
    int height = l->out.size[AXIS_H], width = l->out.size[AXIS_W];
    int first_y = upsample_first_reader(params, params->step_y, at.y, height, gradient->size[AXIS_H]);
    int first_x = upsample_first_reader(params, params->step_x, at.x, width, gradient->size[AXIS_W]);
    float sum = 0.0F;
    for (int y = first_y; y < gradient->size[AXIS_H]; y++) {
        struct taps row = upsample_taps(params, params->step_y, y, height);
        if (row.low > at.y)
            break;
        for (int x = first_x; x < gradient->size[AXIS_W]; x++) {
            struct taps column = upsample_taps(params, params->step_x, x, width);
            if (column.low > at.x)
                break;
            sum += upsample_share(row, at.y) * upsample_share(column, at.x) *
                   view_at(gradient, point_of(at.n, at.c, y, x));
        }
    }
    return sum;
}

#endif
