/* Which outputs and attributes agree, and what is said of those that don't. */
#include "tests/unit/tensors.h"

static struct tensor smooth_image(void)
{
    struct tensor image = zeros("f", 4, "3 512 512");
    for (size_t i = 0; i < tensor_count(&image); i++)
        ((float *)image.data)[i] = (float)(i % 512 + i / 512 % 512) / 1024;
    return image;
}

START_TEST(shape_and_type_come_first)
{
    float three[] = {1, 2, 3}, two[] = {1, 2};
    double wide[] = {1, 2, 3};
    assert_unequal(by_default(VECTOR("f", three), VECTOR("f", two)),
                   "the shape differs: expected [3], got [2]");
    assert_unequal(by_default(VECTOR("f", three), VECTOR("d", wide)), "expected float32, got float64");
    assert_unequal(by_default(VECTOR("f8a", two), VECTOR("f8b", two)), "the format differs");
    struct tensor empty = zeros("f", 4, "0 3"), also = zeros("=f", 4, "0 3"), turned = zeros("f", 4, "3 0");
    assert_equal(by_default(&empty, &also));
    assert_unequal(by_default(&empty, &turned), "shape");
    tensor_free(&empty);
    tensor_free(&also);
    tensor_free(&turned);
}
END_TEST

START_TEST(the_order_of_a_sum_is_no_mismatch_at_any_scale)
{
    enum { SUMS = 1000, TERMS = 4096 };
    static float forward[SUMS], halves[SUMS];
    float scale = powf(1000, (float)_i - 3);
    uint64_t state = 1;
    for (size_t i = 0; i < SUMS; i++) {
        float parts[2] = {0};
        forward[i] = 0;
        for (size_t j = 0; j < TERMS; j++) {
            float term = (float)(random_share(&state) - 0.5) * scale;
            forward[i] += term;
            parts[j >= TERMS / 2] += term;
        }
        halves[i] = parts[0] + parts[1];
    }
    ck_assert(!compare_tensors(VECTOR("f", forward), VECTOR("f", halves), TOLERANCE_EXACT).equal);
    assert_equal(by_default(VECTOR("f", forward), VECTOR("f", halves)));
    halves[700] += scale;
    assert_unequal(by_default(VECTOR("f", forward), VECTOR("f", halves)),
                   "1 of 1000 values differs, at [700]");
}
END_TEST

START_TEST(rounding_noise_beside_a_peak_is_no_mismatch)
{
    static float one[4096], other[4096];
    uint64_t state = 2;
    for (size_t i = 0; i < COUNT_OF(one); i++)
        one[i] = (float)random_share(&state) * 1e-5F, other[i] = (float)random_share(&state) * 1e-5F;
    one[77] = other[77] = 2048;
    assert_equal(by_default(VECTOR("f", one), VECTOR("f", other)));
}
END_TEST

START_TEST(huge_values_and_masks_do_not_excuse_errors_in_the_rest)
{
    float mixed[] = {1e6F, 0.5F, 2}, wrong[] = {1e6F, 0.51F, 2}, masked[100], unmasked[100];
    assert_unequal(by_default(VECTOR("f", mixed), VECTOR("f", wrong)), "at [1]: expected 0.5, got 0.51");
    for (size_t i = 0; i < COUNT_OF(masked); i++)
        masked[i] = unmasked[i] = i < 10 ? 1 : -1e9F;
    unmasked[3] = 1.01F;
    assert_unequal(by_default(VECTOR("f", masked), VECTOR("f", unmasked)), "at [3]");
}
END_TEST

START_TEST(a_shift_a_patch_and_one_wild_value_are_caught)
{
    struct tensor image = smooth_image(), changed = tensor_copy(&image);
    float *values = changed.data;
    values[512 * 512 + 512 * 7 + 9] = 40;
    assert_unequal(by_default(&image, &changed), "1 of 786432 values differs, at [1, 7, 9]");
    for (size_t i = 0; i < tensor_count(&image); i++)
        values[i] = ((float *)image.data)[i - (i % 512 > 0)];
    assert_unequal(by_default(&image, &changed), "(99.8%)");
    memcpy(values, image.data, image.size);
    for (size_t i = 0; i < 64; i++)
        values[(101 + i / 8) * 512 + 203 + i % 8] += 0.01F;
    assert_unequal(by_default(&image, &changed), "64 of 786432");
    assert_unequal(compare_tensors(&image, &changed, (struct tolerance){-1, -1, 0.01, .window = -1}),
                   "64 of the 64 in the window from [0, 101, 203]");
    assert_equal(compare_tensors(&image, &changed, (struct tolerance){-1, -1, 0.01, .window = 1}));
    assert_equal(compare_tensors(&image, &changed, (struct tolerance){0.02, -1, -1, .window = -1}));
    tensor_free(&image);
    tensor_free(&changed);
}
END_TEST

START_TEST(a_share_allows_scattered_values_but_not_a_run)
{
    static int expected[10000], scattered[10000], run[10000];
    for (size_t i = 0; i < 100; i++)
        scattered[i * 100] = run[5000 + i] = 1;
    struct tolerance percent = {-1, -1, 0.01, .window = -1};
    assert_equal(compare_tensors(VECTOR("i", expected), VECTOR("i", scattered), percent));
    assert_unequal(compare_tensors(VECTOR("i", expected), VECTOR("i", run), percent), "window from [5000]");
    scattered[1] = 1;
    assert_unequal(compare_tensors(VECTOR("i", expected), VECTOR("i", scattered), percent), "101 of 10000");
}
END_TEST

START_TEST(eight_bit_images_may_flip_a_few_levels_but_not_shift)
{
    struct tensor image = zeros("B", 1, "64 512 3"), changed = zeros("B", 1, "64 512 3");
    uint8_t *before = image.data, *after = changed.data;
    for (size_t i = 0; i < image.size; i++)
        after[i] = (uint8_t)((before[i] = (uint8_t)(i / 3 % 512 / 4)) + (i % 997 == 0));
    assert_equal(by_default(&image, &changed));
    assert_unequal(compare_tensors(&image, &changed, (struct tolerance){0, -1, -1, .window = -1}),
                   "99 of 98304");
    after[0] = 2;
    assert_unequal(by_default(&image, &changed), "worst at [0, 0, 0]: expected 0, got 2");
    for (size_t i = 0; i < image.size; i++)
        after[i] = before[i / 3 % 512 ? i - 3 : i];
    assert_unequal(by_default(&image, &changed), "(24.8%)");
    tensor_free(&image);
    tensor_free(&changed);
}
END_TEST

START_TEST(other_integers_compare_exactly)
{
    int64_t big[] = {INT64_MAX}, less[] = {INT64_MAX - 1};
    assert_unequal(by_default(VECTOR("l", big), VECTOR("q", less)),
                   "9223372036854775807, got 9223372036854775806");
    assert_equal(by_default(VECTOR("l", big), VECTOR("<q", big)));
    struct tensor mask = zeros("B", 1, "64 64");
    memset(mask.data, 1, 1000);
    struct tensor flipped = tensor_copy(&mask);
    *(uint8_t *)flipped.data = 0;
    assert_unequal(by_default(&mask, &flipped), "1 of 4096");
    tensor_free(&mask);
    tensor_free(&flipped);
    uint8_t yes = 1, also = 2, no = 0;
    assert_equal(by_default(SCALAR("?", yes), SCALAR("?", also)));
    assert_unequal(by_default(SCALAR("?", yes), SCALAR("?", no)), "expected True, got False");
}
END_TEST

START_TEST(each_float_type_has_its_own_tolerance)
{
    double exact = 2.5, noisy = 2.5 + 1e-13, wrong = 2.5 * (1 + 1e-6);
    assert_equal(by_default(SCALAR("d", exact), SCALAR("d", noisy)));
    assert_unequal(by_default(SCALAR("d", exact), SCALAR("d", wrong)), "expected 2.5, got 2.5000025");
    uint16_t half[] = {0x3c00, 0x3c02, 0x3c40}, brain[] = {0x3f80, 0x3f82, 0x3f90};
    assert_equal(by_default(SCALAR("e", half[0]), SCALAR("e", half[1])));
    assert_unequal(by_default(SCALAR("e", half[0]), SCALAR("e", half[2])), "expected 1, got 1.062");
    assert_equal(by_default(SCALAR("bfloat16", brain[0]), SCALAR("bfloat16", brain[1])));
    assert_unequal(by_default(SCALAR("bfloat16", brain[0]), SCALAR("bfloat16", brain[2])), "got 1.125");
    long double huge = 1e4000L, huger = 2e4000L;
    assert_unequal(by_default(SCALAR("g", huge), SCALAR("g", huger)), "got 2e+4000");
    float point[] = {1, 0}, near[] = {1, 1e-5F}, far[] = {1, -0.5F};
    assert_equal(by_default(SCALAR("Zf", point), SCALAR("Zf", near)));
    assert_unequal(by_default(SCALAR("Zf", point), SCALAR("Zf", far)), "expected 1+0j, got 1-0.5j");
}
END_TEST

/* Long enough for the vector path. */
START_TEST(nans_and_infinities_agree_only_with_their_like)
{
    static const double special[] = {NAN, INFINITY, -INFINITY, 1};
    static float one[1024], other[1024];
    static double wide_one[1024], wide_other[1024];
    struct tolerance loose = {1e300, 1e300, -1, .window = -1};
    for (size_t i = 0; i < 16; i++) {
        one[600] = (float)(wide_one[600] = special[i / 4]);
        other[600] = (float)(wide_other[600] = i % 4 ? special[i % 4] : -special[0]);
        wide_other[601] = other[601] = -0.0F;
        ck_assert_int_eq(by_default(VECTOR("f", one), VECTOR("f", other)).equal, i / 4 == i % 4);
        ck_assert_int_eq(compare_tensors(VECTOR("f", one), VECTOR("f", other), loose).equal, i / 4 == i % 4);
        ck_assert_int_eq(by_default(VECTOR("d", wide_one), VECTOR("d", wide_other)).equal, i / 4 == i % 4);
    }
}
END_TEST

START_TEST(any_one_value_beyond_the_bounds_is_found_and_none_within)
{
    uint64_t state = 3;
    struct tolerance bounds = {1e-3, 1e-2, -1, .window = -1};
    for (int round = 0; round < 300; round++) {
        struct tensor expected = speckled("f", 4, "1500", state), actual = tensor_copy(&expected);
        float *values = actual.data;
        size_t odd = random_below(&state, 1500);
        for (size_t i = 0; i < 1500; i++)
            values[i] += (1e-3F + 1e-2F * values[i]) * (i == odd && round % 2 ? 1.01F : 0.99F) *
                         (i % 2 ? 1.0F : -1.0F);
        ck_assert_int_eq(compare_tensors(&expected, &actual, bounds).equal, round % 2 == 0);
        tensor_free(&expected);
        tensor_free(&actual);
    }
}
END_TEST

START_TEST(a_reference_of_another_type_is_compared_by_value)
{
    double tenth = 0.1, three = 3;
    float narrow[] = {0.1F}, off[] = {0.101F};
    int8_t small = 3;
    assert_equal(compare_values(SCALAR("d", tenth), VECTOR("f", narrow), TOLERANCE_DEFAULT));
    assert_unequal(compare_values(SCALAR("d", tenth), VECTOR("f", off), TOLERANCE_DEFAULT), "got 0.101");
    assert_equal(compare_values(SCALAR("d", three), SCALAR("b", small), TOLERANCE_DEFAULT));
    assert_unequal(compare_values(SCALAR("d", three), SCALAR("s", small), TOLERANCE_DEFAULT), "got bytes");
}
END_TEST

START_TEST(records_compare_by_field_and_ignore_padding)
{
    static const char format[] = "T{b:id:(2)T{d:x:h:n:}:points:(2)f:pair:}";
    struct {
        int8_t id;
        struct {
            double x;
            int16_t n;
        } points[2];
        float pair[2];
    } one[2], other[2];
    memset(one, 0, sizeof one);
    memset(other, 0xaa, sizeof other);
    for (size_t i = 0; i < 4; i++) {
        other[i / 2].id = 0, other[i / 2].pair[i % 2] = 0;
        other[i / 2].points[i % 2].x = 0, other[i / 2].points[i % 2].n = 0;
    }
    assert_equal(by_default(VECTOR((char *)format, one), VECTOR((char *)format, other)));
    other[0].pair[1] = 2;
    assert_unequal(by_default(VECTOR((char *)format, one), VECTOR((char *)format, other)),
                   "at [0].pair[1]: expected 0, got 2");
    other[1].points[1].n = -7;
    assert_unequal(by_default(VECTOR((char *)format, one), VECTOR((char *)format, other)),
                   "at [1].points[1].n: expected 0, got -7");
    int pair[2] = {0};
    assert_unequal(by_default(SCALAR("T{i:a:i:b:}", pair), SCALAR("T{i:a:i:c:}", pair)),
                   "got {a: int32, c: int32}");
}
END_TEST

START_TEST(strings_and_unknown_formats_are_shown_where_they_differ)
{
    char cat[] = {'c', 'a', 't'}, cart[] = {'c', 'a', 'r', 't', '\n'}, padded[] = "cat";
    assert_unequal(by_default(VECTOR("B", cat), VECTOR("B", cart)),
                   "from byte 2: expected \"cat\", got \"cart\\x0a\"");
    assert_equal(by_default(SCALAR("3s", cat), SCALAR("4s", padded)));
    uint32_t accent[] = {'e', 0xe9}, smile[] = {'e', 0x1f600};
    assert_unequal(by_default(SCALAR("2w", accent), SCALAR("2w", smile)), "\"e\\xe9\", got \"e\\U0001f600\"");
    uint8_t bits[] = {1, 2}, others[] = {1, 3};
    assert_unequal(by_default(SCALAR("odd", bits), SCALAR("odd", others)), "expected 0x0102, got 0x0103");
}
END_TEST

START_TEST(a_tensor_whose_sizes_disagree_is_inconsistent)
{
    float values[6] = {0};
    struct tensor tensor = {"f", 4, 2, {2, 3}, values, sizeof values};
    ck_assert(tensor_is_consistent(&tensor));
    ck_assert(!tensor_is_consistent(&(struct tensor){"f", 4, 2, {-2, -3}, values, 24}));
    ck_assert(!tensor_is_consistent(&(struct tensor){"f", 4, 2, {2, 2}, values, 24}));
    ck_assert(!tensor_is_consistent(&(struct tensor){"f", 4, 2, {2, 3}, NULL, 24}));
    ck_assert(!tensor_is_consistent(&(struct tensor){"f", 4, 2, {1LL << 32, 1LL << 32}, values, 0}));
    ck_assert(!tensor_is_consistent(&(struct tensor){"f", 4, 1, {1LL << 62}, values, 0}));
    ck_assert(!tensor_is_consistent(&(struct tensor){"f", 4, 33, {0}, values, 0}));
}
END_TEST

static const struct {
    const char *type, *expected, *actual;
    size_t differences;
} attribute_pairs[] = {
    {"float", "0.30000000000000004", "0.3", 0},
    {"float", "2.0", "2.00001", 1},
    {"float", "1e-20", "2e-20", 1},
    {"float", "0.0", "-0.0", 0},
    {"float", "nan", "nan", 0},
    {"float", "inf", "-inf", 1},
    {"complex", "(1.0000000000001-2.5j)", "(1-2.5j)", 0},
    {"list", "[1.5, 2]", "[1.5000000000001, 2]", 0},
    {"list", "[1, 2]", "[1, 2, 3]", 1},
    {"list", "['1.10']", "['1.1']", 1},
    {"int", "9007199254740993", "9007199254740992", 1},
    {"str", "1.10", "1.1", 1},
    {"Version", "1.10.2", "1.1.2", 1},
    {"device", "cuda:0", "cuda:1", 1},
};

START_TEST(only_the_floats_in_an_attribute_may_differ_slightly)
{
    const char *type = attribute_pairs[_i].type;
    AUTO_OBJECT struct operator_attributes *expected =
        operator_of("op", WORDS("a", type, attribute_pairs[_i].expected));
    AUTO_OBJECT struct operator_attributes *actual =
        operator_of("op", WORDS("a", type, attribute_pairs[_i].actual));
    AUTO(attribute_changes) changes = compare_attributes(expected, actual);
    ck_assert_uint_eq(changes.count, attribute_pairs[_i].differences);
}
END_TEST

START_TEST(attributes_that_come_go_or_change_type_are_listed)
{
    static const struct attribute_change wanted[] = {
        {"a", "int, now str", "2", "2"}, {"b", "bool", "True", NULL}, {"c", "int", NULL, "1"}};
    AUTO_OBJECT struct operator_attributes *expected =
        operator_of("up", WORDS("a", "int", "2", "b", "bool", "True"));
    AUTO_OBJECT struct operator_attributes *actual =
        operator_of("up", WORDS("a", "str", "2", "c", "int", "1"));
    AUTO(attribute_changes) changes = compare_attributes(expected, actual);
    ck_assert_uint_eq(changes.count, COUNT_OF(wanted));
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        ck_assert_str_eq(changes.items[i]->name, wanted[i].name);
        ck_assert_str_eq(changes.items[i]->type, wanted[i].type);
        ck_assert_pstr_eq(changes.items[i]->expected, wanted[i].expected);
        ck_assert_pstr_eq(changes.items[i]->actual, wanted[i].actual);
    }
}
END_TEST

START_TEST(the_last_of_two_attributes_with_one_name_counts)
{
    AUTO_OBJECT struct operator_attributes *twice =
        operator_of("up", WORDS("a", "int", "1", "a", "int", "2"));
    AUTO_OBJECT struct operator_attributes *once = operator_of("up", WORDS("a", "int", "2"));
    AUTO(attribute_changes) forth = compare_attributes(twice, once), back = compare_attributes(once, twice);
    ck_assert_uint_eq(forth.count + back.count, 0);
}
END_TEST

START_TEST(long_strings_and_unknown_formats_are_shown_in_part)
{
    char one[100], other[100];
    memset(one, 'a', sizeof one);
    memset(other, 'a', sizeof other);
    other[0] = 'b';
    g_autofree char *text = g_strdup_printf("got \"%.*s\"...", MAX_SHOWN_CHARACTERS, other);
    assert_unequal(by_default(SCALAR("100s", one), SCALAR("100s", other)), text);
    memset(other, 0, sizeof other);
    g_autofree char *bytes = g_strdup_printf("got 0x%0*d...", 2 * MAX_SHOWN_BYTES, 0);
    assert_unequal(by_default(SCALAR("odd", one), SCALAR("odd", other)), bytes);
}

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, shape_and_type_come_first);
    tcase_add_loop_test(tests, the_order_of_a_sum_is_no_mismatch_at_any_scale, 0, 7);
    tcase_add_test(tests, rounding_noise_beside_a_peak_is_no_mismatch);
    tcase_add_test(tests, huge_values_and_masks_do_not_excuse_errors_in_the_rest);
    tcase_add_test(tests, a_shift_a_patch_and_one_wild_value_are_caught);
    tcase_add_test(tests, a_share_allows_scattered_values_but_not_a_run);
    tcase_add_test(tests, eight_bit_images_may_flip_a_few_levels_but_not_shift);
    tcase_add_test(tests, other_integers_compare_exactly);
    tcase_add_test(tests, each_float_type_has_its_own_tolerance);
    tcase_add_test(tests, nans_and_infinities_agree_only_with_their_like);
    tcase_add_test(tests, any_one_value_beyond_the_bounds_is_found_and_none_within);
    tcase_add_test(tests, a_reference_of_another_type_is_compared_by_value);
    tcase_add_test(tests, records_compare_by_field_and_ignore_padding);
    tcase_add_test(tests, strings_and_unknown_formats_are_shown_where_they_differ);
    tcase_add_test(tests, a_tensor_whose_sizes_disagree_is_inconsistent);
    tcase_add_loop_test(tests, only_the_floats_in_an_attribute_may_differ_slightly, 0,
                        COUNT_OF(attribute_pairs));
    tcase_add_test(tests, attributes_that_come_go_or_change_type_are_listed);
    tcase_add_test(tests, the_last_of_two_attributes_with_one_name_counts);
    tcase_add_test(tests, long_strings_and_unknown_formats_are_shown_in_part);
}
