#include "kernels/conv.h"
#include "cpu/cpu.h"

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
                    conv_tile_compute(l, weights.size, point_of(n, c, y, x));
}
