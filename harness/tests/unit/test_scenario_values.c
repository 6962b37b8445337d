/* Counts, sizes and durations as people type them. */
#include <string.h>

#include "scenario/value.h"
#include "tests/unit/unit.h"
#include "util/seeds.h"

START_TEST(counts_are_whole_and_unambiguous)
{
    static const char *const bad[] = {"",      "x",  "-1", "1.5",  "10.000", "1,000",
                                      "1 000", "1_", "5k", "1e19", "0x10"};
    struct error err;
    int64_t count = 0;
    ck_assert(value_parse_count(" 1_000_000 ", &count, &err) && count == 1000000);
    ck_assert(value_parse_count("9223372036854775807", &count, &err) && count == INT64_MAX);
    ck_assert(value_parse_count("2.5e3", &count, &err) && count == 2500);
    ck_assert(value_parse_count("0", &count, &err) && count == 0);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!value_parse_count(bad[i], &count, &err), "%s", bad[i]);
}
END_TEST

START_TEST(sizes_count_in_powers_of_two)
{
    static const char *const bad[] = {"MB", "1.5", "1.024", "1 XB", "1 MB x", "1,5 GB", "16777216T", "-1k"};
    struct error err;
    uint64_t bytes = 0;
    ck_assert(value_parse_size("1.5 kB", &bytes, &err) && bytes == 1536);
    ck_assert(value_parse_size("2Gi", &bytes, &err) && bytes == 2ULL << 30);
    ck_assert(value_parse_size("12\u202fbytes", &bytes, &err) && bytes == 12);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!value_parse_size(bad[i], &bytes, &err), "%s", bad[i]);
}
END_TEST

START_TEST(durations_add_their_parts)
{
    static const char *const bad[] = {"s",    "1m30", "1 30s", "1:30", "5 weeks",
                                      "400d", "1,5s", "1e999", "1m-5s"};
    struct error err;
    double seconds = 0;
    ck_assert(value_parse_duration("1h 30m", &seconds, &err) && seconds == 5400);
    ck_assert(value_parse_duration(".5", &seconds, &err) && seconds == 0.5);
    ck_assert(value_parse_duration("250 µs", &seconds, &err) && seconds == 250e-6);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!value_parse_duration(bad[i], &seconds, &err), "%s", bad[i]);
}
END_TEST

START_TEST(formatted_values_read_back_exactly)
{
    struct error err;
    uint64_t state = 1, bytes = 0;
    for (int i = 0; i < 2000; i++) {
        uint64_t size = random_next(&state) << random_below(&state, 64);
        double number = random_share(&state) / (double)(1 + (size >> 20)), read = -1;
        ck_assert(value_parse_size(value_format_size(size).text, &bytes, &err) && bytes == size);
        ck_assert(value_parse_number(value_format_number(number).text, &read, &err) && read == number);
    }
}
END_TEST

START_TEST(only_a_near_word_is_suggested)
{
    static const char *const words[] = {"timeout", "trials", "oom", "tolerance", NULL};
    ck_assert_str_eq(value_suggest("trails", words), "trials");
    ck_assert_str_eq(value_suggest("timeout_seconds", words), "timeout");
    ck_assert_str_eq(value_suggest("tol", words), "tolerance");
    ck_assert_ptr_null(value_suggest("gpu", words));
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, counts_are_whole_and_unambiguous);
    tcase_add_test(tests, sizes_count_in_powers_of_two);
    tcase_add_test(tests, durations_add_their_parts);
    tcase_add_test(tests, formatted_values_read_back_exactly);
    tcase_add_test(tests, only_a_near_word_is_suggested);
}
