/* pictures.c: draws a mismatch for people: both sides at the same levels, and where they differ. */
#include <math.h>
#include <stdlib.h>

#include "compare/element.h"
#include "compare/golden.h"
#include "compare/image.h"
#include "compare/planes.h"
#include "util/files.h"

/* The largest gap among a pixel's channels. Infinite where a NaN or an infinity is on one side only. */
static double pixel_gap(const struct tensor *const sides[2], const struct element types[2],
                        const struct planes *planes, size_t pixel)
{
    double largest = 0;
    for (size_t channel = 0; channel < planes->channels; channel++) {
        size_t index = planes_index(planes, pixel / planes->width, pixel % planes->width, channel);
        struct number one = element_read(&types[0], (const char *)sides[0]->data + index * types[0].size);
        struct number other = element_read(&types[1], (const char *)sides[1]->data + index * types[1].size);
        largest = fmax(largest, (double)number_gap(one, other));
    }
    return largest;
}

/* Black where they agree, through red and yellow to white at the largest gap, and magenta for one with no
 * size. */
static struct raster draw_difference(const struct tensor *const sides[2])
{
    const struct element types[2] = {element_parse(sides[0]->format, sides[0]->item_size),
                                     element_parse(sides[1]->format, sides[1]->item_size)};
    struct planes planes = planes_of(sides[0]);
    struct raster raster = {planes.width, planes.batch * planes.height, 3, .coarse = true};
    size_t pixels = raster.width * raster.height;
    double largest = 0;
    for (size_t i = 0; i < pixels; i++) {
        double gap = pixel_gap(sides, types, &planes, i);
        largest = isfinite(gap) && gap > largest ? gap : largest;
    }
    raster.samples = xcalloc(pixels * 3, sizeof *raster.samples);
    for (size_t i = 0; i < pixels; i++) {
        double gap = pixel_gap(sides, types, &planes, i);
        for (size_t channel = 0; gap > 0 && channel < 3; channel++) {
            double glow = isinf(gap) ? channel != 1 : 3 * sqrt(gap / largest) - (double)channel;
            raster.samples[3 * i + channel] = (uint16_t)(fmin(fmax(glow, 0), 1) * RASTER_WHITE);
        }
    }
    return raster;
}

/* Takes the raster's samples. */
static bool add_picture(json_t *names, const char *folder, const char *role, struct raster raster,
                        struct error *err)
{
    char *name = g_strdup_printf("%s.png", role), *path = path_join(folder, name);
    bool ok = folder_make(folder, err) && raster_save(path, &raster, err);
    json_object_set_new(names, role, json_string(name));
    free(raster.samples);
    free(path);
    free(name);
    return ok;
}

json_t *pictures_save(const char *folder, const struct tensor *expected, const struct tensor *actual,
                      struct error *err)
{
    static const char *const roles[] = {"expected", "actual"};
    const struct tensor *const sides[2] = {image_is_drawable(expected) ? expected : NULL,
                                           image_is_drawable(actual) ? actual : NULL};
    json_t *names = json_object();
    if (!sides[0] && !sides[1])
        return names;
    /* By the expected values, so that one wild actual value does not black both pictures out. */
    struct levels levels = image_levels(sides[0] ? expected : actual);
    bool ok = true, alike = sides[0] && sides[1] && expected->item_size == actual->item_size;
    for (size_t i = 0; ok && i < 2; i++)
        if (sides[i])
            ok = add_picture(names, folder, roles[i],
                             image_draw(sides[i], i && !alike ? image_levels(actual) : levels, true), err);
    if (ok && sides[0] && sides[1] && tensor_same_shape(expected, actual))
        ok = add_picture(names, folder, "difference", draw_difference(sides), err);
    if (ok)
        return names;
    json_decref(names);
    return NULL;
}
