/* The arithmetic of convolution. A back end packs the weights into the workspace, then accumulates
 * tiles of CONV_PIXELS output pixels by CONV_LANES output channels in registers. */
#ifndef REFERENCE_CONV_H
#define REFERENCE_CONV_H

#include "kernels/launch.h"

enum { CONV_PIXELS = 4, CONV_LANES = 8 };

struct conv_tile {
    float sum[CONV_PIXELS][CONV_LANES];
};

/* The weights as (out, in, y, x), whichever way their shape is written. */
SHARED struct view conv_weights(const struct launch *l)
{
    const struct view *given = &l->in[WEIGHT];
    if (!l->params.weight_channels_last)
        return *given;
    struct view view = {
        given->data,
        {given->size[0], given->size[3], given->size[1], given->size[2]},
        {given->stride[0], given->stride[3], given->stride[1], given->stride[2]},
    };
    return view;
}

SHARED int conv_lane_groups(int out_channels)
{
    return (out_channels + CONV_LANES - 1) / CONV_LANES;
}

/* How many packed weights each group of lanes has. */
SHARED int64_t conv_group_weights(const int weight_size[AXES])
{
    return (int64_t)weight_size[AXIS_C] * weight_size[AXIS_H] * weight_size[AXIS_W] * CONV_LANES;
}

SHARED int64_t conv_packed_weights(const int weight_size[AXES])
{
    return conv_lane_groups(weight_size[AXIS_N]) * conv_group_weights(weight_size);
}

/* Packed weights are in the order (group, y, x, in, lane), with zeros in spare lanes. */
SHARED float conv_packed_at(const struct view *weights, int64_t index)
{
    int lane = (int)(index % CONV_LANES), rest = (int)(index / CONV_LANES);
    struct point at;
    at.c = rest % weights->size[AXIS_C];
    rest /= weights->size[AXIS_C];
    at.x = rest % weights->size[AXIS_W];
    rest /= weights->size[AXIS_W];
    at.y = rest % weights->size[AXIS_H];
    at.n = rest / weights->size[AXIS_H] * CONV_LANES + lane;
    return at.n < weights->size[AXIS_N] ? view_at(weights, at) : 0.0F;
}

SHARED void conv_tile_start(struct conv_tile *tile, const struct launch *l, int first_channel)
{
    for (int lane = 0; lane < CONV_LANES; lane++) {
        int channel = first_channel + lane;
        float bias = channel < l->out.size[AXIS_C] ? vector_at(&l->in[BIAS], channel, 0.0F) : 0.0F;
        for (int pixel = 0; pixel < CONV_PIXELS; pixel++)
            tile->sum[pixel][lane] = bias;
    }
}

SHARED void conv_tile_add(struct conv_tile *tile, const float inputs[CONV_PIXELS],
                          const float weights[CONV_LANES])
{
    for (int pixel = 0; pixel < CONV_PIXELS; pixel++)
        for (int lane = 0; lane < CONV_LANES; lane++)
            tile->sum[pixel][lane] += inputs[pixel] * weights[lane];
}

/* `first` is the tile's first element, and its pixels lie `spacing` columns apart. */
SHARED void conv_tile_store(const struct conv_tile *tile, const struct view *out, struct point first,
                            int spacing)
{
    for (int pixel = 0; pixel < CONV_PIXELS; pixel++)
        for (int lane = 0; lane < CONV_LANES; lane++) {
            struct point at = point_of(first.n, first.c + lane, first.y, first.x + pixel * spacing);
            if (at.c < out->size[AXIS_C] && at.x < out->size[AXIS_W])
                *view_address(out, at) = tile->sum[pixel][lane];
        }
}

/* The input pixel that tap (ky, kx) of output pixel `out` reads; it may lie in the padding. */
SHARED struct point conv_source(const struct params *params, struct point out, int ky, int kx)
{
    return point_of(out.n, out.c, out.y * params->stride_y + ky - params->pad_y,
                    out.x * params->stride_x + kx - params->pad_x);
}

SHARED bool conv_is_inside(const struct view *view, struct point at)
{
    return at.y >= 0 && at.y < view->size[AXIS_H] && at.x >= 0 && at.x < view->size[AXIS_W];
}

/* Adds one tap of every input channel. Padding reads a zero with a stride of zero, which keeps
 * branches out of the inner loop. */
SHARED void conv_tile_add_tap(struct conv_tile *tile, const struct launch *l, struct point first, int ky,
                              int kx, const float *packed)
{
    const float zero = 0.0F;
    const struct view *in = &l->in[INPUT];
    const float *pixels[CONV_PIXELS];
    int64_t strides[CONV_PIXELS];
    for (int i = 0; i < CONV_PIXELS; i++) {
        struct point source = conv_source(&l->params, point_of(first.n, 0, first.y, first.x + i), ky, kx);
        bool inside = conv_is_inside(in, source);
        pixels[i] = inside ? view_address(in, source) : &zero;
        strides[i] = inside ? in->stride[AXIS_C] : 0;
    }
    for (int64_t channel = 0; channel < in->size[AXIS_C]; channel++) {
        float inputs[CONV_PIXELS];
        for (int i = 0; i < CONV_PIXELS; i++)
            inputs[i] = pixels[i][channel * strides[i]];
        conv_tile_add(tile, inputs, packed + channel * CONV_LANES);
    }
}

/* Computes and stores a tile of neighbouring pixels, straight from the input. */
SHARED void conv_tile_compute(const struct launch *l, const int weight_size[AXES], struct point first)
{
    const float *packed =
        (const float *)l->workspace + first.c / CONV_LANES * conv_group_weights(weight_size);
    struct conv_tile tile;
    conv_tile_start(&tile, l, first.c);
    for (int ky = 0; ky < weight_size[AXIS_H]; ky++)
        for (int kx = 0; kx < weight_size[AXIS_W]; kx++) {
            conv_tile_add_tap(&tile, l, first, ky, kx, packed);
            packed += (int64_t)weight_size[AXIS_C] * CONV_LANES;
        }
    conv_tile_store(&tile, &l->out, first, 1);
}

SHARED float conv_grad_input_at(const struct launch *l, struct point at)
{
    const struct params *params = &l->params;
    const struct view *gradient = &l->in[GRADIENT];
    struct view weights = conv_weights(l);
    int y = at.y + params->pad_y, x = at.x + params->pad_x;
    float sum = 0.0F;
    for (int ky = y % params->stride_y; ky < weights.size[AXIS_H]; ky += params->stride_y)
        for (int kx = x % params->stride_x; kx < weights.size[AXIS_W]; kx += params->stride_x) {
            struct point out = point_of(at.n, 0, (y - ky) / params->stride_y, (x - kx) / params->stride_x);
            if (!conv_is_inside(gradient, out))
                continue;
            for (; out.c < weights.size[AXIS_N]; out.c++)
                sum += view_at(gradient, out) * view_at(&weights, point_of(out.c, at.c, ky, kx));
        }
    return sum;
}

SHARED float conv_grad_weight_term(const struct launch *l, struct point weight, int n, int y, int x)
{
    if (l->params.weight_channels_last)
        weight = point_of(weight.n, weight.x, weight.c, weight.y);
    struct point source = conv_source(&l->params, point_of(n, weight.c, y, x), weight.y, weight.x);
    if (!conv_is_inside(&l->in[INPUT], source))
        return 0.0F;
    return view_at(&l->in[GRADIENT], point_of(n, weight.n, y, x)) * view_at(&l->in[INPUT], source);
}

SHARED float bias_grad_term(const struct launch *l, struct point bias, int n, int y, int x)
{
    return view_at(&l->in[GRADIENT], point_of(n, bias.x, y, x));
}

#endif
