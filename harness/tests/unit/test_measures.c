#include "evidence/margin.h"
#include "tests/unit/tensors.h"

#define BY(...) ((struct tolerance){-1, -1, -1, -1, __VA_ARGS__})

static float *floats(const struct tensor *tensor)
{
    return tensor->data;
}

static struct tensor noisy(const struct tensor *tensor, double size, uint64_t *seed)
{
    struct tensor copy = tensor_copy(tensor);
    for (size_t i = 0; i < tensor_count(tensor); i++)
        floats(&copy)[i] += (float)(size * (2 * random_share(seed) - 1));
    return copy;
}

static void assert_close(double got, double wanted)
{
    ck_assert_double_eq_tol(got, wanted, 1e-6 * fabs(wanted) + 1e-12);
}

/* 1 - cosine is half the squared distance between the unit vectors. */
static double cosine_distance(const float *one, const float *other, size_t count)
{
    double left = 0, right = 0, half_square = 0;
    for (size_t i = 0; i < count; i++) {
        left = hypot(left, one[i]);
        right = hypot(right, other[i]);
    }
    for (size_t i = 0; i < count; i++)
        half_square += pow(one[i] / left - other[i] / right, 2) / 2;
    return half_square;
}

START_TEST(cosine_is_that_of_the_worst_vector)
{
    size_t passes = 0;
    for (uint64_t seed = 1, state = 7; seed <= 300; seed++) {
        AUTO(tensor) expected = speckled("f", 4, "2 3 17", seed);
        AUTO(tensor) actual = noisy(&expected, 0.1 * random_share(&state), &state);
        double worst = 0;
        for (size_t at = 0; at < tensor_count(&actual); at += 17)
            worst = fmax(worst, cosine_distance(floats(&expected) + at, floats(&actual) + at, 17));
        struct comparison found = compare_tensors(&expected, &actual, BY(.cosine = 0.999));
        ck_assert(found.equal == (worst <= 0.001) && found.nearness.measure == MEASURE_COSINE);
        assert_close(found.nearness.used, worst / 0.001);
        assert_close(found.nearness.value, 1 - worst);
        passes += found.equal;
    }
    ck_assert(passes > 50 && passes < 250);
}
END_TEST

START_TEST(cosine_minds_direction_alone_at_any_scale)
{
    double unit[] = {3, 4}, huge[] = {3e300, 4e300}, tiny[] = {3e-300, 4e-300}, turned[] = {4e300, 3e300};
    double none[] = {0, 0}, signed_none[] = {-0.0, 0};
    struct tolerance near = BY(.cosine = 0.9999);
    assert_equal(compare_tensors(VECTOR("d", unit), VECTOR("d", huge), near));
    assert_equal(compare_tensors(VECTOR("d", tiny), VECTOR("d", huge), near));
    assert_unequal(compare_tensors(VECTOR("d", huge), VECTOR("d", turned), near),
                   "cosine 0.96, where the least");
    assert_equal(compare_tensors(VECTOR("d", none), VECTOR("d", signed_none), near));
    assert_unequal(compare_tensors(VECTOR("d", tiny), VECTOR("d", none), near), "got only zeros");
    assert_unequal(compare_tensors(VECTOR("d", none), VECTOR("d", tiny), near), "expected only zeros");
    near.rtol = 0.5;
    assert_unequal(compare_tensors(VECTOR("d", unit), VECTOR("d", huge), near), "2 of 2 values differ");
    int8_t quantised[] = {100, -50, 25}, rounded[] = {101, -50, 25};
    assert_equal(compare_tensors(VECTOR("b", quantised), VECTOR("b", rounded), BY(.cosine = 0.9999)));
}
END_TEST

static const struct tolerance each_measure[] = {
    {-1, -1, -1, -1, .cosine = 0.99}, {-1, -1, -1, -1, .top_k = 2}, {-1, -1, -1, -1, .psnr = 30}};

START_TEST(what_is_not_finite_must_stay_and_hides_nothing)
{
    static const float wild[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < COUNT_OF(wild); i++) {
        AUTO(tensor) expected = speckled("f", 4, "8 9", 1), actual = tensor_copy(&expected);
        floats(&actual)[10] = wild[i];
        assert_unequal(compare_tensors(&expected, &actual, each_measure[_i]), "at [1, 1]");
        assert_unequal(compare_tensors(&actual, &expected, each_measure[_i]), "at [1, 1]");
        floats(&expected)[10] = wild[i];
        floats(&actual)[11] += 1e-3F;
        assert_equal(compare_tensors(&expected, &actual, each_measure[_i]));
        floats(&expected)[11] = 0;
        floats(&actual)[11] = 9;
        ck_assert(!compare_tensors(&expected, &actual, each_measure[_i]).equal);
    }
}
END_TEST

START_TEST(a_measure_excuses_nothing_that_it_does_not_suit)
{
    int64_t ids[] = {30000, 20000, 1}, other_ids[] = {30000, 20000, 2};
    float score = 0.5F, other_score = 0.6F, column[] = {1, 2}, other_column[] = {3, 4};
    assert_unequal(compare_tensors(VECTOR("q", ids), VECTOR("q", other_ids), each_measure[_i]), " needs ");
    assert_unequal(compare_tensors(SCALAR("f", score), SCALAR("f", other_score), each_measure[_i]),
                   " needs ");
    struct tensor tall = {"f", 4, 2, {2, 1}, column, 8}, other_tall = {"f", 4, 2, {2, 1}, other_column, 8};
    assert_unequal(compare_tensors(&tall, &other_tall, each_measure[_i]), "2 of 2 values differ");
    AUTO(tensor) empty = zeros("f", 4, "0 8 8"), wide = zeros("d", 8, "0 8 8");
    assert_equal(compare_values(&wide, &empty, each_measure[_i]));
}
END_TEST

/* However ties among the actual scores are broken, each of its first k places holds the score that the
 * expected row has there. So none may have so few strictly above it, and yet be lower. */
static bool ranks_alike(const float *expected, const float *actual, size_t count, size_t k)
{
    for (size_t i = 0; i < count; i++) {
        size_t above_then = 0, above_now = 0;
        for (size_t j = 0; j < count; j++) {
            above_then += expected[j] > expected[i];
            above_now += actual[j] > actual[i];
        }
        if (above_now < k && above_now < above_then)
            return false;
    }
    return true;
}

START_TEST(top_k_agrees_with_counting_also_among_ties)
{
    size_t passes = 0;
    for (uint64_t round = 0, state = 3; round < 4000; round++) {
        size_t count = 2 + random_below(&state, 30), k = 1 + random_below(&state, round % 4 ? 4 : 40);
        float expected[32], actual[32];
        for (size_t i = 0; i < count; i++) {
            expected[i] = (float)random_below(&state, 12) - 6;
            actual[i] =
                expected[i] + (random_below(&state, 4) ? 0 : (float)random_below(&state, 7) / 2 - 1.5F);
        }
        struct tensor left = {"f", 4, 1, {(int64_t)count}, expected, 4 * count}, right = left;
        right.data = actual;
        struct comparison found = compare_tensors(&left, &right, BY(.top_k = (double)k));
        ck_assert_msg(found.equal == ranks_alike(expected, actual, count, k), "round %" PRIu64, round);
        ck_assert(found.equal == (found.nearness.used < 1));
        passes += found.equal;
    }
    ck_assert(passes > 800 && passes < 3200);
}
END_TEST

START_TEST(top_k_says_who_was_overtaken_and_how_much_of_a_lead_is_gone)
{
    float expected[] = {1, 9, 5, 3}, shifted[] = {11, 19, 15, 13}, closer[] = {1, 9, 5, 4.5F};
    float passed[] = {6, 9, 5, 3}, close[] = {9, 9.0001F, 0}, swapped[] = {9.0001F, 9, 0};
    struct tolerance two = BY(.top_k = 2);
    assert_close(compare_tensors(VECTOR("f", expected), VECTOR("f", shifted), two).nearness.used, 0);
    assert_close(compare_tensors(VECTOR("f", expected), VECTOR("f", closer), two).nearness.used, 0.75);
    assert_equal(compare_tensors(VECTOR("f", expected), VECTOR("f", passed), BY(.top_k = 1)));
    assert_unequal(compare_tensors(VECTOR("f", expected), VECTOR("f", passed), two),
                   "the top 2 change at place 2: index 2 led index 0 by 4, and now trails it by 1");
    assert_equal(compare_tensors(VECTOR("f", close), VECTOR("f", swapped), BY(.top_k = 1)));
}
END_TEST

START_TEST(psnr_is_that_of_the_worst_picture)
{
    size_t passes = 0, size = (size_t)3 * 8 * 9;
    for (uint64_t seed = 1, state = 5; seed <= 200; seed++) {
        AUTO(tensor) expected = speckled("f", 4, seed % 2 ? "2 3 8 9" : "2 1 8 9 3", seed);
        AUTO(tensor) actual = noisy(&expected, 0.035 * random_share(&state), &state);
        double errors[2] = {0};
        for (size_t i = 0; i < 2 * size; i++)
            errors[i / size] = hypot(errors[i / size], (double)floats(&actual)[i] - floats(&expected)[i]);
        double worst = fmax(errors[0], errors[1]) / sqrt((double)size);
        struct comparison found = compare_tensors(&expected, &actual, BY(.psnr = 40));
        ck_assert(found.equal == (worst <= 0.01) && found.nearness.measure == MEASURE_PSNR);
        assert_close(found.nearness.used, worst / 0.01);
        assert_close(found.nearness.value, -20 * log10(worst));
        passes += found.equal;
    }
    ck_assert(passes > 40 && passes < 160);
}
END_TEST

START_TEST(psnr_takes_its_range_from_the_type_or_the_picture)
{
    static const struct {
        const char *format;
        size_t size;
        double low, high, range;
    } pictures[] = {{"B", 1, 3, 9, 255}, {"H", 2, 3, 9, 65535}, {"d", 8, 0.2, 0.5, 1},
                    {"d", 8, -1, 1, 2},  {"d", 8, 5, 250, 250}, {"d", 8, -0.01, 1, 1.01}};
    for (size_t i = 0; i < COUNT_OF(pictures); i++) {
        struct tensor sides[2];
        for (size_t side = 0; side < 2; side++) {
            sides[side] = zeros(pictures[i].format, pictures[i].size, "8 8");
            for (size_t at = 0; at < 64; at++) {
                double value = (at ? pictures[i].low : pictures[i].high) + (double)side;
                void *place = tensor_at(&sides[side], at);
                if (pictures[i].size == 8)
                    *(double *)place = value;
                else
                    element_write(&(struct element){ELEMENT_UNSIGNED, .size = pictures[i].size}, place,
                                  value);
            }
        }
        struct comparison found = compare_tensors(&sides[0], &sides[1], BY(.psnr = 30));
        assert_close(found.nearness.value, 20 * log10(pictures[i].range));
        tensor_free(&sides[0]);
        tensor_free(&sides[1]);
    }
}
END_TEST

START_TEST(a_batch_does_not_hide_its_one_wrong_member)
{
    static const char *const words[] = {"1 of 1600 vectors differs, at [150, 2]: cosine",
                                        "1 of 1600 rows differs, at [150, 2]: the top 2",
                                        "1 of 200 pictures differs, at [150]: PSNR"};
    AUTO(tensor) expected = speckled("f", 4, "200 8 8", 1), actual = tensor_copy(&expected);
    floats(&expected)[150 * 64 + 16] = 0;
    floats(&actual)[150 * 64 + 16] = 1;
    assert_unequal(compare_tensors(&expected, &actual, each_measure[_i]), words[_i]);
}
END_TEST

START_TEST(nearness_is_that_of_the_value_nearest_its_own_limit)
{
    struct tolerance bounds = {1e-3, 1e-2, -1, .window = -1};
    for (uint64_t seed = 1, state = 9; seed <= 100; seed++) {
        AUTO(tensor) expected = speckled("f", 4, "3000", seed);
        AUTO(tensor) actual = noisy(&expected, 2e-3 * random_share(&state), &state);
        double most = 0;
        /* Not fmax: GCC 12 for arm64 crashes as it vectorises that here. */
        for (size_t i = 0; i < 3000; i++)
            most = MAX(most, fabs((double)floats(&actual)[i] - floats(&expected)[i]) /
                                 (1e-3 + 1e-2 * floats(&expected)[i]));
        struct comparison found = compare_tensors(&expected, &actual, bounds);
        ck_assert(found.equal == (most <= 1));
        assert_close(found.nearness.used, most);
        assert_close(found.nearness.value / found.nearness.limit, most);
    }
}
END_TEST

START_TEST(a_share_and_a_window_are_limits_too)
{
    AUTO(tensor) expected = speckled("f", 4, "1000", 1), actual = tensor_copy(&expected);
    floats(&actual)[100] = floats(&actual)[101] = 7;
    struct nearness near =
        compare_tensors(&expected, &actual, (struct tolerance){-1, -1, 0.01, .window = -1}).nearness;
    ck_assert_int_eq(near.measure, MEASURE_SHARE);
    assert_close(near.used, 0.2);
    near = compare_tensors(&expected, &actual, (struct tolerance){-1, -1, 0.01, .window = 4.0 / 64}).nearness;
    ck_assert_int_eq(near.measure, MEASURE_WINDOW);
    assert_close(near.used, 0.5);
}
END_TEST

START_TEST(the_rounding_of_a_stored_picture_is_no_drift)
{
    uint64_t state = 1;
    AUTO(tensor) expected = speckled("f", 4, "32 32", 1), actual = noisy(&expected, 7e-6, &state);
    for (size_t i = 0; i <= COUNT_OF(each_measure); i++) {
        struct comparison found =
            compare_rounded(&expected, &actual, i ? each_measure[i - 1] : TOLERANCE_DEFAULT, 7.6e-6);
        assert_equal(found);
        assert_close(found.nearness.used, 0);
    }
}
END_TEST

static void add(struct margins *list, const char *output, enum reference reference, double used)
{
    AUTO_OBJECT struct margin *margin = margin_new(output, NULL, reference, NEARNESS_OF(used), used > 1);
    margins_add(list, margin);
}

START_TEST(margins_keep_the_worst_of_each_output_and_the_worst_outputs)
{
    struct margins list = {0};
    double worst[MAX_MARGINS + 20] = {0};
    uint64_t state = 1;
    for (int i = 0; i < 3000; i++) {
        size_t output = random_below(&state, COUNT_OF(worst));
        double used = random_share(&state);
        worst[output] = fmax(worst[output], used);
        add(&list, text_hex(output / 2).text, output % 2 ? REFERENCE_GOLDEN : REFERENCE_EXPECT, used);
    }
    ck_assert_uint_eq(list.count, MAX_MARGINS);
    list_foreach (margin, list) {
        size_t output = 2 * strtoul(margin->output, NULL, 16) + (margin->reference == REFERENCE_GOLDEN),
               above = 0;
        for (size_t i = 0; i < COUNT_OF(worst); i++)
            above += worst[i] > worst[output];
        ck_assert(margin->used == worst[output] && above == margin_at);
    }
    add(&list, "shapeless", REFERENCE_GOLDEN, INFINITY);
    ck_assert(list.items[0]->exceeded && list.items[0]->used == 1);
    objects_free(&list);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, cosine_is_that_of_the_worst_vector);
    tcase_add_test(tests, cosine_minds_direction_alone_at_any_scale);
    tcase_add_loop_test(tests, what_is_not_finite_must_stay_and_hides_nothing, 0, COUNT_OF(each_measure));
    tcase_add_loop_test(tests, a_measure_excuses_nothing_that_it_does_not_suit, 0, COUNT_OF(each_measure));
    tcase_add_test(tests, top_k_agrees_with_counting_also_among_ties);
    tcase_add_test(tests, top_k_says_who_was_overtaken_and_how_much_of_a_lead_is_gone);
    tcase_add_test(tests, psnr_is_that_of_the_worst_picture);
    tcase_add_test(tests, psnr_takes_its_range_from_the_type_or_the_picture);
    tcase_add_loop_test(tests, a_batch_does_not_hide_its_one_wrong_member, 0, COUNT_OF(each_measure));
    tcase_add_test(tests, nearness_is_that_of_the_value_nearest_its_own_limit);
    tcase_add_test(tests, a_share_and_a_window_are_limits_too);
    tcase_add_test(tests, the_rounding_of_a_stored_picture_is_no_drift);
    tcase_add_test(tests, margins_keep_the_worst_of_each_output_and_the_worst_outputs);
}
