#include "graph/pipeline.h"

#include <stdlib.h>

/* The latent has one size for every image, so the decoder's scales change with the resolution. */
enum { LATENT_SIZE = 32, LATENT_CHANNELS = 4, MAX_STEPS = 1000 };

/* The weights are untrained. The gains let the edges outweigh the noise, so that they stay visible. */
static const struct architecture architectures[STAGE_COUNT] = {
    [STAGE_UNET].inputs = {"latent", "hint"},
    [STAGE_UNET].layers =
        {
            {"unet.control", LAYER_CONV, "hint", .in = 1, .out = 8, .stride = 1, .gain = 4.0F},
            {"unet.stem", LAYER_CONV, "latent", .in = LATENT_CHANNELS, .out = 8, .stride = 1, .gain = 0.3F},
            {"unet.steer", LAYER_ADD, .other = "unet.control"},
            {"unet.stem_norm", LAYER_GROUP_NORM, .out = 8},
            {"unet.skip", .kind = LAYER_SILU},
            {"unet.down", LAYER_CONV, .in = 8, .out = 16, .stride = 2, .gain = 1.0F},
            {"unet.down_norm", LAYER_GROUP_NORM, .out = 16},
            {"unet.down_silu", .kind = LAYER_SILU},
            {"unet.middle", LAYER_CONV, .in = 16, .out = 16, .stride = 1, .gain = 0.5F},
            {"unet.upsample", LAYER_NEAREST, .other = "unet.skip"},
            {"unet.join", LAYER_CONCAT, .other = "unet.skip"},
            {"unet.merge", LAYER_CONV, .in = 24, .out = 8, .stride = 1, .gain = 1.0F},
            {"unet.merge_norm", LAYER_GROUP_NORM, .out = 8},
            {"unet.merge_silu", .kind = LAYER_SILU},
            {"unet.head", LAYER_CONV, .in = 8, .out = LATENT_CHANNELS, .stride = 1, .gain = 1.0F},
        },
    [STAGE_DECODER].inputs = {"latent", "edges"},
    [STAGE_DECODER].layers =
        {
            {"decoder.upsample", LAYER_BILINEAR, "latent", .other = "edges"},
            {"decoder.colour", LAYER_CONV, .in = LATENT_CHANNELS, .out = 3, .stride = 1, .gain = 0.25F,
             .bias = 0.3F},
            {"decoder.ink", LAYER_CONV, "edges", .in = 1, .out = 3, .stride = 1, .gain = 0.05F, .pass = 0.8F},
            {"decoder.blend", LAYER_ADD, "decoder.colour", .other = "decoder.ink"},
            {"decoder.clamp", .kind = LAYER_CLAMP},
            {"decoder.output", .kind = LAYER_OUTPUT},
        },
};

struct pipeline *pipeline_new(uint64_t seed, enum device device, struct error *error)
{
    struct pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline) {
        error_no_memory(error, sizeof *pipeline);
        return NULL;
    }
    for (int i = 0; i < STAGE_COUNT; i++)
        if (!model_init(&pipeline->models[i], &architectures[i], seed * STAGE_COUNT + (uint64_t)i, device,
                        error)) {
            pipeline_free(pipeline);
            return NULL;
        }
    return pipeline;
}

void pipeline_free(struct pipeline *pipeline)
{
    for (int i = 0; pipeline && i < STAGE_COUNT; i++)
        model_clear(&pipeline->models[i]);
    free(pipeline);
}

bool pipeline_graphs(struct pipeline *pipeline, const struct shape *edges, struct graph graphs[STAGE_COUNT],
                     struct error *error)
{
    if (edges->rank != AXES || edges->size[AXIS_C] != 1)
        return error_set(error, ERROR_VALUE,
                         "the edge map has shape %s, but should have (batch, 1, height, width)",
                         shape_text(edges).text);
    struct shape latent;
    if (!shape_make(&latent, AXES,
                    (int64_t[]){edges->size[AXIS_N], LATENT_CHANNELS, LATENT_SIZE, LATENT_SIZE}, error))
        return false;
    struct shape hint = latent;
    hint.size[AXIS_C] = 1;
    return model_graph(&pipeline->models[STAGE_UNET], (struct shape[]){latent, hint}, &graphs[STAGE_UNET],
                       error) &&
           model_graph(&pipeline->models[STAGE_DECODER], (struct shape[]){latent, *edges},
                       &graphs[STAGE_DECODER], error);
}

/* An Euler step: the U-Net predicts the clean latent, and the latent moves part of the way there. */
static struct tensor *denoise(const struct graph *unet, struct tensor *latent, struct tensor *hint,
                              int steps_left, struct error *error)
{
    struct tensor *clean = graph_run(unet, latent, hint, error);
    struct tensor *noise = clean ? op_apply(call_add(-1.0), latent, clean, NULL, error) : NULL;
    struct tensor *next = noise ? op_apply(call_add(-1.0 / steps_left), latent, noise, NULL, error) : NULL;
    tensor_release(noise);
    tensor_release(clean);
    return next;
}

struct tensor *pipeline_run(struct pipeline *pipeline, struct tensor *edges, int steps, uint64_t noise_seed,
                            struct error *error)
{
    struct graph graphs[STAGE_COUNT];
    if (steps < 1 || steps > MAX_STEPS) {
        error_set(error, ERROR_VALUE, "steps is %d; it must be from 1 to %d", steps, MAX_STEPS);
        return NULL;
    }
    if (!pipeline_graphs(pipeline, &edges->shape, graphs, error))
        return NULL;

    struct call shrink = call_upsample(&edges->shape, (struct pair){LATENT_SIZE, LATENT_SIZE}, true, false);
    struct call noise = call_uniform(&graphs[STAGE_UNET].shapes[0], ~noise_seed, -1.7F, 1.7F, edges->device);
    struct tensor *hint = op_apply(shrink, edges, NULL, NULL, error);
    struct tensor *latent = hint ? op_apply(noise, NULL, NULL, NULL, error) : NULL;
    for (; latent && steps > 0; steps--) {
        struct tensor *next = denoise(&graphs[STAGE_UNET], latent, hint, steps, error);
        tensor_release(latent);
        latent = next;
    }
    struct tensor *image = latent ? graph_run(&graphs[STAGE_DECODER], latent, edges, error) : NULL;
    tensor_release(latent);
    tensor_release(hint);
    return image;
}
