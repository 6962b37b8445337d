/* Two-dimensional convolution with zero padding. */
#include "kernels/conv.h"
#include "ops/op.h"

enum { MAX_STEP = 1 << 15 }; /* for strides and padding: keeps pixel coordinates within an int */

static bool decode_steps(const struct attrs *attrs, struct params *params, struct error *error)
{
    struct attr strides = attrs_get(attrs, "strides"), padding = attrs_get(attrs, "padding");
    for (int i = 0; i < 2; i++)
        if (strides.items[i] < 1 || strides.items[i] > MAX_STEP || padding.items[i] < 0 ||
            padding.items[i] > MAX_STEP)
            return error_set(error, ERROR_VALUE, "conv2d: stride must be from 1, and padding from 0, to %d",
                             MAX_STEP);
    params->stride_y = (int)strides.items[0];
    params->stride_x = (int)strides.items[1];
    params->pad_y = (int)padding.items[0];
    params->pad_x = (int)padding.items[1];
    return true;
}

static bool check_weight(const struct shape *weight, const int size[AXES], bool channels_last,
                         struct error *error)
{
    struct shape expected = {AXES, {size[AXIS_N], size[AXIS_C], size[AXIS_H], size[AXIS_W]}};
    if (channels_last)
        expected = (struct shape){AXES, {size[AXIS_N], size[AXIS_H], size[AXIS_W], size[AXIS_C]}};
    return shape_equal(weight, &expected) ||
           error_set(error, ERROR_VALUE, "conv2d: the weight has shape %s, but should have %s",
                     shape_text(weight).text, shape_text(&expected).text);
}

static bool conv_plan(const struct attrs *attrs, const struct shape *const in[MAX_INPUTS], struct plan *plan,
                      struct error *error)
{
    struct params *params = &plan->params;
    const int *input = in[INPUT]->size;
    if (in[INPUT]->rank != AXES)
        return error_set(error, ERROR_VALUE, "conv2d: the input needs 4 axes, not shape %s",
                         shape_text(in[INPUT]).text);

    struct attr kernel = attrs_get(attrs, "kernel_size");
    int filters = (int)attrs_get(attrs, "filters").integer;
    int weight[AXES] = {filters, input[AXIS_C], (int)kernel.items[0], (int)kernel.items[1]};
    params->weight_channels_last = attrs_get(attrs, "weight_format").integer == FORMAT_CHANNELS_LAST;
    if (!decode_steps(attrs, params, error) ||
        !check_weight(in[WEIGHT], weight, params->weight_channels_last, error))
        return false;
    if (in[BIAS] && !shape_equal(in[BIAS], &(struct shape){1, {1, 1, 1, filters}}))
        return error_set(error, ERROR_VALUE, "conv2d: the bias has shape %s, but should have (%d)",
                         shape_text(in[BIAS]).text, filters);

    int spare_y = input[AXIS_H] + 2 * params->pad_y - weight[AXIS_H];
    int spare_x = input[AXIS_W] + 2 * params->pad_x - weight[AXIS_W];
    if (spare_y < 0 || spare_x < 0)
        return error_set(error, ERROR_VALUE, "conv2d: the kernel is larger than the padded input");

    size_t needed = (size_t)conv_packed_weights(weight) * sizeof(float);
    size_t reserved = (size_t)attrs_get(attrs, "workspace_bytes").integer;
    plan->workspace_bytes = reserved > needed ? reserved : needed;
    int64_t sizes[AXES] = {input[AXIS_N], filters, spare_y / params->stride_y + 1,
                           spare_x / params->stride_x + 1};
    return shape_make(&plan->shape, AXES, sizes, error);
}

const struct op conv_op = {
    conv_plan, KERNEL_conv, {KERNEL_conv_grad_input, KERNEL_conv_grad_weight, KERNEL_bias_grad}};

struct call call_conv(const struct tensor *weight, struct pair stride, struct pair padding,
                      enum memory_format format)
{
    const int *size = weight->shape.size;
    const int64_t *step = weight->stride;
    struct attrs attrs = {{
        {"filters", ATTR_INT32, .integer = size[AXIS_N]},
        {"kernel_size", ATTR_INT32_LIST, 2, .items = {size[AXIS_H], size[AXIS_W]}},
        {"strides", ATTR_INT32_LIST, 2, .items = {stride.y, stride.x}},
        {"padding", ATTR_INT32_LIST, 2, .items = {padding.y, padding.x}},
        {"memory_format", ATTR_MEMORY_FORMAT, .integer = format},
        {"weight_format", ATTR_MEMORY_FORMAT, .integer = FORMAT_CONTIGUOUS},
        {"weight_stride", ATTR_STRIDE, AXES, .items = {step[0], step[1], step[2], step[3]}},
        {"workspace_bytes", ATTR_INT64, .integer = 0},
    }};
    return (struct call){&conv_op, attrs};
}
