#include "core/scheduler.h"
#include "ops/autograd.h"
#include "tests/unit/support.h"

static void keep_gradient(void *context, size_t index, struct tensor *gradient)
{
    ((struct tensor **)context)[index] = tensor_retain(gradient);
}

static bool hash_value(struct tensor *tensor, uint64_t *hash, struct error *error)
{
    if (!scheduler_wait(tensor, error))
        return false;
    for (size_t i = 0; i < tensor_bytes(tensor); i++)
        *hash = *hash * 31 + ((const unsigned char *)tensor->data)[i];
    return true;
}

bool work_run(struct pipeline *pipeline, int size, uint64_t *hash, struct error *error)
{
    struct shape shape = {AXES, {1, 1, size, size}};
    struct tensor *edges = op_apply(call_uniform(&shape, 1, 0.0F, 1.0F, DEVICE_CPU), NULL, NULL, NULL, error);
    if (!edges)
        return false;
    edges->requires_grad = true;
    struct tensor *image = pipeline_run(pipeline, edges, 1, 0, error), *gradient = NULL;
    struct backward backward = {image, NULL, &edges, 1, keep_gradient, &gradient};
    *hash = 0;
    bool done = image && autograd_run(&backward, error) && hash_value(image, hash, error) &&
                hash_value(gradient, hash, error);
    tensor_release(gradient);
    tensor_release(image);
    tensor_release(edges);
    return done;
}
