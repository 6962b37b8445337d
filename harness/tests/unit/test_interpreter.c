/* An interpreter that never answers is given up on in words, and that is no reason to skip a scenario. */
#include <sys/stat.h>
#include <time.h>

#include "process/interpreter.h"
#include "tests/unit/unit.h"

/* In place of the C library's. Time stands still until a script has begun to wait, and then flies. */
int clock_gettime(clockid_t clock G_GNUC_UNUSED, struct timespec *now)
{
    static time_t seconds = 1;
    seconds += g_file_test("waiting", G_FILE_TEST_EXISTS) ? MAX_QUERY_SECONDS / 4 : 0;
    *now = (struct timespec){.tv_sec = seconds};
    return 0;
}

#define WAIT "touch waiting; exec sleep 1000\n"
#define ANSWER "printf 'gilroy-answer\\ncpython\\n3.12.0\\n./python\\n.'\n"

static void write_python(const char *script)
{
    unit_write("python", script);
    ck_assert_int_eq(chmod("python", 0700), 0);
}

START_TEST(interpreter_that_does_not_describe_itself)
{
    write_python("#!/bin/sh\n" WAIT);
    AUTO(interpreter) interpreter = {0};
    struct error err;
    ck_assert_int_eq(interpreter_open(&interpreter, "./python", &err), INTERPRETER_UNSUPPORTED);
    ck_assert_str_eq(err.message, "./python took more than 120 s to say which Python it is");
}

START_TEST(activation_script_that_does_not_end)
{
    write_python("#!/bin/sh\n" ANSWER);
    unit_write("conda-meta/history", "");
    unit_write("etc/conda/activate.d/slow.sh", WAIT);
    AUTO(interpreter) interpreter = {0};
    struct error err;
    ck_assert_int_eq(interpreter_open(&interpreter, "./python", &err), INTERPRETER_UNSUPPORTED);
    ck_assert_str_eq(err.message, "bash took more than 120 s to run the scripts in ./etc/conda/activate.d");
}

START_TEST(search_for_a_module_that_does_not_end)
{
    write_python("#!/bin/sh\n" WAIT);
    AUTO(interpreter) interpreter = {.executable = g_strdup("./python")};
    AUTO(strings) required = {0};
    strings_add(&required, "slow");
    struct error err;
    ck_assert_int_eq(interpreter_has(&interpreter, &required, NULL, &err), VERDICT_BROKEN);
    ck_assert_str_eq(err.message, "./python took more than 120 s to look for the module slow");
}

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, interpreter_that_does_not_describe_itself);
    tcase_add_test(tests, activation_script_that_does_not_end);
    tcase_add_test(tests, search_for_a_module_that_does_not_end);
}
