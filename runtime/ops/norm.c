/* Group normalisation, with an optional weight and bias for each channel. */
#include "kernels/norm.h"
#include "ops/op.h"

static bool norm_plan(const struct attrs *attrs, const struct shape *const in[MAX_INPUTS], struct plan *plan,
                      struct error *error)
{
    int groups = (int)attrs_get(attrs, "groups").integer, channels = in[INPUT]->size[AXIS_C];
    double epsilon = attrs_get(attrs, "epsilon").real;
    if (in[INPUT]->rank != AXES)
        return error_set(error, ERROR_VALUE, "group_norm: the input needs 4 axes, not shape %s",
                         shape_text(in[INPUT]).text);
    if (groups < 1 || channels % groups != 0)
        return error_set(error, ERROR_VALUE, "group_norm: %d channels do not split into %d groups", channels,
                         groups);
    if (!(epsilon >= 0.0))
        return error_set(error, ERROR_VALUE, "group_norm: epsilon is %g; it must be at least 0", epsilon);
    for (int i = WEIGHT; i <= BIAS; i++)
        if (in[i] && !shape_equal(in[i], &(struct shape){1, {1, 1, 1, channels}}))
            return error_set(error, ERROR_VALUE, "group_norm: the %s has shape %s, but should have (%d)",
                             i == WEIGHT ? "weight" : "bias", shape_text(in[i]).text, channels);
    plan->params.groups = groups;
    plan->params.epsilon = (float)epsilon;
    plan->workspace_bytes = sizeof(struct group_stats) * (size_t)in[INPUT]->size[AXIS_N] * (size_t)groups;
    return true;
}

static const struct op norm_op = {
    norm_plan, KERNEL_norm, {KERNEL_norm_grad_input, KERNEL_norm_grad_weight, KERNEL_bias_grad}};

struct call call_group_norm(int groups, double epsilon)
{
    struct attrs attrs = {{
        {"groups", ATTR_INT32, .integer = groups},
        {"epsilon", ATTR_DOUBLE, .real = epsilon},
    }};
    return (struct call){&norm_op, attrs};
}
