#include "kernels/conv.h"
#include "cpu/cpu.h"

/* Adds one tap of every input channel. Padding reads a zero with a stride of zero, which keeps
 * branches out of the inner loop. */
SHARED void add_tap(struct conv_tile *tile, const struct launch *l, struct point first, int ky, int kx,
                    const float *packed)
{
    static const float zero = 0.0F;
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

static void compute_tile(const struct launch *l, const struct view *weights, struct point first)
{
    const float *packed =
        (const float *)l->workspace + first.c / CONV_LANES * conv_group_weights(weights->size);
    struct conv_tile tile;
    conv_tile_start(&tile, l, first.c);
    for (int ky = 0; ky < weights->size[AXIS_H]; ky++)
        for (int kx = 0; kx < weights->size[AXIS_W]; kx++) {
            add_tap(&tile, l, first, ky, kx, packed);
            packed += (int64_t)weights->size[AXIS_C] * CONV_LANES;
        }
    conv_tile_store(&tile, &l->out, first, 1);
}

void cpu_conv(const struct launch *l)
{
    struct view weights = conv_weights(l);
    float *packed = l->workspace;
    for (int64_t i = 0, count = conv_packed_weights(weights.size); i < count; i++)
        packed[i] = conv_packed_at(&weights, i);

    const int *size = l->out.size;
    for (int n = 0; n < size[AXIS_N]; n++)
        for (int y = 0; y < size[AXIS_H]; y++)
            for (int c = 0; c < size[AXIS_C]; c += CONV_LANES)
                for (int x = 0; x < size[AXIS_W]; x += CONV_PIXELS)
                    compute_tile(l, &weights, point_of(n, c, y, x));
}
