#include "compare/raster.h"

#include <png.h>

#include "protocol/limits.h"
#include "util/files.h"

#define SOFTWARE "gilroy"

static void on_error(png_structp png, png_const_charp message)
{
    error_set(png_get_error_ptr(png), "%s", message);
    png_longjmp(png, 1);
}

/* Warnings are about ancillary chunks, which are ignored anyway. */
static void on_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

void raster_free(struct raster *raster)
{
    g_clear_pointer(&raster->samples, g_free);
}

bool raster_fits(size_t width, size_t height)
{
    return width && height && width <= MAX_PICTURE_SIDE && height <= MAX_PICTURE_SIDE &&
           width * height <= MAX_PICTURE_PIXELS;
}

/* What libpng's longjmp would leak belongs to the callers of encode and decode. */
static bool encode(png_structp png, png_infop info, const struct raster *raster, unsigned char *row,
                   FILE *out)
{
    static const int colours[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                  PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_init_io(png, out);
    png_set_IHDR(png, info, (png_uint_32)raster->width, (png_uint_32)raster->height, raster->coarse ? 8 : 16,
                 colours[raster->channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_text(png, info, &(png_text){PNG_TEXT_COMPRESSION_NONE, "Software", .text = SOFTWARE}, 1);
    png_write_info(png, info);
    size_t length = raster->width * raster->channels;
    for (size_t y = 0; y < raster->height; y++) {
        unsigned char *to = row;
        for (size_t i = y * length; i < (y + 1) * length; i++) {
            *to++ = (unsigned char)(raster->samples[i] >> 8);
            if (!raster->coarse)
                *to++ = (unsigned char)raster->samples[i];
        }
        png_write_row(png, row);
    }
    png_write_end(png, NULL);
    return true;
}

bool raster_save(const char *path, const struct raster *raster, struct error *err)
{
    struct error cause = {"out of memory"};
    g_autofree unsigned char *row = g_malloc_n(raster->width * raster->channels, 2);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &cause, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    bool ok = out && info && encode(png, info, raster, row, out);
    png_destroy_write_struct(&png, &info);
    if (out && fclose(out) != 0)
        ok = false;
    return ok ? file_write(path, bytes, size, err)
              : error_set(err, "cannot write %s: %s", path, cause.message);
}

/* Another tool may have widened 8 bits to 16, which brings no precision back. */
static bool was_widened(png_structp png, png_infop info, const struct raster *raster)
{
    png_textp texts = NULL;
    for (int i = png_get_text(png, info, &texts, NULL) - 1; i >= 0; i--)
        if (text_equals(texts[i].text, SOFTWARE))
            return false;
    for (size_t i = 0; i < raster->width * raster->height * raster->channels; i++)
        if (raster->samples[i] % 257)
            return false;
    return true;
}

static bool decode(png_structp png, png_infop info, FILE *in, struct raster *raster)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_init_io(png, in);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    raster->width = png_get_image_width(png, info);
    raster->height = png_get_image_height(png, info);
    if (!raster_fits(raster->width, raster->height))
        return error_set(png_get_error_ptr(png),
                         "the image is %zu×%zu; the limit is %d pixels, and %d a side", raster->width,
                         raster->height, MAX_PICTURE_PIXELS, MAX_PICTURE_SIDE);
    raster->coarse = png_get_bit_depth(png, info) < 16;
    png_set_expand_16(png);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    raster->channels = png_get_channels(png, info);
    size_t length = raster->width * raster->channels;
    raster->samples = g_new0(uint16_t, length * raster->height);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < raster->height; y++)
            png_read_row(png, (png_bytep)(raster->samples + y * length), NULL);
    png_read_end(png, NULL);
    raster->coarse = raster->coarse || was_widened(png, info, raster);
    return true;
}

bool raster_load(const char *path, struct raster *raster, struct error *err)
{
    struct error cause = {"out of memory"};
    size_t size = 0;
    *raster = (struct raster){0};
    g_autofree char *bytes = file_read(path, MAX_PNG_BYTES, &size, err);
    FILE *in = bytes ? fmemopen(bytes, size, "r") : NULL;
    if (!in)
        return bytes && error_errno(err, "%s", path);
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &cause, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    bool ok = (info && decode(png, info, in, raster)) ||
              error_set(err, "%s: %s%s", path, feof(in) ? "the file is cut short" : cause.message,
                        file_kind_hint(bytes, size));
    png_destroy_read_struct(&png, &info, NULL);
    fclose(in);
    return ok;
}

bool raster_convert(struct raster *raster, size_t channels)
{
    size_t pixels = raster->width * raster->height, had = raster->channels;
    if (had == channels)
        return true;
    g_autofree uint16_t *samples = g_new(uint16_t, pixels * channels);
    for (size_t i = 0; i < pixels; i++) {
        const uint16_t *from = raster->samples + i * had;
        uint16_t *to = samples + i * channels, alpha = had % 2 ? RASTER_WHITE : from[had - 1];
        bool coloured = had >= 3 && (from[0] != from[1] || from[0] != from[2]);
        if ((coloured && channels < 3) || (alpha != RASTER_WHITE && channels % 2))
            return false;
        for (size_t channel = 0; channel < (channels < 3 ? 1U : 3U); channel++)
            to[channel] = from[had < 3 ? 0 : channel];
        if (channels % 2 == 0)
            to[channels - 1] = alpha;
    }
    g_free(raster->samples);
    raster->samples = g_steal_pointer(&samples);
    raster->channels = channels;
    return true;
}
