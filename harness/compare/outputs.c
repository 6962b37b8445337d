#include "compare/outputs.h"

#include "compare/manifest.h"
#include "util/files.h"

/* The finest tolerances that half a 16-bit level, 7.6e-6, does not outweigh. */
#define FINEST_ATOL 1e-5
#define FINEST_RTOL 1e-4
#define FINEST_PSNR 80

void case_outputs_free(struct case_outputs *outputs)
{
    list_foreach (output, outputs->tensors) {
        g_free(output->name);
        tensor_free(&output->tensor);
        g_free(output);
    }
    g_free(outputs->tensors.items);
    g_clear_pointer(&outputs->by_name, g_hash_table_unref);
    g_free(outputs->params);
    objects_free(&outputs->operators);
    *outputs = (struct case_outputs){0};
}

const struct tensor *case_outputs_find(const struct case_outputs *outputs, const char *name)
{
    return outputs->by_name ? g_hash_table_lookup(outputs->by_name, name) : NULL;
}

void case_outputs_add(struct case_outputs *outputs, const char *name, struct tensor tensor,
                      struct tolerance tolerance)
{
    bool exact = tolerance.atol >= 0 ? tolerance.atol < FINEST_ATOL
                                     : tolerance.rtol >= 0 && tolerance.rtol < FINEST_RTOL;
    /* Probabilities may look like a picture, and their order may lie in the smallest of them. */
    exact |= tolerance.cosine > 0 || tolerance.top_k > 0 || tolerance.psnr > FINEST_PSNR;
    struct named_tensor *added = list_add(&outputs->tensors, g_new(struct named_tensor, 1));
    *added = (struct named_tensor){g_strdup(name), tensor, exact};
    if (!outputs->by_name)
        outputs->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    if (!g_hash_table_contains(outputs->by_name, name))
        g_hash_table_insert(outputs->by_name, added->name, &added->tensor);
}

bool case_outputs_save(const char *folder, const struct case_outputs *outputs, struct error *err)
{
    AUTO(manifest) manifest = {0};
    if (!folder_make(folder, err))
        return false;
    list_foreach (output, outputs->tensors) {
        struct stored_output *stored = stored_save(folder, output->name, &output->tensor, IMAGE_NONE, err);
        if (!stored)
            return false;
        list_add(&manifest.outputs, stored)->exact = output->exact;
    }
    return manifest_write_outputs(folder, &(struct manifest){manifest.outputs, outputs->operators},
                                  outputs->params, err);
}

bool case_outputs_load(const char *folder, struct case_outputs *outputs, struct error *err)
{
    AUTO(manifest) manifest = {0};
    *outputs = (struct case_outputs){0};
    bool ok = manifest_read_outputs(folder, &manifest, &outputs->params, err);
    for (size_t i = 0; ok && i < manifest.outputs.count; i++) {
        const struct stored_output *stored = manifest.outputs.items[i];
        struct tensor tensor;
        ok = stored_load(folder, stored, &tensor, &(double){0}, err);
        case_outputs_add(outputs, stored->name, tensor, stored->exact ? TOLERANCE_EXACT : TOLERANCE_DEFAULT);
    }
    list_foreach (each, manifest.operators)
        list_add(&outputs->operators, object_copy(each));
    if (!ok)
        case_outputs_free(outputs);
    return ok;
}

/* Takes the raster. */
static bool save_picture(const char *folder, const char *name, struct raster raster, struct error *err)
{
    g_autofree char *path = path_join(folder, name);
    bool ok = folder_make(folder, err) && raster_save(path, &raster, err);
    raster_free(&raster);
    return ok;
}

bool pictures_save(const char *folder, const struct tensor *expected, const struct tensor *actual,
                   struct pictures *drawn, struct error *err)
{
    drawn->expected = image_is_drawable(expected) ? "expected.png" : NULL;
    drawn->actual = image_is_drawable(actual) ? "actual.png" : NULL;
    bool both = drawn->expected && drawn->actual;
    drawn->difference = both && tensor_same_shape(expected, actual) ? "difference.png" : NULL;
    /* Both at the expected levels, so that one wild actual value does not black the pictures out. */
    const struct tensor *scale = both && expected->item_size == actual->item_size ? expected : actual;
    return (!drawn->expected ||
            save_picture(folder, drawn->expected, image_draw(expected, expected, true), err)) &&
           (!drawn->actual || save_picture(folder, drawn->actual, image_draw(actual, scale, true), err)) &&
           (!drawn->difference ||
            save_picture(folder, drawn->difference, image_draw_difference(expected, actual), err));
}
