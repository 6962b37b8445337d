#include "compare/stored.h"

#include <math.h>

#include "compare/case.h"
#include "compare/npy.h"
#include "compare/outline.h"
#include "util/files.h"

enum { PREVIEW_SLACK = 257 };

static const struct member stored_output_members[] = {
    MEMBER(stored_output, name, UNSTORED),        MEMBER(stored_output, file, ALWAYS),
    MEMBER(stored_output, preview, OPTIONAL),     MEMBER(stored_output, type, ALWAYS),
    MEMBER(stored_output, buffer_format, ALWAYS), MEMBER(stored_output, item_size, ALWAYS),
    MEMBER(stored_output, shape, ALWAYS),         MEMBER(stored_output, exact, OPTIONAL),
};
DEFINE_SHAPE(stored_output);

struct stored_output *stored_save(const char *folder, const char *name, const struct tensor *tensor,
                                  enum image_storage storage, struct error *err)
{
    g_autofree char *stem = case_file_name(name), *type = outline_is(tensor)
                                                              ? g_strdup("the names of its leaves")
                                                              : tensor_describe(tensor);
    g_autofree char *array = g_strdup_printf("%s/%s.npy", folder, stem);
    g_autofree char *picture = g_strdup_printf("%s/%s.png", folder, stem);
    if (storage != IMAGE_WHOLE && !npy_save(array, tensor, err))
        return NULL;
    if (storage != IMAGE_NONE) {
        bool coarse = storage == IMAGE_PREVIEW || tensor->item_size == 1;
        AUTO(raster) raster = image_draw(tensor, tensor, coarse);
        if (!raster_save(picture, &raster, err))
            return NULL;
    }
    return NEW(stored_output, name, .file = path_name(storage == IMAGE_WHOLE ? picture : array),
               .preview = storage == IMAGE_PREVIEW ? path_name(picture) : NULL, .type = type,
               .buffer_format = tensor->format, .item_size = (int64_t)tensor->item_size,
               .shape = {(int64_t *)tensor->shape, (size_t)tensor->dimensions});
}

bool stored_is_own_file(const char *name)
{
    return name && !strchr(name, '/') && (g_str_has_suffix(name, ".png") || g_str_has_suffix(name, ".npy"));
}

/* .npy cannot name every format. The manifest does, as long as the file still has the type that it was given.
 */
static bool load_array(const char *path, const struct stored_output *stored, struct tensor *tensor,
                       struct error *err)
{
    if (!npy_load(path, tensor, err))
        return false;
    g_autofree char *recorded = npy_describe_type(stored->buffer_format, (size_t)stored->item_size);
    g_autofree char *found = npy_describe_type(tensor->format, tensor->item_size);
    if (text_equals(recorded, found)) {
        g_free(tensor->format);
        tensor->format = g_strdup(stored->buffer_format);
    }
    return true;
}

bool stored_load(const char *folder, const struct stored_output *stored, struct tensor *tensor,
                 double *rounding, struct error *err)
{
    *tensor = (struct tensor){0};
    *rounding = 0;
    if (!stored_is_own_file(stored->file))
        return error_set(err, "%s: an output's \"file\" must name a .png or .npy file in that folder",
                         folder);
    g_autofree char *path = path_join(folder, stored->file);
    if (g_str_has_suffix(path, ".npy"))
        return load_array(path, stored, tensor, err);
    *tensor = (struct tensor){g_strdup(stored->buffer_format), .item_size = (size_t)stored->item_size};
    for (size_t i = 0; i < MIN(stored->shape.count, MAX_DIMENSIONS); i++)
        tensor->shape[tensor->dimensions++] = stored->shape.items[i];
    if (!image_can_read(tensor))
        return error_set(err, "%s: the JSON beside it gives a type or shape that no image has", path);
    AUTO(raster) raster = {0};
    if (!raster_load(path, &raster, err))
        return false;
    *rounding = image_read(&raster, tensor);
    return true;
}

static bool picture_shows(struct raster *picture, const struct tensor *tensor)
{
    if (!image_is_drawable(tensor))
        return false;
    AUTO(raster) drawn = image_draw(tensor, tensor, true);
    bool same = picture->width == drawn.width && picture->height == drawn.height &&
                raster_convert(picture, drawn.channels);
    for (size_t i = 0; same && i < drawn.width * drawn.height * drawn.channels; i++)
        same = abs(picture->samples[i] - drawn.samples[i]) <= PREVIEW_SLACK;
    return same;
}

/* Reviewers approve the picture, so it must not say one thing while the array says another. */
static enum golden_status check_preview(const char *folder, const struct stored_output *stored,
                                        struct stored_check *check)
{
    g_autofree char *path = stored_is_own_file(stored->preview) ? path_join(folder, stored->preview) : NULL;
    AUTO(raster) picture = {0};
    if (!path || !path_exists(path))
        return GOLDEN_MATCHES;
    if (!raster_load(path, &picture, &check->cause))
        return GOLDEN_UNREADABLE;
    if (picture_shows(&picture, &check->expected))
        return GOLDEN_MATCHES;
    check->comparison = (struct comparison){.distance = 1, .nearness = NEARNESS_OF(INFINITY)};
    snprintf(check->comparison.summary, sizeof check->comparison.summary,
             "the golden %.100s is no longer a picture of %.100s beside it, which does match",
             stored->preview, stored->file);
    return GOLDEN_DIFFERS;
}

struct stored_check stored_check(const char *folder, const struct stored_output *stored,
                                 const struct tensor *actual, struct tolerance tolerance)
{
    struct stored_check check = {0};
    if (stored_load(folder, stored, &check.expected, &check.rounding, &check.cause)) {
        check.comparison = compare_rounded(&check.expected, actual, tolerance, check.rounding);
        check.status = check.comparison.equal ? check_preview(folder, stored, &check) : GOLDEN_DIFFERS;
    } else {
        g_autofree char *path = path_join(folder, stored->file);
        check.status =
            !stored_is_own_file(stored->file) || path_exists(path) ? GOLDEN_UNREADABLE : GOLDEN_MISSING;
    }
    if (check.status != GOLDEN_DIFFERS)
        tensor_free(&check.expected);
    return check;
}
