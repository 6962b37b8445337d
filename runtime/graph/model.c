#include "graph/model.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "core/scheduler.h"

enum { KERNEL_SIZE = 3, NORM_GROUPS = 4 };

static int layer_count(const struct architecture *architecture)
{
    int count = 0;
    while (count < GRAPH_MAX_NODES && architecture->layers[count].name)
        count++;
    return count;
}

/* Waits, since a weight that failed later would spoil every run. */
static bool draw(struct tensor **weight, struct shape shape, uint64_t seed, float centre, float spread,
                 enum device device, struct error *error)
{
    *weight = op_apply(call_uniform(&shape, seed, centre - spread, centre + spread, device), NULL, NULL, NULL,
                       error);
    return *weight && scheduler_wait(*weight, error);
}

static bool draw_layer(struct model *model, int index, uint64_t seed, struct error *error)
{
    const struct layer *layer = &model->architecture->layers[index];
    struct shape channels = {1, {1, 1, 1, layer->out}};
    struct shape filters = {AXES, {layer->out, layer->in, KERNEL_SIZE, KERNEL_SIZE}};
    float fan_in = (float)(layer->in * KERNEL_SIZE * KERNEL_SIZE);
    struct tensor **weight = &model->weights[index];
    bool drawn;
    if (layer->kind == LAYER_CONV)
        drawn = draw(weight, filters, seed, layer->pass / fan_in, layer->gain * sqrtf(3.0F / fan_in),
                     model->device, error);
    else if (layer->kind == LAYER_GROUP_NORM)
        drawn = draw(weight, channels, seed, 1.0F, 0.2F, model->device, error);
    else
        return true;
    return drawn && draw(&model->biases[index], channels, seed + 1, layer->bias, 0.05F, model->device, error);
}

bool model_init(struct model *model, const struct architecture *architecture, uint64_t seed,
                enum device device, struct error *error)
{
    *model = (struct model){.architecture = architecture, .device = device};
    for (int i = 0; i < layer_count(architecture); i++)
        if (!draw_layer(model, i, 2 * (seed * GRAPH_MAX_NODES + (uint64_t)i), error))
            return false;
    return true;
}

void model_clear(struct model *model)
{
    graph_cache_clear(&model->cache);
    for (int i = 0; i < GRAPH_MAX_NODES; i++) {
        tensor_release(model->weights[i]);
        tensor_release(model->biases[i]);
    }
}

static int value_named(const struct architecture *architecture, const char *name)
{
    for (int i = 0; i < GRAPH_INPUTS; i++)
        if (strcmp(architecture->inputs[i], name) == 0)
            return i;
    int index = 0;
    while (strcmp(architecture->layers[index].name, name) != 0)
        index++;
    return GRAPH_INPUTS + index;
}

static struct call trace_resample(const struct graph *graph, struct node *node, bool bilinear)
{
    assert(node->other != NO_VALUE);
    const int *size = graph->shapes[node->other].size;
    node->other = NO_VALUE; /* from here on, only the attributes know its size */
    return call_upsample(&graph->shapes[node->input], (struct pair){size[AXIS_H], size[AXIS_W]}, bilinear,
                         false);
}

static struct call trace_call(const struct model *model, const struct layer *layer, const struct graph *graph,
                              struct node *node)
{
    switch (layer->kind) {
    case LAYER_CONV:
        return call_conv(node->weight, (struct pair){layer->stride, layer->stride},
                         (struct pair){KERNEL_SIZE / 2, KERNEL_SIZE / 2}, FORMAT_CONTIGUOUS);
    case LAYER_GROUP_NORM:
        return call_group_norm(NORM_GROUPS, 1e-5);
    case LAYER_SILU:
        return call_silu();
    case LAYER_ADD:
        return call_add(1.0);
    case LAYER_CONCAT:
        return call_concat(AXIS_C);
    case LAYER_NEAREST:
    case LAYER_BILINEAR:
        return trace_resample(graph, node, layer->kind == LAYER_BILINEAR);
    case LAYER_CLAMP:
        return call_clamp(0.0F, 1.0F);
    case LAYER_OUTPUT:
        break;
    }
    return call_copy(model->device, FORMAT_CONTIGUOUS);
}

bool model_graph(struct model *model, const struct shape inputs[GRAPH_INPUTS], struct graph *graph,
                 struct error *error)
{
    const struct architecture *architecture = model->architecture;
    graph_start(graph, inputs);
    for (int i = 0; i < layer_count(architecture); i++) {
        const struct layer *layer = &architecture->layers[i];
        struct node node = {
            .name = layer->name,
            .input = layer->input ? value_named(architecture, layer->input) : GRAPH_INPUTS + i - 1,
            .other = layer->other ? value_named(architecture, layer->other) : NO_VALUE,
            .weight = model->weights[i],
            .bias = model->biases[i],
        };
        node.call = trace_call(model, layer, graph, &node);
        if (!graph_append(graph, &node, error))
            return false;
    }
    return graph_cache_apply(&model->cache, graph, error);
}
