/* Verifies how other programs are run: their arguments, surroundings, output and end. */
#include <stdlib.h>
#include <string.h>

#include "protocol/limits.h"
#include "tests/unit/unit.h"
#include "util/files.h"
#include "util/subprocess.h"

static struct error err;

static void expect_output(const struct subprocess *command, const char *expected)
{
    char *output = subprocess_output(command, &err);
    ck_assert_msg(output, "%s", err.message);
    ck_assert_str_eq(output, expected);
    free(output);
}

START_TEST(arguments_reach_the_program_untouched)
{
    expect_output(&(struct subprocess){.argv = WORDS("printf", "%s|\n\n", "$HOME; *")}, "$HOME; *|");
}

START_TEST(directory_and_environment_apply_to_the_program_alone)
{
    unit_write("inner/name", "found");
    setenv("KEPT", "1", 1);
    setenv("GONE", "2", 1);
    setenv("SET", "3", 1);
    struct subprocess command = {.argv = WORDS("sh", "-c", "echo $(cat name) $KEPT ${GONE-none} $SET"),
                                 .directory = "inner",
                                 .env = WORDS("GONE", "SET=4", "SET=5")};
    expect_output(&command, "found 1 none 5");
    ck_assert_str_eq(getenv("SET"), "3");
    ck_assert(path_exists("inner"));
}

START_TEST(output_larger_than_a_pipe_is_kept_whole)
{
    char *output = subprocess_output(&(struct subprocess){.argv = WORDS("seq", "100000")}, &err);
    ck_assert_uint_eq(strlen(output), 588894);
    free(output);
}

START_TEST(failure_gives_the_status_and_the_last_error)
{
    struct subprocess command = {.argv = WORDS("sh", "-c", "echo out; echo one >&2; echo two >&2; exit 3")};
    struct subprocess_result result;
    ck_assert(!subprocess_run(&command, &result, &err));
    ck_assert_int_eq(result.status, 3);
    ck_assert_str_eq(result.output, "out\n");
    ck_assert_str_eq(result.errors, "one\ntwo\n");
    ck_assert_str_eq(err.message, "sh exited with 3: two");
    subprocess_result_free(&result);
    ck_assert(!subprocess_run(&(struct subprocess){.argv = WORDS("sh", "-c", "kill -9 $$")}, NULL, &err));
    ck_assert_str_eq(err.message, "sh exited with 137");
}

START_TEST(program_that_cannot_start_is_named)
{
    ck_assert_ptr_null(subprocess_output(&(struct subprocess){.argv = WORDS("no-such-program")}, &err));
    ck_assert_str_eq(err.message, "cannot run no-such-program: No such file or directory");
    ck_assert(!subprocess_run(&(struct subprocess){.argv = WORDS("true"), .log = "none/log"}, NULL, &err));
    ck_assert_str_eq(err.message, "cannot write none/log: No such file or directory");
}

START_TEST(log_is_appended_to_and_only_new_lines_are_blamed)
{
    unit_write("log", "old\n");
    ck_assert(!subprocess_run(&(struct subprocess){.argv = WORDS("false"), .log = "log"}, NULL, &err));
    ck_assert_str_eq(err.message, "false exited with 1");
    struct subprocess command = {.argv = WORDS("sh", "-c", "seq 5000; echo why >&2; exit 1"), .log = "log"};
    ck_assert(!subprocess_run(&command, NULL, &err));
    ck_assert_str_eq(err.message, "sh exited with 1: why");
    char *log = file_read("log", 1 << 20, NULL, &err);
    ck_assert(g_str_has_prefix(log, "old\n1\n2\n") && g_str_has_suffix(log, "5000\nwhy\n"));
    free(log);
}

static int once_started(void)
{
    return path_exists("started");
}

START_TEST(program_is_stopped_when_late_or_cancelled)
{
    struct subprocess commands[] = {
        {.argv = WORDS("sleep", "1000"), .timeout = 0.01},
        {.argv = WORDS("sh", "-c", "trap '' TERM; : > started; sleep 1000"), .cancelled = once_started},
    };
    struct subprocess_result result;
    ck_assert(!subprocess_run(&commands[_i], &result, &err));
    ck_assert(result.stopped);
    ck_assert_int_eq(result.status, _i ? 137 : 143);
    subprocess_result_free(&result);
}

START_TEST(only_the_end_of_a_log_is_read_back)
{
    struct subprocess_result result = {0};
    ck_assert(
        subprocess_run(&(struct subprocess){.argv = WORDS("seq", "5000"), .log = "log"}, &result, &err));
    ck_assert(strlen(result.errors) == MAX_COMMAND_ERRORS && g_str_has_suffix(result.errors, "5000\n"));
    subprocess_result_free(&result);
}

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, arguments_reach_the_program_untouched);
    tcase_add_test(tests, directory_and_environment_apply_to_the_program_alone);
    tcase_add_test(tests, output_larger_than_a_pipe_is_kept_whole);
    tcase_add_test(tests, failure_gives_the_status_and_the_last_error);
    /* qemu-user makes a fork of a vfork, so posix_spawn never hears that the exec failed. */
    if (!getenv("QEMU_LD_PREFIX"))
        tcase_add_test(tests, program_that_cannot_start_is_named);
    tcase_add_test(tests, log_is_appended_to_and_only_new_lines_are_blamed);
    tcase_add_loop_test(tests, program_is_stopped_when_late_or_cancelled, 0, 2);
    tcase_add_test(tests, only_the_end_of_a_log_is_read_back);
}
