#include "graph/graph.h"

#include <assert.h>
#include <string.h>

/* What a trace sets aside for a convolution, until compiling finds out what its kernel needs. */
#define UNTUNED_WORKSPACE_BYTES (INT64_C(1) << 30)

void graph_start(struct graph *graph, const struct shape inputs[GRAPH_INPUTS])
{
    graph->count = 0;
    memcpy(graph->shapes, inputs, GRAPH_INPUTS * sizeof *inputs);
}

bool graph_plan(const struct graph *graph, const struct node *node, struct plan *plan, struct error *error)
{
    const struct shape *in[MAX_INPUTS] = {&graph->shapes[node->input]};
    if (node->other != NO_VALUE)
        in[OTHER] = &graph->shapes[node->other];
    if (node->weight)
        in[WEIGHT] = &node->weight->shape;
    if (node->bias)
        in[BIAS] = &node->bias->shape;
    return op_plan(&node->call, in, plan, error);
}

bool graph_append(struct graph *graph, const struct node *node, struct error *error)
{
    assert(graph->count < GRAPH_MAX_NODES);
    struct plan plan;
    if (!graph_plan(graph, node, &plan, error))
        return false;
    graph->shapes[GRAPH_INPUTS + graph->count] = plan.shape;
    struct node *added = &graph->nodes[graph->count++];
    *added = *node;
    if (node->call.op == &conv_op)
        attrs_edit(&added->call.attrs, "workspace_bytes")->integer = UNTUNED_WORKSPACE_BYTES;
    return true;
}

struct tensor *graph_run(const struct graph *graph, struct tensor *first, struct tensor *second,
                         struct error *error)
{
    struct tensor *values[GRAPH_INPUTS + GRAPH_MAX_NODES] = {first, second};
    struct tensor **results = values + GRAPH_INPUTS;
    for (int i = 0; i < graph->count; i++) {
        const struct node *node = &graph->nodes[i];
        struct tensor *other = node->other == NO_VALUE ? node->weight : values[node->other];
        results[i] = op_apply(node->call, values[node->input], other, node->bias, error);
        if (!results[i])
            break;
    }
    for (int i = 0; i < graph->count - 1; i++)
        tensor_release(results[i]);
    return results[graph->count - 1];
}
