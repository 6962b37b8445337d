#include "graph/cache.h"

#include <stdlib.h>
#include <string.h>

#include "core/defects.h"
#include "core/scheduler.h"

/* A compiled graph owns the weights of its convolutions. */
static void compiled_free(struct graph *compiled)
{
    for (int i = 0; compiled && i < compiled->count; i++)
        if (compiled->nodes[i].call.op == &conv_op)
            tensor_release(compiled->nodes[i].weight);
    free(compiled);
}

/* Returns the weight with the shape (out, y, x, in). It waits, so that a failure is never cached. */
static struct tensor *transposed_weight(struct tensor *weight, struct error *error)
{
    struct tensor *copy = op_copy(weight, weight->device, FORMAT_CHANNELS_LAST, error);
    if (!copy || !scheduler_wait(copy, error)) {
        tensor_release(copy);
        return NULL;
    }
    const int *size = weight->shape.size;
    copy->shape = (struct shape){AXES, {size[AXIS_N], size[AXIS_H], size[AXIS_W], size[AXIS_C]}};
    copy->format = FORMAT_CONTIGUOUS;
    shape_strides(&copy->shape, copy->format, copy->stride);
    return copy;
}

/* Rewrites a convolution to channels-last, and gives it just the workspace that it needs. */
static bool compile_conv(const struct graph *graph, struct node *node, struct error *error)
{
    struct attrs *attrs = &node->call.attrs;
    node->weight = transposed_weight(node->weight, error);
    if (!node->weight)
        return false;
    attrs_edit(attrs, "memory_format")->integer = FORMAT_CHANNELS_LAST;
    attrs_edit(attrs, "weight_format")->integer = FORMAT_CHANNELS_LAST;
    memcpy(attrs_edit(attrs, "weight_stride")->items, node->weight->stride, sizeof node->weight->stride);

    struct plan plan;
    struct attr *workspace = attrs_edit(attrs, "workspace_bytes");
    workspace->integer = 0;
    bool planned = graph_plan(graph, node, &plan, error);
    workspace->integer = (int64_t)plan.workspace_bytes;
    return planned;
}

static struct graph *compile(const struct graph *traced, struct error *error)
{
    struct graph *compiled = malloc(sizeof *compiled);
    if (!compiled) {
        error_no_memory(error, sizeof *compiled);
        return NULL;
    }
    *compiled = *traced;
    for (compiled->count = 0; compiled->count < traced->count;) {
        struct node *node = &compiled->nodes[compiled->count++];
        if (node->call.op == &conv_op && !compile_conv(compiled, node, error)) {
            compiled_free(compiled);
            return NULL;
        }
    }
    return compiled;
}

/* Tracing derives sizes and scales from the input shapes. Other attributes may be the compiler's work. */
static bool follows_input_shapes(enum attr_type type)
{
    if (defect_is_on(DEFECT_STALE_SCALES))
        return type == ATTR_SHAPE;
    if (defect_is_on(DEFECT_REFRESH_ALL))
        return true;
    if (defect_is_on(DEFECT_REFRESH_MOST))
        return type != ATTR_DTYPE && type != ATTR_MEMORY_FORMAT;
    return type == ATTR_SHAPE || type == ATTR_DOUBLE;
}

static void share(const struct graph *compiled, struct graph *graph)
{
    bool reshaped = false;
    for (int i = 0; i < GRAPH_INPUTS; i++)
        reshaped |= !shape_equal(&compiled->shapes[i], &graph->shapes[i]);
    for (int i = 0; i < graph->count; i++) {
        struct attrs traced = graph->nodes[i].call.attrs;
        graph->nodes[i] = compiled->nodes[i];
        for (int j = 0; reshaped && j < attrs_count(&traced); j++)
            if (follows_input_shapes(traced.items[j].type))
                graph->nodes[i].call.attrs.items[j] = traced.items[j];
    }
}

bool graph_cache_apply(struct graph_cache *cache, struct graph *graph, struct error *error)
{
    struct graph *compiled = atomic_load(&cache->compiled);
    if (!compiled) {
        /* Threads may race to compile. With no lock, there is none for a fork to leave held. */
        struct graph *ours = compile(graph, error);
        if (!ours)
            return false;
        if (atomic_compare_exchange_strong(&cache->compiled, &compiled, ours))
            compiled = ours;
        else
            compiled_free(ours);
    }
    share(compiled, graph);
    return true;
}

void graph_cache_clear(struct graph_cache *cache)
{
    compiled_free(atomic_exchange(&cache->compiled, NULL));
}
