#include "ops/autograd.h"

#include <stdlib.h>
#include <string.h>

#include "core/scheduler.h"
#include "ops/op.h"

struct pool autograd_pool = POOL_INITIALIZER("ref-autograd", POOL_MAX_THREADS);

struct pending {
    struct tensor *tensor;   /* kept alive by the tape */
    struct tensor *gradient; /* owned: the sum of the contributions so far */
};

/* The newest tensor goes first. Its gradient is then complete, and sums have a fixed order. */
struct pass {
    struct job job;
    const struct backward *backward;
    struct pending *pending; /* oldest first */
    size_t count, capacity;
    struct error *error;
    bool succeeded;
};

static bool make_room(struct pass *pass)
{
    if (pass->count < pass->capacity)
        return true;
    size_t capacity = 2 * pass->capacity + 8;
    struct pending *grown = realloc(pass->pending, capacity * sizeof *grown);
    if (!grown) {
        error_no_memory(pass->error, capacity * sizeof *grown);
        return false;
    }
    pass->pending = grown;
    pass->capacity = capacity;
    return true;
}

static bool accumulate(struct pass *pass, struct pending *pending, struct tensor *gradient)
{
    const struct tensor *like = pending->tensor;
    struct recipe recipe = {
        .kernel = KERNEL_add, .params.alpha = 1.0F, .operands = {pending->gradient, gradient}};
    struct tensor *sum = scheduler_submit(&recipe, like->device, &like->shape, like->format, pass->error);
    tensor_release(pending->gradient);
    pending->gradient = sum;
    return sum != NULL;
}

static bool insert(struct pass *pass, size_t place, struct tensor *tensor, struct tensor *gradient)
{
    if (!make_room(pass))
        return false;
    memmove(pass->pending + place + 1, pass->pending + place, (pass->count - place) * sizeof *pass->pending);
    pass->pending[place] = (struct pending){tensor, tensor_retain(gradient)};
    pass->count++;
    return true;
}

/* Adds what the recipe computes to the tensor's gradient. */
static bool contribute(struct pass *pass, struct tensor *tensor, const struct recipe *recipe)
{
    struct tensor *gradient =
        scheduler_submit(recipe, tensor->device, &tensor->shape, tensor->format, pass->error);
    if (!gradient)
        return false;
    size_t place = pass->count;
    while (place > 0 && pass->pending[place - 1].tensor->id > tensor->id)
        place--;
    bool added = place > 0 && pass->pending[place - 1].tensor == tensor
                     ? accumulate(pass, &pass->pending[place - 1], gradient)
                     : insert(pass, place, tensor, gradient);
    tensor_release(gradient);
    return added;
}

/* Bytes cross between devices as they are, so the gradient takes the input's layout first. */
static bool contribute_across(struct pass *pass, struct tensor *input, struct tensor *gradient)
{
    struct recipe recipe = {.kernel = KERNEL_copy, .operands = {gradient}};
    struct tensor *dense =
        scheduler_submit(&recipe, gradient->device, &input->shape, input->format, pass->error);
    recipe.operands[INPUT] = dense;
    bool added = dense && contribute(pass, input, &recipe);
    tensor_release(dense);
    return added;
}

static bool propagate(struct pass *pass, struct pending from)
{
    const struct recipe *forward = &from.tensor->recipe;
    for (int i = 0; forward->recorded && i < MAX_INPUTS; i++) {
        struct tensor *input = forward->operands[i];
        if (!input || !input->requires_grad)
            continue;
        struct recipe recipe = *forward;
        recipe.kernel = forward->recorded->gradients[i];
        recipe.operands[GRADIENT] = from.gradient;
        recipe.recorded = NULL;
        if (!(input->device == from.tensor->device ? contribute(pass, input, &recipe)
                                                   : contribute_across(pass, input, from.gradient)))
            return false;
    }
    return true;
}

static void autograd_walk(struct job *job)
{
    struct pass *pass = (struct pass *)job;
    const struct backward *backward = pass->backward;
    struct recipe ones = {.kernel = KERNEL_uniform, .params = {.low = 1.0F, .high = 1.0F}};
    struct recipe given = {.kernel = KERNEL_copy, .operands = {backward->gradient}};
    bool succeeded = contribute(pass, backward->output, backward->gradient ? &given : &ones);
    while (pass->count > 0) {
        struct pending newest = pass->pending[--pass->count];
        for (size_t i = 0; succeeded && i < backward->count; i++)
            if (backward->inputs[i] == newest.tensor)
                backward->ready(backward->context, i, newest.gradient);
        succeeded = succeeded && propagate(pass, newest);
        tensor_release(newest.gradient);
    }
    free(pass->pending);
    pass->succeeded = succeeded;
}

static bool check(const struct backward *backward, struct error *error)
{
    const struct tensor *output = backward->output, *gradient = backward->gradient;
    if (!output->requires_grad)
        return error_set(error, ERROR_VALUE, "grad: the output depends on nothing that requires a gradient");
    for (size_t i = 0; i < backward->count; i++)
        if (!backward->inputs[i]->requires_grad)
            return error_set(error, ERROR_VALUE, "grad: input %zu does not require a gradient", i);
    if (gradient && (gradient->device != output->device || !shape_equal(&gradient->shape, &output->shape)))
        return error_set(error, ERROR_VALUE, "grad: the gradient must have the output's device and shape %s",
                         shape_text(&output->shape).text);
    return true;
}

bool autograd_run(const struct backward *backward, struct error *error)
{
    struct pass pass = {.job = {.run = autograd_walk, .references = 1}, .backward = backward, .error = error};
    if (!check(backward, error) || !pool_submit(&autograd_pool, &pass.job, error))
        return false;
    pool_wait(&autograd_pool, &pass.job);
    return pass.succeeded;
}
