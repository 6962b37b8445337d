#include "tests/unit/support.h"

START_TEST(channels_last_puts_channels_innermost)
{
    struct shape shape = {AXES, {2, 3, 4, 5}};
    int64_t stride[AXES], expected[AXES] = {60, 1, 15, 3};
    shape_strides(&shape, FORMAT_CHANNELS_LAST, stride);
    ck_assert_mem_eq(stride, expected, sizeof expected);
    ck_assert(!shape_is_dense(&shape, FORMAT_CONTIGUOUS, stride));
}
END_TEST

START_TEST(the_stride_of_an_axis_of_one_does_not_matter)
{
    struct shape shape = {AXES, {1, 1, 4, 5}};
    ck_assert(shape_is_dense(&shape, FORMAT_CONTIGUOUS, (int64_t[]){0, 99, 5, 1}));
}
END_TEST

START_TEST(a_product_that_overflows_is_refused)
{
    struct shape shape;
    struct error error;
    ck_assert(!shape_make(&shape, 2, (int64_t[]){1 << 20, INT64_C(1) << 44}, &error));
    ck_assert_int_eq(error.kind, ERROR_VALUE);
}
END_TEST

START_TEST(text_shows_only_the_axes_that_a_shape_has)
{
    ck_assert_str_eq(shape_text(&(struct shape){0, {1, 1, 1, 1}}).text, "()");
    ck_assert_str_eq(shape_text(&(struct shape){2, {1, 1, 1, 7}}).text, "(1, 7)");
}
END_TEST

void add_shape_tests(TCase *tests)
{
    tcase_add_test(tests, channels_last_puts_channels_innermost);
    tcase_add_test(tests, the_stride_of_an_axis_of_one_does_not_matter);
    tcase_add_test(tests, a_product_that_overflows_is_refused);
    tcase_add_test(tests, text_shows_only_the_axes_that_a_shape_has);
}
