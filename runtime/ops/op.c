#include "ops/op.h"

#include "core/scheduler.h"

bool op_plan(const struct call *call, const struct shape *const in[MAX_INPUTS], struct plan *plan,
             struct error *error)
{
    *plan = (struct plan){0};
    if (in[INPUT])
        plan->shape = *in[INPUT];
    return call->op->plan(&call->attrs, in, plan, error);
}

struct tensor *op_apply(struct call call, struct tensor *input, struct tensor *other, struct tensor *bias,
                        struct error *error)
{
    struct recipe recipe = {.kernel = call.op->forward, .operands = {input, other, bias}};
    enum device device = input ? input->device : DEVICE_CPU;
    enum memory_format format = input ? input->format : FORMAT_CONTIGUOUS;
    const struct shape *shapes[MAX_INPUTS] = {NULL};
    for (int i = 0; i < MAX_INPUTS; i++) {
        const struct tensor *operand = recipe.operands[i];
        if (!operand)
            continue;
        if (operand->device != device) {
            error_set(error, ERROR_VALUE, "the operands are on both %s and %s", backend_of(device)->name,
                      backend_of(operand->device)->name);
            return NULL;
        }
        shapes[i] = &operand->shape;
        if (operand->requires_grad)
            recipe.recorded = call.op;
    }

    const struct attr *attr = attrs_find(&call.attrs, "device");
    if (attr)
        device = (enum device)attr->integer;
    attr = attrs_find(&call.attrs, "memory_format");
    if (attr)
        format = (enum memory_format)attr->integer;

    struct plan plan;
    if (!backend_check(device, error) || !op_plan(&call, shapes, &plan, error))
        return NULL;
    recipe.params = plan.params;
    recipe.workspace_bytes = plan.workspace_bytes;
    return scheduler_submit(&recipe, device, &plan.shape, format, error);
}

struct tensor *op_copy(struct tensor *input, enum device device, enum memory_format format,
                       struct error *error)
{
    if (format != FORMAT_CONTIGUOUS && input->shape.rank != AXES) {
        error_set(error, ERROR_VALUE, "%s needs 4 axes, not shape %s", memory_format_name(format),
                  shape_text(&input->shape).text);
        return NULL;
    }
    if (device == input->device || shape_is_dense(&input->shape, format, input->stride))
        return op_apply(call_copy(device, format), input, NULL, NULL, error);

    /* Bytes cross between devices as they are, so they are put in order first. */
    struct tensor *dense = op_apply(call_copy(input->device, format), input, NULL, NULL, error);
    struct tensor *result = dense ? op_apply(call_copy(device, format), dense, NULL, NULL, error) : NULL;
    tensor_release(dense);
    return result;
}
