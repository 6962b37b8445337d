/* An edge map steers a small U-Net through denoising steps, and a decoder makes an RGB image.
 * Any number of threads may run one pipeline. */
#ifndef REFERENCE_PIPELINE_H
#define REFERENCE_PIPELINE_H

#include "graph/model.h"

enum stage { STAGE_UNET, STAGE_DECODER, STAGE_COUNT };

struct pipeline {
    struct model models[STAGE_COUNT];
};

/* The caller owns the result until pipeline_free, which accepts NULL. */
struct pipeline *pipeline_new(uint64_t seed, enum device device, struct error *error);
void pipeline_free(struct pipeline *pipeline);

/* Fills in the graphs that run for an edge map of this shape: (batch, 1, height, width). */
bool pipeline_graphs(struct pipeline *pipeline, const struct shape *edges, struct graph graphs[STAGE_COUNT],
                     struct error *error);

/* Returns a new reference to the future image: (batch, 3, height, width), from 0 to 1. */
struct tensor *pipeline_run(struct pipeline *pipeline, struct tensor *edges, int steps, uint64_t noise_seed,
                            struct error *error);

#endif
