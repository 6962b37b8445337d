/* Images as goldens: what is stored, pictures that other tools saved, and the pictures of a mismatch. */
#include <png.h>
#include <unistd.h>

#include "compare/golden.h"
#include "compare/raster.h"
#include "tests/unit/tensors.h"
#include "util/files.h"

#define PICTURE "g/no-params/default/image.png"
#define ARRAY "g/no-params/default/image.npy"

static struct error err;
static struct comparison comparison;

static void record(const struct tensor *tensor, bool exact)
{
    AUTO(case_outputs) outputs = {0};
    case_outputs_add(&outputs, "image", tensor_copy(tensor), exact ? TOLERANCE_EXACT : TOLERANCE_DEFAULT);
    ck_assert_msg(golden_update("g", NULL, &outputs, NULL, NULL, &err), "%s", err.message);
}

static enum golden_status check(const struct tensor *tensor, struct tolerance tolerance)
{
    struct stored_check found = golden_check_output("g", NULL, "image", tensor, tolerance);
    comparison = found.comparison;
    err = found.cause;
    ck_assert_int_eq(found.expected.data != NULL, found.status == GOLDEN_DIFFERS);
    tensor_free(&found.expected);
    return found.status;
}

static const struct {
    const char *format;
    size_t item_size;
    const char *shape;
    bool picture, array;
} kinds[] = {
    {"B", 1, "9 12", true, false},         {"B", 1, "9 12 3", true, false},
    {"B", 1, "2 4 9 12", true, false},     {">H", 2, "9 12 4", true, false},
    {"f", 4, "1 3 9 12", true, false},     {"f", 4, "2 9 12 1", true, false},
    {"f", 4, "5 9 12", true, false},       {"e", 2, "3 40 40", true, false},
    {"bfloat16", 2, "40 40", true, false}, {"d", 8, "9 12 3", true, true},
    {"f", 4, "100 3", false, true},        {"f", 4, "2 5 9 12", false, true},
    {"B", 1, "100", false, true},          {"q", 8, "9 12", false, true},
    {"odd", 4, "9 12", false, true},
};

START_TEST(what_was_recorded_matches_and_other_values_do_not)
{
    struct tensor tensor = speckled(kinds[_i].format, kinds[_i].item_size, kinds[_i].shape, 1);
    struct tensor other = speckled(kinds[_i].format, kinds[_i].item_size, kinds[_i].shape, 2);
    record(&tensor, false);
    ck_assert_int_eq(path_exists(PICTURE), kinds[_i].picture);
    ck_assert_int_eq(path_exists(ARRAY), kinds[_i].array);
    ck_assert_msg(check(&tensor, TOLERANCE_EXACT) == GOLDEN_MATCHES, "%s", comparison.summary);
    ck_assert_int_eq(check(&other, TOLERANCE_DEFAULT), GOLDEN_DIFFERS);
    tensor_free(&tensor);
    tensor_free(&other);
}
END_TEST

START_TEST(floats_that_a_png_would_blur_are_kept_in_an_array)
{
    struct tensor tensor = speckled("f", 4, "16 16", 1);
    float *values = tensor.data;
    for (size_t i = 0; i < 256; i++)
        values[i] = _i == 0 ? values[i] * 2 - 1 : _i == 1 ? values[i] / 1000 : values[i];
    values[0] = _i == 2 ? NAN : values[0];
    record(&tensor, false);
    ck_assert_int_eq(path_exists(ARRAY), _i != 3);
    record(&tensor, _i == 3);
    ck_assert(path_exists(PICTURE) && path_exists(ARRAY));
    ck_assert_int_eq(check(&tensor, TOLERANCE_EXACT), GOLDEN_MATCHES);
    values[9] = nextafterf(values[9], 2);
    ck_assert_int_eq(check(&tensor, TOLERANCE_EXACT), GOLDEN_DIFFERS);
    tensor_free(&tensor);
}
END_TEST

static bool needs_exact(struct tolerance tolerance)
{
    AUTO(case_outputs) outputs = {0};
    case_outputs_add(&outputs, "image", zeros("f", 4, "9 12"), tolerance);
    return outputs.tensors.items[0]->exact;
}

START_TEST(only_a_fine_tolerance_needs_exact_storage)
{
    ck_assert(!needs_exact(TOLERANCE_DEFAULT));
    ck_assert(!needs_exact((struct tolerance){-1, -1, -1, -1, .psnr = 40}));
    ck_assert(needs_exact((struct tolerance){-1, -1, -1, -1, .psnr = 100}));
    ck_assert(needs_exact((struct tolerance){-1, -1, -1, -1, .top_k = 1}));
    ck_assert(!needs_exact((struct tolerance){0.01, 0, -1, .window = -1}));
    ck_assert(needs_exact((struct tolerance){1e-7, -1, -1, .window = -1}));
    ck_assert(needs_exact((struct tolerance){-1, 1e-6, -1, .window = -1}));
}
END_TEST

struct style {
    int colour, depth, interlace;
    unsigned alpha;
};

static unsigned level_at(size_t pixel)
{
    return (unsigned)(pixel * 7 % 16) * 17;
}

/* A grey picture of 12×9 pixels, with a gamma that would change it if it were applied. */
static void save_as_another_tool(struct style style)
{
    FILE *file = fopen(PICTURE, "wb");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, info, 12, 9, style.depth, style.colour, style.interlace, 0, 0);
    png_color palette[16];
    for (int i = 0; i < 16; i++)
        palette[i].red = palette[i].green = palette[i].blue = (png_byte)(255 - 17 * i);
    bool indexed = style.colour == PNG_COLOR_TYPE_PALETTE;
    if (indexed)
        png_set_PLTE(png, info, palette, 16);
    png_set_gAMA(png, info, 1.0);
    png_byte rows[9][12 * 8], *starts[9];
    size_t channels = png_get_channels(png, info), bytes = style.depth == 16 ? 2 : 1;
    for (size_t y = 0; y < 9; y++) {
        starts[y] = rows[y];
        for (size_t i = 0; i < 12 * channels; i++) {
            unsigned level = level_at(y * 12 + i / channels);
            level = channels % 2 == 0 && i % channels == channels - 1 ? style.alpha : level;
            memset(&rows[y][i * bytes],
                   (int)(indexed            ? 15 - level / 17
                         : style.depth == 4 ? level / 17
                                            : level),
                   bytes);
        }
    }
    png_set_rows(png, info, starts);
    png_write_png(png, info, PNG_TRANSFORM_PACKING, NULL);
    png_destroy_write_struct(&png, &info);
    fclose(file);
}

static const struct style styles[] = {
    {PNG_COLOR_TYPE_PALETTE, 4, 0, 0},      {PNG_COLOR_TYPE_PALETTE, 8, 1, 0},
    {PNG_COLOR_TYPE_GRAY, 4, 1, 0},         {PNG_COLOR_TYPE_GRAY, 16, 0, 0},
    {PNG_COLOR_TYPE_GRAY_ALPHA, 8, 0, 255}, {PNG_COLOR_TYPE_RGB, 8, 1, 0},
    {PNG_COLOR_TYPE_RGB_ALPHA, 16, 1, 255},
};

START_TEST(the_file_is_the_truth_whichever_tool_saved_it)
{
    struct tensor images[] = {zeros("B", 1, "9 12"), zeros("B", 1, "9 12 4"), zeros("f", 4, "3 9 12"),
                              zeros("H", 2, "9 12")};
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        record(&images[i], false);
        save_as_another_tool(styles[_i]);
        ck_assert_int_eq(check(&images[i], TOLERANCE_DEFAULT), GOLDEN_DIFFERS);
        for (size_t at = 0; at < tensor_count(&images[i]); at++) {
            if (i == 2)
                ((float *)images[i].data)[at] = (float)level_at(at % 108) / 255 + 0.003F;
            else if (i == 3)
                ((uint16_t *)images[i].data)[at] = (uint16_t)(level_at(at) * 256);
            else
                ((uint8_t *)images[i].data)[at] = (uint8_t)(!i            ? level_at(at)
                                                            : at % 4 == 3 ? 255
                                                                          : level_at(at / 4));
        }
        ck_assert_msg(check(&images[i], TOLERANCE_DEFAULT) == GOLDEN_MATCHES, "%zu: %s", i,
                      comparison.summary);
        tensor_free(&images[i]);
    }
}
END_TEST

START_TEST(our_own_black_and_white_picture_keeps_its_sixteen_bits)
{
    struct tensor image = zeros("f", 4, "9 12");
    record(&image, false);
    *(float *)image.data = 0.001F;
    ck_assert_int_eq(check(&image, TOLERANCE_DEFAULT), GOLDEN_DIFFERS);
    tensor_free(&image);
}
END_TEST

START_TEST(a_picture_of_another_size_or_with_transparency_differs)
{
    struct tensor image = zeros("B", 1, "3 16 16");
    record(&image, false);
    save_as_another_tool(styles[0]);
    ck_assert_int_eq(check(&image, TOLERANCE_DEFAULT), GOLDEN_DIFFERS);
    assert_unequal(comparison, "expected [3, 9, 12], got [3, 16, 16]");
    save_as_another_tool((struct style){PNG_COLOR_TYPE_RGB_ALPHA, 8, 0, 128});
    ck_assert_int_eq(check(&image, TOLERANCE_DEFAULT), GOLDEN_DIFFERS);
    assert_unequal(comparison, "expected [9, 12, 4]");
    tensor_free(&image);
}
END_TEST

START_TEST(a_preview_must_show_its_array)
{
    struct tensor image = zeros("d", 8, "9 12");
    record(&image, false);
    save_as_another_tool(styles[0]);
    ck_assert_int_eq(check(&image, TOLERANCE_DEFAULT), GOLDEN_DIFFERS);
    assert_unequal(comparison, "image.png is no longer a picture of image.npy");
    record(&image, false);
    ck_assert_int_eq(check(&image, TOLERANCE_DEFAULT), GOLDEN_MATCHES);
    tensor_free(&image);
}
END_TEST

START_TEST(a_broken_or_huge_picture_is_unreadable)
{
    static const char huge[] =
        "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\1\x86\xa0\0\1\x86\xa0\x08\0\0\0\0\x8d\x39\x54\x14\0\0\0\0IDAT";
    struct tensor image = speckled("B", 1, "16 16", 1);
    record(&image, false);
    ck_assert_int_eq(truncate(PICTURE, 100), 0);
    ck_assert_int_eq(check(&image, TOLERANCE_DEFAULT), GOLDEN_UNREADABLE);
    ck_assert_str_eq(err.message, PICTURE ": the file is cut short");
    ck_assert(file_write(PICTURE, huge, sizeof huge, &err));
    ck_assert_int_eq(check(&image, TOLERANCE_DEFAULT), GOLDEN_UNREADABLE);
    ck_assert_msg(strstr(err.message, "is 100000×100000; the limit is"), "%s", err.message);
    unlink(PICTURE);
    ck_assert_int_eq(check(&image, TOLERANCE_DEFAULT), GOLDEN_MISSING);
    tensor_free(&image);
}
END_TEST

static void assert_drawn(const struct tensor *expected, const struct tensor *actual, size_t count)
{
    struct pictures drawn;
    ck_assert(pictures_save("p", expected, actual, &drawn, &err));
    ck_assert_uint_eq(!!drawn.expected + !!drawn.actual + !!drawn.difference, count);
}

START_TEST(the_difference_picture_lights_only_what_differs)
{
    struct tensor expected = speckled("f", 4, "1 1 4 6", 1), actual = tensor_copy(&expected);
    struct tensor larger = zeros("q", 8, "9 9"), flat = zeros("f", 4, "24");
    ((float *)actual.data)[1] += 5;
    ((float *)actual.data)[2] = NAN;
    assert_drawn(&expected, &actual, 3);
    struct raster picture;
    ck_assert(raster_load("p/difference.png", &picture, &err) && picture.width == 6 && picture.height == 4);
    uint16_t start[] = {0, 0, 0, RASTER_WHITE, RASTER_WHITE, RASTER_WHITE, RASTER_WHITE, 0, RASTER_WHITE,
                        0, 0, 0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        ck_assert_uint_eq(picture.samples[i], start[i]);
    assert_drawn(&expected, &larger, 2);
    assert_drawn(NULL, &actual, 1);
    assert_drawn(&flat, &flat, 0);
    ck_assert(!pictures_save("p/actual.png/below", &expected, &actual, &(struct pictures){0}, &err));
    free(picture.samples);
    tensor_free(&expected);
    tensor_free(&actual);
    tensor_free(&larger);
    tensor_free(&flat);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, what_was_recorded_matches_and_other_values_do_not, 0, COUNT_OF(kinds));
    tcase_add_loop_test(tests, floats_that_a_png_would_blur_are_kept_in_an_array, 0, 4);
    tcase_add_test(tests, only_a_fine_tolerance_needs_exact_storage);
    tcase_add_loop_test(tests, the_file_is_the_truth_whichever_tool_saved_it, 0, COUNT_OF(styles));
    tcase_add_test(tests, our_own_black_and_white_picture_keeps_its_sixteen_bits);
    tcase_add_test(tests, a_picture_of_another_size_or_with_transparency_differs);
    tcase_add_test(tests, a_preview_must_show_its_array);
    tcase_add_test(tests, a_broken_or_huge_picture_is_unreadable);
    tcase_add_test(tests, the_difference_picture_lights_only_what_differs);
}
