/* The arithmetic of group normalisation. A back end first reduces each group to its statistics, in
 * the workspace; the kernels here then read them. */
#ifndef REFERENCE_NORM_H
#define REFERENCE_NORM_H

#include <math.h>

#include "kernels/launch.h"

struct group_stats {
    float mean, inverse_deviation;
    float gradient_mean, gradient_correlation; /* only for the input's gradient */
};

SHARED int norm_group_channels(const struct launch *l)
{
    return l->in[INPUT].size[AXIS_C] / l->params.groups;
}

SHARED const struct group_stats *norm_stats(const struct launch *l, struct point at)
{
    int group = at.n * l->params.groups + at.c / norm_group_channels(l);
    return (const struct group_stats *)l->workspace + group;
}

SHARED float norm_standardised(const struct launch *l, const struct group_stats *stats, struct point at)
{
    return (view_at(&l->in[INPUT], at) - stats->mean) * stats->inverse_deviation;
}

SHARED float norm_weighted_gradient(const struct launch *l, struct point at)
{
    return view_at(&l->in[GRADIENT], at) * vector_at(&l->in[WEIGHT], at.c, 1.0F);
}

/* The means over a group that make up its statistics, in order: each may use those before it. The
 * variance has its own pass, since a mean of squares loses it for data that is far from zero. */
enum moment { MOMENT_MEAN, MOMENT_VARIANCE, MOMENT_GRADIENT, MOMENT_CORRELATION, MOMENT_COUNT };

SHARED int norm_moments(const struct launch *l)
{
    return l->kernel == KERNEL_norm_grad_input ? MOMENT_COUNT : MOMENT_VARIANCE + 1;
}

SHARED float norm_moment_term(const struct launch *l, int moment, const struct group_stats *stats,
                              struct point at)
{
    if (moment == MOMENT_MEAN)
        return view_at(&l->in[INPUT], at);
    if (moment == MOMENT_GRADIENT)
        return norm_weighted_gradient(l, at);
    float centred = view_at(&l->in[INPUT], at) - stats->mean;
    return centred *
           (moment == MOMENT_VARIANCE ? centred : stats->inverse_deviation * norm_weighted_gradient(l, at));
}

SHARED void norm_moment_store(const struct launch *l, int moment, struct group_stats *stats, float mean)
{
    if (moment == MOMENT_MEAN)
        stats->mean = mean;
    else if (moment == MOMENT_VARIANCE)
        stats->inverse_deviation = 1.0F / sqrtf(mean + l->params.epsilon);
    else if (moment == MOMENT_GRADIENT)
        stats->gradient_mean = mean;
    else
        stats->gradient_correlation = mean;
}

SHARED float norm_at(const struct launch *l, struct point at)
{
    return norm_standardised(l, norm_stats(l, at), at) * vector_at(&l->in[WEIGHT], at.c, 1.0F) +
           vector_at(&l->in[BIAS], at.c, 0.0F);
}

SHARED float norm_grad_input_at(const struct launch *l, struct point at)
{
    const struct group_stats *stats = norm_stats(l, at);
    return stats->inverse_deviation * (norm_weighted_gradient(l, at) - stats->gradient_mean -
                                       norm_standardised(l, stats, at) * stats->gradient_correlation);
}

SHARED float norm_grad_weight_term(const struct launch *l, struct point weight, int n, int y, int x)
{
    struct point at = point_of(n, weight.x, y, x);
    return view_at(&l->in[GRADIENT], at) * norm_standardised(l, norm_stats(l, at), at);
}

#endif
