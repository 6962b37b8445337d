#include "kernels/norm.h"
#include "cpu/cpu.h"

typedef float group_term(const struct launch *l, const struct group_stats *stats, struct point at);

static float value(const struct launch *l, const struct group_stats *stats, struct point at)
{
    return view_at(&l->in[INPUT], at) - stats->mean;
}

static float square(const struct launch *l, const struct group_stats *stats, struct point at)
{
    return value(l, stats, at) * value(l, stats, at);
}

static float gradient(const struct launch *l, const struct group_stats *stats, struct point at)
{
    (void)stats;
    return norm_weighted_gradient(l, at);
}

static float correlation(const struct launch *l, const struct group_stats *stats, struct point at)
{
    return norm_weighted_gradient(l, at) * norm_standardised(l, stats, at);
}

SHARED float group_mean(const struct launch *l, const struct group_stats *stats, int n, int group,
                        group_term *term)
{
    const int *size = l->in[INPUT].size;
    int channels = norm_group_channels(l);
    double sum = 0.0;
    for (int c = group * channels; c < (group + 1) * channels; c++)
        for (int y = 0; y < size[AXIS_H]; y++)
            for (int x = 0; x < size[AXIS_W]; x++)
                sum += term(l, stats, point_of(n, c, y, x));
    return (float)(sum / ((double)channels * size[AXIS_H] * size[AXIS_W]));
}

void cpu_group_stats(const struct launch *l)
{
    struct group_stats *out = l->workspace;
    for (int n = 0; n < l->in[INPUT].size[AXIS_N]; n++)
        for (int group = 0; group < l->params.groups; group++) {
            /* Two passes: the mean of squares loses the variance of data that is far from zero. */
            struct group_stats stats = {0};
            stats.mean = group_mean(l, &stats, n, group, value);
            stats.inverse_deviation = norm_inverse_deviation(l, group_mean(l, &stats, n, group, square));
            if (l->kernel == KERNEL_norm_grad_input) {
                stats.gradient_mean = group_mean(l, &stats, n, group, gradient);
                stats.gradient_correlation = group_mean(l, &stats, n, group, correlation);
            }
            *out++ = stats;
        }
}
