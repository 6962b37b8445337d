/* The option parser that all commands share. */
#include "cli/command.h"
#include "tests/unit/unit.h"

struct values {
    struct strings defines;
    int64_t jobs;
};

static const struct option_row rows[] = {
    {"define", OPTION_TEXTS, offsetof(struct values, defines), "TEXT", ""},
    {"jobs", OPTION_COUNT, offsetof(struct values, jobs), "N", ""},
    {0},
};
static const struct command command = {.name = "test", .options = rows};
static char *argv[] = {"--define", "a", "word", "--jobs=3", "--define=b=c", "--", "--define", NULL};

START_TEST(a_repeated_option_keeps_every_value_in_order)
{
    struct values values = {0};
    AUTO(call) call = {&command, .arguments = {argv, COUNT_OF(argv) - 1}};
    command_parse(&call, &values);
    g_autofree char *joined = g_strjoinv(" ", values.defines.items);
    ck_assert_str_eq(joined, "a b=c");
    ck_assert(values.jobs == 3 && call.words.count == 1 && call.after_dashes.count == 1);
    strings_free(&values.defines);
}
END_TEST

START_TEST(options_can_be_checked_without_being_stored)
{
    AUTO(call) call = {&command, .arguments = {argv, COUNT_OF(argv) - 1}};
    command_parse(&call, NULL);
    ck_assert_str_eq(call.words.items[0], "word");
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, a_repeated_option_keeps_every_value_in_order);
    tcase_add_test(tests, options_can_be_checked_without_being_stored);
}
