#include "compare/raster.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "compare/element.h"
#include "util/files.h"

#define MAX_PNG_BYTES ((size_t)1 << 30)
#define SOFTWARE "gilroy"

/* Lives in the caller of the function that calls setjmp, so that it is sound after libpng's longjmp. */
struct codec {
    png_structp png;
    png_infop info;
    struct error cause;
    unsigned char *row;
    const char *input;
    size_t input_left;
};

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
    return width && height && width <= RASTER_MAX_SIDE && height <= RASTER_MAX_SIDE &&
           width * height <= RASTER_MAX_PIXELS;
}

static void write_rows(struct codec *codec, const struct raster *raster)
{
    size_t length = raster->width * raster->channels;
    codec->row = xcalloc(length, 2);
    for (size_t y = 0; y < raster->height; y++) {
        unsigned char *to = codec->row;
        for (size_t i = y * length; i < (y + 1) * length; i++) {
            *to++ = (unsigned char)(raster->samples[i] >> 8);
            if (!raster->coarse)
                *to++ = (unsigned char)raster->samples[i];
        }
        png_write_row(codec->png, codec->row);
    }
}

static bool encode(struct codec *codec, const struct raster *raster, FILE *out)
{
    static const int colours[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                  PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(codec->png)))
        return false;
    png_init_io(codec->png, out);
    png_set_IHDR(codec->png, codec->info, (png_uint_32)raster->width, (png_uint_32)raster->height,
                 raster->coarse ? 8 : 16, colours[raster->channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_text maker = {.compression = PNG_TEXT_COMPRESSION_NONE, .key = "Software", .text = SOFTWARE};
    png_set_text(codec->png, codec->info, &maker, 1);
    png_write_info(codec->png, codec->info);
    write_rows(codec, raster);
    png_write_end(codec->png, NULL);
    return true;
}

bool raster_save(const char *path, const struct raster *raster, struct error *err)
{
    struct codec codec = {.cause = {"out of memory"}};
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    codec.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &codec.cause, on_error, on_warning);
    codec.info = png_create_info_struct(codec.png);
    bool ok = out && codec.info && encode(&codec, raster, out);
    png_destroy_write_struct(&codec.png, &codec.info);
    if (out && fclose(out) != 0)
        ok = false;
    ok = ok ? file_write(path, bytes, size, err)
            : error_set(err, "cannot write %s: %s", path, codec.cause.message);
    free(codec.row);
    free(bytes);
    return ok;
}

static void read_input(png_structp png, png_bytep to, size_t size)
{
    struct codec *codec = png_get_io_ptr(png);
    if (size > codec->input_left)
        png_error(png, "the file is cut short");
    memcpy(to, codec->input, size);
    codec->input += size;
    codec->input_left -= size;
}

/* Another tool may have widened 8 bits to 16, which brings no precision back. */
static bool was_widened(const struct codec *codec, const struct raster *raster)
{
    png_textp texts = NULL;
    for (int i = png_get_text(codec->png, codec->info, &texts, NULL) - 1; i >= 0; i--)
        if (texts[i].text && strcmp(texts[i].text, SOFTWARE) == 0)
            return false;
    for (size_t i = 0; i < raster->width * raster->height * raster->channels; i++)
        if (raster->samples[i] % 257)
            return false;
    return true;
}

static void read_rows(const struct codec *codec, struct raster *raster)
{
    png_structp png = codec->png;
    raster->coarse = png_get_bit_depth(png, codec->info) < 16;
    png_set_expand_16(png);
    if (!HOST_IS_BIG_ENDIAN)
        png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, codec->info);
    raster->channels = png_get_channels(png, codec->info);
    size_t length = raster->width * raster->channels;
    raster->samples = xcalloc(length * raster->height, sizeof *raster->samples);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < raster->height; y++)
            png_read_row(png, (png_bytep)(raster->samples + y * length), NULL);
    png_read_end(png, NULL);
    raster->coarse = raster->coarse || was_widened(codec, raster);
}

static bool decode(struct codec *codec, struct raster *raster)
{
    if (setjmp(png_jmpbuf(codec->png)))
        return false;
    png_set_read_fn(codec->png, codec, read_input);
    png_set_user_limits(codec->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(codec->png, codec->info);
    raster->width = png_get_image_width(codec->png, codec->info);
    raster->height = png_get_image_height(codec->png, codec->info);
    if (!raster_fits(raster->width, raster->height))
        return error_set(&codec->cause, "the image is %zu×%zu; the limit is %d pixels, and %d a side",
                         raster->width, raster->height, RASTER_MAX_PIXELS, RASTER_MAX_SIDE);
    read_rows(codec, raster);
    return true;
}

bool raster_load(const char *path, struct raster *raster, struct error *err)
{
    struct codec codec = {.cause = {"out of memory"}};
    size_t size = 0;
    *raster = (struct raster){0};
    char *bytes = file_read(path, MAX_PNG_BYTES, &size, err);
    if (!bytes)
        return false;
    codec.input = bytes;
    codec.input_left = size;
    codec.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &codec.cause, on_error, on_warning);
    codec.info = png_create_info_struct(codec.png);
    bool ok = codec.info && decode(&codec, raster);
    png_destroy_read_struct(&codec.png, &codec.info, NULL);
    if (!ok) {
        error_set(err, "%s: %s%s", path, codec.cause.message, file_kind_hint(bytes, size));
        free(raster->samples);
        *raster = (struct raster){0};
    }
    free(bytes);
    return ok;
}

bool raster_convert(struct raster *raster, size_t channels)
{
    size_t pixels = raster->width * raster->height, had = raster->channels;
    if (had == channels)
        return true;
    uint16_t *samples = xcalloc(pixels * channels, sizeof *samples);
    for (size_t i = 0; i < pixels; i++) {
        const uint16_t *from = raster->samples + i * had;
        uint16_t *to = samples + i * channels, alpha = had % 2 ? RASTER_WHITE : from[had - 1];
        bool coloured = had >= 3 && (from[0] != from[1] || from[0] != from[2]);
        if ((coloured && channels < 3) || (alpha != RASTER_WHITE && channels % 2)) {
            free(samples);
            return false;
        }
        for (size_t channel = 0; channel < (channels < 3 ? 1U : 3U); channel++)
            to[channel] = from[had < 3 ? 0 : channel];
        if (channels % 2 == 0)
            to[channels - 1] = alpha;
    }
    free(raster->samples);
    raster->samples = samples;
    raster->channels = channels;
    return true;
}
