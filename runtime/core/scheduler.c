#include "core/scheduler.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/defects.h"

struct pool scheduler_pool = POOL_INITIALIZER("ref-scheduler", 1);

static struct block *scheduler_allocate(struct tensor *tensor, size_t bytes)
{
    struct block *block = allocator_take(tensor->device, bytes, &tensor->error);
    if (!block && defect_is_on(DEFECT_WORKER_ABORT)) {
        (void)fprintf(stderr, "%s\n", tensor->error.message);
        abort();
    }
    return block;
}

static bool transfer(struct tensor *to, const struct tensor *from)
{
    if (to->device == DEVICE_CPU)
        return backend_of(from->device)->download(to->data, from->data, tensor_bytes(to), &to->error);
    return backend_of(to->device)->upload(to->data, from->data, tensor_bytes(to), &to->error);
}

static bool launch_kernel(struct tensor *tensor)
{
    const struct recipe *recipe = &tensor->recipe;
    struct block *workspace = NULL;
    if (recipe->workspace_bytes && !(workspace = scheduler_allocate(tensor, recipe->workspace_bytes)))
        return false;
    struct launch launch = {
        .kernel = recipe->kernel,
        .params = recipe->params,
        .out = tensor_view(tensor),
        .workspace = workspace ? workspace->data : NULL,
    };
    for (int i = 0; i < OPERANDS; i++)
        if (recipe->operands[i])
            launch.in[i] = tensor_view(recipe->operands[i]);
    bool launched = backend_of(tensor->device)->launch(&launch, &tensor->error);
    allocator_give(tensor->device, workspace);
    return launched;
}

static bool compute(struct tensor *tensor)
{
    struct tensor *const *operands = tensor->recipe.operands;
    for (int i = 0; i < OPERANDS; i++)
        if (operands[i] && operands[i]->error.kind != ERROR_NONE) {
            tensor->error = operands[i]->error;
            return false;
        }
    tensor->block = scheduler_allocate(tensor, tensor_bytes(tensor));
    if (!tensor->block)
        return false;
    tensor->data = tensor->block->data;
    for (int i = 0; i < OPERANDS; i++)
        if (operands[i] && operands[i]->device != tensor->device)
            return transfer(tensor, operands[i]);
    return launch_kernel(tensor);
}

static void scheduler_run(struct job *job)
{
    struct tensor *tensor = (struct tensor *)job;
    if (!compute(tensor)) {
        allocator_give(tensor->device, tensor->block);
        tensor->block = NULL;
        tensor->data = NULL;
    }
    if (tensor->recipe.recorded)
        return;
    for (int i = 0; i < OPERANDS; i++) {
        tensor_release(tensor->recipe.operands[i]);
        tensor->recipe.operands[i] = NULL;
    }
}

struct tensor *scheduler_submit(const struct recipe *recipe, enum device device, const struct shape *shape,
                                enum memory_format format, struct error *error)
{
    struct tensor *tensor = tensor_new(device, shape, format, error);
    if (!tensor)
        return NULL;
    tensor->job.run = scheduler_run;
    tensor->recipe = *recipe;
    tensor->requires_grad = recipe->recorded != NULL;
    for (int i = 0; i < OPERANDS; i++)
        tensor_retain(recipe->operands[i]);
    if (pool_submit(&scheduler_pool, &tensor->job, error))
        return tensor;
    tensor_release(tensor);
    return NULL;
}

bool scheduler_is_done(const struct tensor *tensor)
{
    return !backend_of(tensor->device)->synchronize && pool_is_done(&scheduler_pool, &tensor->job);
}

bool scheduler_wait_for_launch(struct tensor *tensor, struct error *error)
{
    pool_wait(&scheduler_pool, &tensor->job);
    if (tensor->error.kind == ERROR_NONE)
        return true;
    *error = tensor->error;
    return false;
}

bool scheduler_wait(struct tensor *tensor, struct error *error)
{
    const struct backend *backend = backend_of(tensor->device);
    return scheduler_wait_for_launch(tensor, error) && (!backend->synchronize || backend->synchronize(error));
}
