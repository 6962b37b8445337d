/* A server's `ready`, and the words that start pytest, as people type them. */
#include "scenario/launcher.h"
#include "scenario/ready.h"
#include "tests/unit/unit.h"
#include "util/seeds.h"

START_TEST(ready_is_a_port_a_url_or_a_line)
{
    static const struct {
        const char *text;
        struct ready ready;
    } forms[] = {
        {NULL, {0}},
        {" 8000 ", {.port = 8000}},
        {":80", {.port = 80}},
        {"LOCALHOST:1", {.port = 1}},
        {"[::1]:65535", {.port = 65535}},
        {"http://localhost", {80, "localhost", .path = "/"}},
        {"HTTP://127.0.0.1:81/a?b=c#d", {81, "127.0.0.1", .path = "/a?b=c"}},
        {"http://[::1]:82?x", {82, "[::1]", .path = "/?x"}},
        {"running on http://127.0.0.1:8000", {.line = "running on http://127.0.0.1:8000"}},
        {"workers:4", {.line = "workers:4"}},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        AUTO(ready) ready = {0};
        ck_assert_msg(ready_parse(forms[i].text, &ready, IGNORED), "%s", forms[i].text);
        ck_assert_int_eq(ready.port, forms[i].ready.port);
        ck_assert_pstr_eq(ready.host, forms[i].ready.host);
        ck_assert_pstr_eq(ready.path, forms[i].ready.path);
        ck_assert_pstr_eq(ready.line, forms[i].ready.line);
    }
}

START_TEST(ready_that_is_not_of_this_machine_is_refused)
{
    static const char *const bad[] = {"",
                                      "0",
                                      "65536",
                                      "a\nb",
                                      "http://",
                                      "https://localhost",
                                      "http://192.0.2.1/",
                                      "http://localhost.invalid",
                                      "http://localhost@example.invalid/",
                                      "http://localhost:1/a b",
                                      "http://localhost:x"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        AUTO(ready) ready = {0};
        ck_assert_msg(!ready_parse(bad[i], &ready, IGNORED), "%s", bad[i]);
    }
}

START_TEST(any_text_gives_one_form_or_an_error)
{
    static const char *const pieces[] = {"http://", "localhost", "127.0.0.1", "[::1]", ":", "80",
                                         "99999",   "/",         "?",         "#",     "@", " ",
                                         "\r",      "\xff",      "é",         "x"};
    uint64_t state = 1;
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) text = g_string_new("");
        for (uint64_t left = random_below(&state, 7); left; left--)
            g_string_append(text, pieces[random_below(&state, COUNT_OF(pieces))]);
        AUTO(ready) ready = {0};
        if (!ready_parse(text->str, &ready, IGNORED))
            continue;
        ck_assert_msg(!ready.line != !ready.port && !ready.host == !ready.path, "%s", text->str);
        ck_assert(!ready.path || (ready.path[0] == '/' && !strpbrk(ready.path, " \r#")));
        ck_assert(!ready.host || g_strv_contains(WORDS("localhost", "[::1]"), ready.host) ||
                  g_str_has_prefix(ready.host, "127."));
    }
}

START_TEST(pytest_is_known_by_the_words_that_start_it)
{
    static const struct {
        const char *words;
        bool is_command;
        size_t count;
    } forms[] = {{"-m pytest -x", false, 2},
                 {"pytest", false, 0},
                 {"-m", false, 0},
                 {".venv/bin/pytest a", true, 1},
                 {"python3.13t -m pytest", true, 3},
                 {"python", true, 0},
                 {"python -m", true, 0},
                 {"uv run pytest a", true, 3},
                 {"uv run python -m pytest", true, 5},
                 {"echo pytest", true, 0}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        g_auto(GStrv) words = g_strsplit(forms[i].words, " ", -1);
        struct scenario scenario = {.program = {words, g_strv_length(words)},
                                    .is_command = forms[i].is_command};
        ck_assert_msg(launcher_count_pytest(&scenario) == forms[i].count, "%s", forms[i].words);
    }
}

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, ready_is_a_port_a_url_or_a_line);
    tcase_add_test(tests, ready_that_is_not_of_this_machine_is_refused);
    tcase_add_test(tests, any_text_gives_one_form_or_an_error);
    tcase_add_test(tests, pytest_is_known_by_the_words_that_start_it);
}
