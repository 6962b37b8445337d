#include "kernels/norm.h"
#include "cpu/cpu.h"

static float group_mean(const struct launch *l, int moment, const struct group_stats *stats, int n, int group)
{
    const int *size = l->in[INPUT].size;
    int channels = norm_group_channels(l);
    double sum = 0.0;
    for (int c = group * channels; c < (group + 1) * channels; c++)
        for (int y = 0; y < size[AXIS_H]; y++)
            for (int x = 0; x < size[AXIS_W]; x++)
                sum += norm_moment_term(l, moment, stats, point_of(n, c, y, x));
    return (float)(sum / ((double)channels * size[AXIS_H] * size[AXIS_W]));
}

void cpu_group_stats(const struct launch *l)
{
    struct group_stats *out = l->workspace;
    for (int n = 0; n < l->in[INPUT].size[AXIS_N]; n++)
        for (int group = 0; group < l->params.groups; group++) {
            struct group_stats stats = {0};
            for (int moment = 0; moment < norm_moments(l); moment++)
                norm_moment_store(l, moment, &stats, group_mean(l, moment, &stats, n, group));
            *out++ = stats;
        }
}
