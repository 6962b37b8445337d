/* The helpers in harness/util: errors, text, paths, files, JSON and seeds. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/unit.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/json.h"
#include "util/seeds.h"

static struct error err;

/* Takes `text`. */
static void assert_text(char *text, const char *wanted)
{
    ck_assert_pstr_eq(text, wanted);
    free(text);
}

START_TEST(a_long_error_keeps_both_ends_and_whole_characters)
{
    g_autoptr(GString) path = g_string_new(NULL);
    while (path->len <= MAX_ERROR_MESSAGE)
        g_string_append(path, "€");
    errno = ENOENT;
    error_errno(&err, "open %.*s%s%.*s", _i, "aa", path->str, _i, "zz");
    ck_assert(g_str_has_prefix(err.message, "open ") && strstr(err.message, "€ [...] €"));
    ck_assert(g_str_has_suffix(err.message, ": No such file or directory"));
    ck_assert(g_utf8_validate(err.message, -1, NULL));
}

START_TEST(an_error_keeps_its_cause_and_fits_its_buffer)
{
    errno = ENOENT;
    ck_assert(!error_errno(&err, "open %s", "a"));
    ck_assert_str_eq(err.message, "open a: No such file or directory");
    ck_assert(!error_errno(&err, "%5000d", 1));
    ck_assert_uint_eq(strlen(err.message), sizeof err.message - 1);
}
END_TEST

START_TEST(invalid_utf8_is_escaped_and_valid_is_kept)
{
    assert_text(text_valid_utf8("é€😀", 9), "é€😀");
    assert_text(text_valid_utf8("a\0\xff", 3), "a\\x00\\xff");
    assert_text(text_valid_utf8("\xc0\x80\xed\xa0\x80", 5), "\\xc0\\x80\\xed\\xa0\\x80");
    assert_text(text_valid_utf8("\xf4\x90\x80\x80\xe2\x82", 6), "\\xf4\\x90\\x80\\x80\\xe2\\x82");
}
END_TEST

START_TEST(any_bytes_make_a_json_string)
{
    uint64_t state = 1;
    for (int round = 0; round < 5000; round++) {
        char bytes[9] = {0};
        for (size_t i = 0; i < 8; i++)
            bytes[i] =
                (char)(random_below(&state, 2) ? 0x80 + random_below(&state, 64) : random_next(&state));
        json_t *text = json_text(bytes);
        ck_assert(json_is_string(text));
        json_decref(text);
    }
    ck_assert(json_is_null(json_text(NULL)));
}
END_TEST

START_TEST(shell_words_are_quoted_only_where_needed)
{
    assert_text(text_shell_quote("a/b-1.py"), "a/b-1.py");
    assert_text(text_shell_quote(""), "''");
    assert_text(text_shell_quote("$x y"), "'$x y'");
    assert_text(text_shell_quote("''"), "''\\'''\\'''");
}
END_TEST

START_TEST(amounts_are_written_for_people)
{
    struct short_text texts[] = {text_bytes(1),          text_bytes(1023),    text_bytes(12800),
                                 text_bytes(UINT64_MAX), text_seconds(0.003), text_seconds(0.9999),
                                 text_seconds(42),       text_seconds(1200)};
    const char *wanted[] = {"1 byte", "1023 bytes", "12.5 KiB", "16 EiB", "3 ms", "1.0 s", "42 s", "20 min"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        ck_assert_str_eq(texts[i].text, wanted[i]);
}
END_TEST

START_TEST(strings_grow_and_stay_terminated)
{
    struct strings list = {0};
    strings_add_once(&list, "a%db", 1);
    strings_add_once(&list, "a1b");
    strings_add(&list, "c");
    ck_assert(list.count == 2 && !list.items[2] && strings_contain(&list, "a1b") &&
              !strings_contain(&list, "a"));
    strings_free(&list);
    ck_assert(!list.count && !list.items);
}
END_TEST

START_TEST(paths_split_and_join)
{
    assert_text(path_join("a/", "b"), "a/b");
    assert_text(path_join("a", "/b"), "/b");
    assert_text(path_folder("b"), ".");
    assert_text(path_folder("/b"), "/");
    assert_text(path_stem("a.d/b.tar.gz"), "b.tar");
    assert_text(path_stem(".hidden"), ".hidden");
    ck_assert_str_eq(path_name("a/b"), "b");
    ck_assert_str_eq(path_below("/a", "/a/b/c"), "b/c");
    ck_assert(!path_below("/a", "/ab/c") && !path_below("/a", "/a") && !path_below("/a/b", "/a"));
}
END_TEST

START_TEST(an_absolute_path_keeps_its_last_link)
{
    char *here = getcwd(NULL, 0), *link = path_join(here, "python"), *missing = path_join(here, "no/such");
    unit_write("d/real", "");
    ck_assert_int_eq(symlink("d/real", "python"), 0);
    assert_text(path_absolute("d/../python"), link);
    assert_text(path_absolute("d/.."), here);
    assert_text(path_absolute("no/such"), missing);
    free(missing);
    free(link);
    free(here);
}
END_TEST

START_TEST(a_part_is_looked_for_beside_the_program)
{
    char *self = path_of_self(), *folder = path_folder(self), *wanted = path_join(folder, "part");
    ck_assert_str_eq(path_name(self), "test_util");
    assert_text(path_of_part("part"), wanted);
    free(wanted);
    free(folder);
    free(self);
}
END_TEST

START_TEST(only_a_regular_file_within_the_limit_is_read)
{
    char start[4];
    unit_write("a", "12345");
    ck_assert(file_copy("a", "b", &err));
    assert_text(file_read("b", 5, NULL, &err), "12345");
    ck_assert_ptr_null(file_read("a", 4, NULL, &err));
    ck_assert_str_eq(err.message, "a: the file is 5 bytes; the limit is 4 bytes");
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    ck_assert(!file_read("pipe", 4, NULL, &err) && strstr(err.message, "not a regular file"));
    ck_assert(!file_copy("missing", "b", &err) && strstr(err.message, "missing: No such file"));
    ck_assert(file_peek("a", start, sizeof start) == 3 && strcmp(start, "123") == 0);
    ck_assert(file_peek("missing", start, sizeof start) == -1 && errno == ENOENT && !start[0]);
}
END_TEST

START_TEST(a_failed_write_leaves_no_draft)
{
    unit_write("d/inside", "");
    ck_assert(!file_write("d", "x", 1, &err) && strstr(err.message, "cannot write d"));
    struct strings names = folder_list(".");
    ck_assert_uint_eq(names.count, 1);
    strings_free(&names);
}
END_TEST

START_TEST(folders_are_made_listed_and_removed_without_following_links)
{
    unit_write("kept/file", "");
    ck_assert(folder_make("t/b/c", &err) && folder_make("t/a", &err) && folder_make("t/a", &err));
    ck_assert(!folder_make("kept/file/d", &err) && strstr(err.message, "Not a directory"));
    ck_assert_int_eq(symlink("../kept", "t/link"), 0);
    struct strings names = folder_list("t");
    ck_assert(names.count == 3 && strcmp(names.items[0], "a") == 0 && strcmp(names.items[2], "link") == 0);
    strings_free(&names);
    folder_remove("t");
    ck_assert(!path_exists("t") && path_exists("kept/file") && !folder_list("t").count);
}
END_TEST

START_TEST(json_getters_and_builders_take_anything)
{
    json_t *object = json_pack("{sb sf}", "flag", 1, "real", 0.5);
    ck_assert(!json_get_text(object, "flag")[0] && !json_get_integer(NULL, "x") &&
              !json_get_integer(object, "real"));
    json_object_set_new(json_table(object, "real"), "n", json_textf("%d", 7));
    json_object_set_new(json_table(object, "real"), "m", json_text(NULL));
    assert_text(json_dumps(object, JSON_COMPACT), "{\"flag\":true,\"real\":{\"n\":\"7\",\"m\":null}}");
    json_decref(object);
}
END_TEST

START_TEST(json_files_carry_a_format_that_is_checked)
{
    unit_write("a.json", "\xef\xbb\xbf{\"format\": 2}");
    json_t *value = json_read_versioned("a.json", 2, &err);
    ck_assert(json_write("b.json", value, &err));
    assert_text(file_read("b.json", 100, NULL, &err), "{\n  \"format\": 2\n}\n");
    json_decref(value);
    ck_assert(!json_read_versioned("a.json", 1, &err) && strstr(err.message, "format 2 is newer"));
    unit_write("a.json", "[]");
    ck_assert(!json_read_versioned("a.json", 1, &err) && strstr(err.message, "no \"format\""));
    unit_write("a.json", "{\"a\": 1,\n\"a\": 2}");
    ck_assert(!json_read("a.json", &err) && g_str_has_prefix(err.message, "a.json:2:3: duplicate"));
}
END_TEST

/* Stored ids, replays and the folders of goldens rest on these values. */
START_TEST(hashes_never_change)
{
    ck_assert_uint_eq(hash_mix(0, 0), 0xe220a8397b1dcdafU);
    ck_assert_uint_eq(hash_text(0, "gilroy"), 0xfe52ba0b6278b745U);
}
END_TEST

START_TEST(random_numbers_fill_their_range_evenly)
{
    uint64_t state = 7, counts[10] = {0};
    for (int i = 0; i < 10000; i++) {
        counts[random_below(&state, 10)]++;
        counts[(int)(random_share(&state) * 10)]++;
    }
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        ck_assert(counts[i] > 1800 && counts[i] < 2200);
    ck_assert_uint_eq(random_below(&state, 0), 0);
}
END_TEST

START_TEST(a_span_splits_into_seconds_and_nanoseconds)
{
    struct timespec span = clock_span(2.25);
    ck_assert(span.tv_sec == 2 && span.tv_nsec == 250000000);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_long_error_keeps_both_ends_and_whole_characters, 0, 3);
    tcase_add_test(tests, an_error_keeps_its_cause_and_fits_its_buffer);
    tcase_add_test(tests, invalid_utf8_is_escaped_and_valid_is_kept);
    tcase_add_test(tests, any_bytes_make_a_json_string);
    tcase_add_test(tests, shell_words_are_quoted_only_where_needed);
    tcase_add_test(tests, amounts_are_written_for_people);
    tcase_add_test(tests, strings_grow_and_stay_terminated);
    tcase_add_test(tests, paths_split_and_join);
    tcase_add_test(tests, an_absolute_path_keeps_its_last_link);
    tcase_add_test(tests, a_part_is_looked_for_beside_the_program);
    tcase_add_test(tests, only_a_regular_file_within_the_limit_is_read);
    tcase_add_test(tests, a_failed_write_leaves_no_draft);
    tcase_add_test(tests, folders_are_made_listed_and_removed_without_following_links);
    tcase_add_test(tests, json_getters_and_builders_take_anything);
    tcase_add_test(tests, json_files_carry_a_format_that_is_checked);
    tcase_add_test(tests, hashes_never_change);
    tcase_add_test(tests, random_numbers_fill_their_range_evenly);
    tcase_add_test(tests, a_span_splits_into_seconds_and_nanoseconds);
}
