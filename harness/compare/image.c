#include "compare/image.h"

#include <float.h>
#include <math.h>

#include "compare/column.h"
#include "compare/planes.h"

/* In a darker float32 image, half a 16-bit level would outweigh the default tolerance. */
#define DIMMEST_MEDIAN (1.0 / 16)

bool image_is_drawable(const struct tensor *tensor)
{
    if (!tensor || !tensor_is_consistent(tensor) || tensor->dimensions < 2)
        return false;
    AUTO(element) element = tensor_element(tensor);
    struct planes planes = planes_of(tensor);
    return element_is_number(&element) && raster_fits(planes.width, planes.batch * planes.height);
}

static double brightness(const struct element *element, const struct tensor *tensor, size_t index)
{
    struct number number = element_read(element, tensor_at(tensor, index));
    return (double)(element->kind == ELEMENT_COMPLEX ? number_modulus(number) : number.real);
}

static double natural_white(const struct element *element)
{
    if (element->kind != ELEMENT_UNSIGNED || element->size > 2)
        return 1;
    return element->size == 1 ? UINT8_MAX : UINT16_MAX;
}

static bool fits_in_levels(const struct element *element, const struct tensor *tensor)
{
    size_t count = tensor_count(tensor);
    for (size_t i = 0; i < count; i++) {
        double value = brightness(element, tensor, i);
        if (!(value >= 0 && value <= 1))
            return false;
    }
    double median =
        column_magnitude(&(struct column){element, tensor->data, tensor->item_size, count}, false).median;
    return median == 0 || median >= DIMMEST_MEDIAN;
}

static bool is_floating(const struct element *element)
{
    return element->kind == ELEMENT_FLOAT || element->kind == ELEMENT_BFLOAT;
}

bool image_can_read(const struct tensor *type)
{
    struct tensor whole = *type;
    whole.data = &whole;
    whole.size = tensor_count(type) * type->item_size;
    if (!image_is_drawable(&whole) || !planes_of(type).image)
        return false;
    struct element element = tensor_element(type);
    return element.kind == ELEMENT_UNSIGNED ? element.size <= 2 : is_floating(&element) && element.size <= 4;
}

enum image_storage image_storage(const struct tensor *tensor, bool exact)
{
    if (!image_is_drawable(tensor) || !planes_of(tensor).image)
        return IMAGE_NONE;
    struct element element = tensor_element(tensor);
    if (!is_floating(&element))
        return image_can_read(tensor) ? IMAGE_WHOLE : IMAGE_NONE;
    return !exact && image_can_read(tensor) && fits_in_levels(&element, tensor) ? IMAGE_WHOLE : IMAGE_PREVIEW;
}

struct levels {
    double black, white;
};

static struct levels levels_of(const struct tensor *tensor)
{
    struct element element = tensor_element(tensor);
    struct levels found = {INFINITY, -INFINITY}, natural = {0, natural_white(&element)};
    for (size_t i = 0, count = tensor_count(tensor); i < count; i++) {
        double value = brightness(&element, tensor, i);
        if (isfinite(value))
            found = (struct levels){MIN(value, found.black), MAX(value, found.white)};
    }
    return found.black >= 0 && found.white <= natural.white ? natural : found;
}

struct raster image_draw(const struct tensor *tensor, const struct tensor *scale, bool coarse)
{
    struct element element = tensor_element(tensor);
    struct levels levels = levels_of(scale);
    struct planes planes = planes_of(tensor);
    struct raster raster = {planes.width, planes.batch * planes.height, planes.channels, .coarse = coarse};
    uint16_t *to = raster.samples = g_new(uint16_t, tensor_count(tensor));
    long level = coarse ? 257 : 1, top = RASTER_WHITE / level;
    /* Halved, so that the span of any two doubles is finite. */
    double span = fmax(levels.white / 2 - levels.black / 2, DBL_MIN);
    for (size_t pixel = 0; pixel < raster.width * raster.height; pixel++) {
        for (size_t channel = 0; channel < raster.channels; channel++) {
            double value = brightness(&element, tensor, planes_index(&planes, pixel, channel));
            double share = (value / 2 - levels.black / 2) / span;
            *to++ = (uint16_t)(share > 0 ? lrint(MIN(share, 1) * (double)top) * level : 0);
        }
    }
    return raster;
}

struct raster image_draw_difference(const struct tensor *expected, const struct tensor *actual)
{
    struct element wanted = tensor_element(expected), got = tensor_element(actual);
    struct planes planes = planes_of(expected);
    struct raster raster = {planes.width, planes.batch * planes.height, 3, .coarse = true};
    size_t pixels = raster.width * raster.height;
    /* The largest among a pixel's channels. Infinite where a NaN or an infinity is on one side only. */
    g_autofree double *gaps = g_new0(double, pixels);
    double largest = 0;
    for (size_t i = 0; i < pixels; i++) {
        for (size_t channel = 0; channel < planes.channels; channel++) {
            size_t index = planes_index(&planes, i, channel);
            gaps[i] = fmax(gaps[i], (double)number_gap(element_read(&wanted, tensor_at(expected, index)),
                                                       element_read(&got, tensor_at(actual, index))));
        }
        largest = isfinite(gaps[i]) ? fmax(gaps[i], largest) : largest;
    }
    raster.samples = g_new0(uint16_t, pixels * 3);
    for (size_t i = 0; i < pixels; i++) {
        for (size_t channel = 0; gaps[i] > 0 && channel < 3; channel++) {
            double glow = isinf(gaps[i]) ? channel != 1 : 3 * sqrt(gaps[i] / largest) - (double)channel;
            raster.samples[3 * i + channel] = (uint16_t)(CLAMP(glow, 0, 1) * RASTER_WHITE);
        }
    }
    return raster;
}

/* A picture that no longer fits the recorded shape gets one of its own, for the comparison to report. */
static struct planes adopt_shape(struct raster *raster, struct tensor *tensor)
{
    struct planes planes = planes_of(tensor);
    if (raster_convert(raster, planes.channels) && raster->height % planes.batch == 0) {
        planes.height = raster->height / planes.batch;
        planes.width = raster->width;
        tensor->shape[planes.height_axis] = (int64_t)planes.height;
        tensor->shape[planes.height_axis + 1] = (int64_t)planes.width;
        return planes;
    }
    tensor->dimensions = 3;
    tensor->shape[0] = (int64_t)raster->height;
    tensor->shape[1] = (int64_t)raster->width;
    tensor->shape[2] = (int64_t)raster->channels;
    return (struct planes){1, raster->height, raster->width, raster->channels, .channels_first = false};
}

static double rounding_of(const struct element *element, bool coarse)
{
    if (element->kind == ELEMENT_UNSIGNED)
        return coarse && element->size == 2 ? 257 : 0;
    /* Some tools cut 16 bits to 8 rather than round them. */
    double stored = coarse ? 1.0 / 255 : 0.5 / RASTER_WHITE;
    /* Rounding back to a short float can move a value as far again, but never further. */
    return element->size == 2 ? 2 * stored : stored + FLT_EPSILON;
}

double image_read(struct raster *raster, struct tensor *tensor)
{
    struct element element = tensor_element(tensor);
    struct planes planes = adopt_shape(raster, tensor);
    tensor->size = tensor_count(tensor) * tensor->item_size;
    tensor->data = g_malloc(tensor->size);
    double white = natural_white(&element);
    const uint16_t *from = raster->samples;
    for (size_t pixel = 0; pixel < raster->width * raster->height; pixel++) {
        for (size_t channel = 0; channel < raster->channels; channel++, from++) {
            /* The high byte is right whether 8 bits were widened by 257 or by 256. */
            double value = element.size == 1 ? *from >> 8 : *from * white / RASTER_WHITE;
            element_write(&element, tensor_at(tensor, planes_index(&planes, pixel, channel)), value);
        }
    }
    return rounding_of(&element, raster->coarse);
}
