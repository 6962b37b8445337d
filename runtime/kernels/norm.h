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

SHARED float norm_inverse_deviation(const struct launch *l, float variance)
{
    return 1.0F / sqrtf(variance + l->params.epsilon);
}

SHARED float norm_standardised(const struct launch *l, const struct group_stats *stats, struct point at)
{
    return (view_at(&l->in[INPUT], at) - stats->mean) * stats->inverse_deviation;
}

SHARED float norm_weighted_gradient(const struct launch *l, struct point at)
{
    return view_at(&l->in[GRADIENT], at) * vector_at(&l->in[WEIGHT], at.c, 1.0F);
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
