/* A network described by a table of layers, with weights drawn from a seed. */
#ifndef REFERENCE_MODEL_H
#define REFERENCE_MODEL_H

#include "graph/cache.h"

enum layer_kind {
    LAYER_CONV, /* 3 by 3 */
    LAYER_GROUP_NORM,
    LAYER_SILU,
    LAYER_ADD,
    LAYER_CONCAT,
    LAYER_NEAREST, /* resamples `input` to the size of `other` */
    LAYER_BILINEAR,
    LAYER_CLAMP, /* to the range from 0 to 1 */
    LAYER_OUTPUT,
};

struct layer {
    const char *name;
    enum layer_kind kind;
    const char *input, *other; /* names of inputs or earlier layers; a NULL `input` is the layer before */
    int in, out, stride;       /* `in` and `out` count channels */
    float gain;                /* of a convolution, for noise */
    float pass;                /* and for a constant image */
    float bias;
};

struct architecture {
    const char *inputs[GRAPH_INPUTS];
    struct layer layers[GRAPH_MAX_NODES]; /* up to the first without a name */
};

struct model {
    const struct architecture *architecture;
    enum device device;
    struct tensor *weights[GRAPH_MAX_NODES], *biases[GRAPH_MAX_NODES];
    struct graph_cache cache;
};

/* Waits for the weights. Call model_clear even after a failure. */
bool model_init(struct model *model, const struct architecture *architecture, uint64_t seed,
                enum device device, struct error *error);
void model_clear(struct model *model);

/* Fills in the graph to run for these shapes. It borrows the model's weights. */
bool model_graph(struct model *model, const struct shape inputs[GRAPH_INPUTS], struct graph *graph,
                 struct error *error);

#endif
