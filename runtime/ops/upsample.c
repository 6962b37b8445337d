/* Nearest and bilinear resampling to a given size. */
#include <string.h>

#include "ops/op.h"

static float source_step(double scale, bool align_corners, int input, int output)
{
    if (!align_corners)
        return (float)(1.0 / scale);
    return output > 1 ? (float)(input - 1) / (float)(output - 1) : 0.0F;
}

static bool upsample_plan(const struct attrs *attrs, const struct shape *const in[MAX_INPUTS],
                          struct plan *plan, struct error *error)
{
    struct params *params = &plan->params;
    const int *input = in[INPUT]->size, *output = plan->shape.size;
    params->bilinear = strcmp(attrs_get(attrs, "mode").string, "bilinear") == 0;
    params->align_corners = attrs_get(attrs, "align_corners").integer != 0;
    if (in[INPUT]->rank != AXES)
        return error_set(error, ERROR_VALUE, "upsample: the input needs 4 axes, not shape %s",
                         shape_text(in[INPUT]).text);
    if (params->align_corners && !params->bilinear)
        return error_set(error, ERROR_VALUE, "upsample: align_corners needs the bilinear mode");

    struct attr size = attrs_get(attrs, "output_size");
    int64_t sizes[AXES] = {input[AXIS_N], input[AXIS_C], size.items[0], size.items[1]};
    if (!shape_make(&plan->shape, AXES, sizes, error))
        return false;
    params->step_y = source_step(attrs_get(attrs, "height_scale").real, params->align_corners, input[AXIS_H],
                                 output[AXIS_H]);
    params->step_x = source_step(attrs_get(attrs, "width_scale").real, params->align_corners, input[AXIS_W],
                                 output[AXIS_W]);
    return true;
}

static const struct op upsample_op = {upsample_plan, KERNEL_upsample, {KERNEL_upsample_grad}};

struct call call_upsample(const struct shape *input, struct pair size, bool bilinear, bool align_corners)
{
    struct attrs attrs = {{
        {"mode", ATTR_STRING, .string = bilinear ? "bilinear" : "nearest"},
        {"output_size", ATTR_SHAPE, 2, .items = {size.y, size.x}},
        {"height_scale", ATTR_DOUBLE, .real = (double)size.y / input->size[AXIS_H]},
        {"width_scale", ATTR_DOUBLE, .real = (double)size.x / input->size[AXIS_W]},
        {"align_corners", ATTR_BOOL, .integer = align_corners},
    }};
    return (struct call){&upsample_op, attrs};
}
