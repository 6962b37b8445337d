/* A straight-line graph of operators: traced for one set of input shapes, then run many times. */
#ifndef REFERENCE_GRAPH_H
#define REFERENCE_GRAPH_H

#include "ops/op.h"

enum { GRAPH_INPUTS = 2, GRAPH_MAX_NODES = 20, NO_VALUE = -1 };

/* Values are numbered: the graph's inputs, then each node's result. The last is the output. */
struct node {
    const char *name;
    struct call call;
    int input, other;             /* values; `other` is NO_VALUE where there is a weight, or nothing */
    struct tensor *weight, *bias; /* borrowed, or NULL */
};

struct graph {
    int count;
    struct node nodes[GRAPH_MAX_NODES];
    struct shape shapes[GRAPH_INPUTS + GRAPH_MAX_NODES]; /* of each value */
};

void graph_start(struct graph *graph, const struct shape inputs[GRAPH_INPUTS]);
bool graph_append(struct graph *graph, const struct node *node, struct error *error);
bool graph_plan(const struct graph *graph, const struct node *node, struct plan *plan, struct error *error);

/* Returns a new reference to the future output. */
struct tensor *graph_run(const struct graph *graph, struct tensor *first, struct tensor *second,
                         struct error *error);

#endif
