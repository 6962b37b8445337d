#include "compare/stored.h"

#include <stdlib.h>
#include <string.h>

#include "compare/element.h"
#include "compare/image.h"
#include "compare/names.h"
#include "compare/npy.h"
#include "compare/planes.h"
#include "util/files.h"

/* The finest tolerances that half a 16-bit level, 7.6e-6, does not outweigh. */
#define FINEST_ATOL 1e-5
#define FINEST_RTOL 1e-4

enum { PREVIEW_SLACK = 257 };

bool golden_needs_exact(struct tolerance tolerance)
{
    if (tolerance.atol >= 0)
        return tolerance.atol < FINEST_ATOL;
    return tolerance.rtol >= 0 && tolerance.rtol < FINEST_RTOL;
}

char *stored_key(const char *name)
{
    return text_valid_utf8(name, strlen(name));
}

static bool is_unsigned(const struct tensor *tensor)
{
    struct element element = element_parse(tensor->format, tensor->item_size);
    bool found = element.kind == ELEMENT_UNSIGNED;
    element_free(&element);
    return found;
}

static bool save_picture(const char *path, const struct tensor *tensor, bool coarse, struct error *err)
{
    struct raster raster = image_draw(tensor, image_levels(tensor), coarse);
    bool ok = raster_save(path, &raster, err);
    free(raster.samples);
    return ok;
}

static void describe(json_t *entry, const struct tensor *tensor)
{
    char *type = tensor_describe(tensor);
    json_object_set_new(entry, "type", json_text(type));
    json_object_set_new(entry, "buffer_format", json_text(tensor->format));
    json_object_set_new(entry, "item_size", json_integer((json_int_t)tensor->item_size));
    json_t *shape = json_list(entry, "shape");
    for (int i = 0; i < tensor->dimensions; i++)
        json_array_append_new(shape, json_integer(tensor->shape[i]));
    free(type);
}

json_t *stored_save(const char *folder, const struct named_tensor *output, bool pictures, struct error *err)
{
    const struct tensor *tensor = &output->tensor;
    enum image_storage storage = pictures ? image_storage(tensor) : IMAGE_NONE;
    if (storage == IMAGE_WHOLE && output->exact && !is_unsigned(tensor))
        storage = IMAGE_PREVIEW;
    char *stem = name_for_text(output->name);
    char *array = g_strdup_printf("%s/%s.npy", folder, stem),
         *picture = g_strdup_printf("%s/%s.png", folder, stem);
    json_t *entry = json_pack("{ss}", "file", path_name(storage == IMAGE_WHOLE ? picture : array));
    if (storage == IMAGE_PREVIEW)
        json_object_set_new(entry, "preview", json_string(path_name(picture)));
    describe(entry, tensor);
    bool coarse = storage == IMAGE_PREVIEW || tensor->item_size == 1;
    if ((storage != IMAGE_WHOLE && !npy_save(array, tensor, err)) ||
        (storage != IMAGE_NONE && !save_picture(picture, tensor, coarse, err))) {
        json_decref(entry);
        entry = NULL;
    }
    free(picture);
    free(array);
    free(stem);
    return entry;
}

const char *stored_file(const json_t *entry, const char *key)
{
    const char *name = json_get_text(entry, key);
    return !strchr(name, '/') && (g_str_has_suffix(name, ".png") || g_str_has_suffix(name, ".npy")) ? name
                                                                                                    : NULL;
}

/* .npy cannot name every format. The entry does, as long as the file still has the type that it was given. */
static bool load_array(const char *path, const json_t *entry, struct tensor *tensor, struct error *err)
{
    if (!npy_load(path, tensor, err))
        return false;
    const char *format = json_get_text(entry, "buffer_format");
    char *recorded = npy_describe_type(format, (size_t)json_get_integer(entry, "item_size"));
    char *found = npy_describe_type(tensor->format, tensor->item_size);
    if (strcmp(recorded, found) == 0) {
        free(tensor->format);
        tensor->format = g_strdup(format);
    }
    free(recorded);
    free(found);
    return true;
}

/* The format and shape that an entry gives a picture, with the format borrowed. */
static bool read_image_type(const json_t *entry, struct tensor *type)
{
    const json_t *shape = json_object_get(entry, "shape");
    *type = (struct tensor){(char *)json_get_text(entry, "buffer_format"),
                            (size_t)json_get_integer(entry, "item_size"), .data = NULL};
    for (size_t i = 0; i < json_array_size(shape) && i < TENSOR_MAX_DIMENSIONS; i++)
        type->shape[type->dimensions++] = json_integer_value(json_array_get(shape, i));
    struct tensor whole = *type;
    whole.data = type;
    whole.size = tensor_count(type) * type->item_size;
    if (!image_is_drawable(&whole) || !planes_of(type).image)
        return false;
    struct element element = element_parse(type->format, type->item_size);
    bool floating = element.kind == ELEMENT_FLOAT || element.kind == ELEMENT_BFLOAT;
    return (floating && element.size <= 4) || (element.kind == ELEMENT_UNSIGNED && element.size <= 2);
}

static bool load_picture(const char *path, const json_t *entry, struct tensor *tensor, double *rounding,
                         struct error *err)
{
    struct tensor type;
    struct raster raster;
    if (!read_image_type(entry, &type))
        return error_set(err, "%s: the JSON beside it gives a type or shape that no image has", path);
    if (!raster_load(path, &raster, err))
        return false;
    *tensor = type;
    tensor->format = g_strdup(type.format);
    *rounding = image_read(&raster, tensor);
    free(raster.samples);
    return true;
}

bool stored_load(const char *folder, const json_t *entry, struct tensor *tensor, double *rounding,
                 struct error *err)
{
    const char *name = stored_file(entry, "file");
    *tensor = (struct tensor){0};
    *rounding = 0;
    if (!name)
        return error_set(err, "%s: an output's \"file\" must name a .png or .npy file in that folder",
                         folder);
    char *path = path_join(folder, name);
    bool ok = g_str_has_suffix(name, ".png") ? load_picture(path, entry, tensor, rounding, err)
                                             : load_array(path, entry, tensor, err);
    free(path);
    return ok;
}

static bool picture_shows(struct raster *picture, const struct tensor *tensor)
{
    if (!image_is_drawable(tensor))
        return false;
    struct raster drawn = image_draw(tensor, image_levels(tensor), true);
    bool same = picture->width == drawn.width && picture->height == drawn.height &&
                raster_convert(picture, drawn.channels);
    for (size_t i = 0; same && i < drawn.width * drawn.height * drawn.channels; i++)
        same = abs(picture->samples[i] - drawn.samples[i]) <= PREVIEW_SLACK;
    free(drawn.samples);
    return same;
}

/* Reviewers approve the picture, so it must not say one thing while the array says another. */
static enum golden_status check_preview(const char *folder, const json_t *entry,
                                        const struct tensor *expected, struct comparison *comparison,
                                        struct error *err)
{
    const char *name = stored_file(entry, "preview");
    char *path = name ? path_join(folder, name) : NULL;
    struct raster picture = {0};
    enum golden_status status = GOLDEN_MATCHES;
    if (path && path_exists(path) && !raster_load(path, &picture, err))
        status = GOLDEN_UNREADABLE;
    if (picture.samples && !picture_shows(&picture, expected)) {
        status = GOLDEN_DIFFERS;
        *comparison = (struct comparison){.distance = 1};
        snprintf(comparison->summary, sizeof comparison->summary,
                 "the golden %.100s is no longer a picture of %.100s beside it, which does match", name,
                 json_get_text(entry, "file"));
    }
    free(picture.samples);
    free(path);
    return status;
}

enum golden_status stored_check(const char *folder, const json_t *entry, const struct tensor *actual,
                                struct tolerance tolerance, struct tensor *expected,
                                struct comparison *comparison, struct error *err)
{
    double rounding = 0;
    if (!stored_load(folder, entry, expected, &rounding, err)) {
        const char *name = stored_file(entry, "file");
        char *path = path_join(folder, name ? name : "");
        bool there = path_exists(path);
        free(path);
        return there ? GOLDEN_UNREADABLE : GOLDEN_MISSING;
    }
    *comparison = compare_rounded(expected, actual, tolerance, rounding);
    enum golden_status status =
        comparison->equal ? check_preview(folder, entry, expected, comparison, err) : GOLDEN_DIFFERS;
    if (status != GOLDEN_DIFFERS)
        tensor_free(expected);
    return status;
}
