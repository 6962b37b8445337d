#include "core/tensor.h"

#include <stdlib.h>
#include <string.h>

static atomic_uint_fast64_t next_id;

static bool drop_reference(struct tensor *tensor)
{
    return tensor && atomic_fetch_sub(&tensor->job.references, 1) == 1;
}

static void release_memory(struct tensor *tensor)
{
    /* Our own kernels reuse a block in order, but other libraries' streams are not ordered with ours. */
    const struct backend *backend = backend_of(tensor->device);
    if (tensor->shared && backend->quiesce)
        backend->quiesce();
    allocator_give(tensor->device, tensor->block);
    if (tensor->release_owner)
        tensor->release_owner(tensor->owner);
}

/* A work list, since recursion along a long tape would overflow the stack. */
static void tensor_destroy(struct job *job)
{
    for (struct tensor *dead = (struct tensor *)job; dead;) {
        struct tensor *tensor = dead;
        dead = tensor->next_dead;
        for (int i = 0; i < OPERANDS; i++) {
            struct tensor *operand = tensor->recipe.operands[i];
            if (drop_reference(operand)) {
                operand->next_dead = dead;
                dead = operand;
            }
        }
        release_memory(tensor);
        free(tensor);
    }
}

struct tensor *tensor_new(enum device device, const struct shape *shape, enum memory_format format,
                          struct error *error)
{
    struct tensor *tensor = malloc(sizeof *tensor);
    if (!tensor) {
        error_no_memory(error, sizeof *tensor);
        return NULL;
    }
    *tensor = (struct tensor){
        .job = {.destroy = tensor_destroy, .references = 1},
        .id = atomic_fetch_add(&next_id, 1),
        .device = device,
        .shape = *shape,
        .format = shape->rank == AXES ? format : FORMAT_CONTIGUOUS,
    };
    shape_strides(shape, tensor->format, tensor->stride);
    return tensor;
}

struct tensor *tensor_borrow(enum device device, const struct shape *shape, const int64_t stride[AXES],
                             float *data, struct error *error)
{
    bool channels_last = !shape_is_dense(shape, FORMAT_CONTIGUOUS, stride) &&
                         shape_is_dense(shape, FORMAT_CHANNELS_LAST, stride);
    struct tensor *tensor =
        tensor_new(device, shape, channels_last ? FORMAT_CHANNELS_LAST : FORMAT_CONTIGUOUS, error);
    if (!tensor)
        return NULL;
    memcpy(tensor->stride, stride, sizeof tensor->stride);
    tensor->data = data;
    tensor->shared = true;
    tensor->job.done = true;
    return tensor;
}

struct tensor *tensor_retain(struct tensor *tensor)
{
    if (tensor)
        atomic_fetch_add(&tensor->job.references, 1);
    return tensor;
}

void tensor_release(struct tensor *tensor)
{
    if (drop_reference(tensor))
        tensor_destroy(&tensor->job);
}

size_t tensor_bytes(const struct tensor *tensor)
{
    return (size_t)shape_elements(&tensor->shape) * sizeof(float);
}

struct view tensor_view(const struct tensor *tensor)
{
    struct view view = {.data = tensor->data};
    memcpy(view.size, tensor->shape.size, sizeof view.size);
    memcpy(view.stride, tensor->stride, sizeof view.stride);
    return view;
}
