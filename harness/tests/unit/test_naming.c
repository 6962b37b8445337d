#include <stdlib.h>

#include "detect/draft.h"
#include "evidence/stacks.h"
#include "evidence/symbols.h"
#include "plan/trial.h"
#include "tests/unit/unit.h"

static const char *const symbols[][2] = {
    {"deleter.isra.0.cold", "deleter"},
    {"memcpy@@GLIBC_2.14", "memcpy"},
    {"_ZN6engine6KernelIiE6launchEi", "engine::Kernel::launch"},
    {"_ZN12_GLOBAL__N_14freeEPv", "free"},
    {"_ZN1AlsEi", "A::operator<<"},
    {"_ZN4core3ptr4drop17h0123456789abcdefE", "core::ptr::drop"},
};

START_TEST(symbols_lose_what_changes_between_builds)
{
    char *name = symbols_plain_name(symbols[_i][0]);
    ck_assert_str_eq(name, symbols[_i][1]);
    free(name);
}

static const char *const modules[][2] = {
    {"_core.cpython-311-x86_64-linux-gnu.so", "_core"},
    {"libfoo-1a2b3c4d.so.3", "libfoo"},
    {"libblasp-r0.3.21.so", "libblasp"},
    {"libgtk-base.so", "libgtk-base"},
};

START_TEST(modules_lose_tags_and_hashes)
{
    char *stem = module_stem(modules[_i][0]);
    ck_assert_str_eq(stem, modules[_i][1]);
    free(stem);
}

START_TEST(python_line_is_the_innermost_of_the_users_code)
{
    struct trace trace = trace_of_python("Thread 0x1 (most recent call first):\n"
                                         "  File \"/usr/lib/python3.11/threading.py\", line 9 in wait\n\n"
                                         "Thread 0x2 (most recent call first):\n"
                                         "  File \"/env/site-packages/lib.py\", line 5 in call\n"
                                         "  File \"/caf\\xe9/\\u20ac.py\", line 12 in step\n" TEST_LINE
                                         "t.py::f[a (b)] (call)");
    ck_assert_str_eq(trace.python->file, "/café/€.py");
    ck_assert_int_eq(trace.python->line, 12);
    ck_assert_uint_eq(trace.python_frames.count, 2);
    ck_assert_str_eq(trace.test, "t.py::f[a (b)]");
    trace_free(&trace);
}

/* Stored histories, known files and replays depend on both. */
START_TEST(ids_and_seeds_keep_their_released_values)
{
    AUTO_OBJECT struct finding *finding = draft_placeless(KIND_GIL_VIOLATION, "bugs", "drops_list");
    ck_assert_str_eq(finding->id, "10d2e556");
    ck_assert_uint_eq(trial_seed(7, "mixed", 3), 298162582);
}

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, symbols_lose_what_changes_between_builds, 0, COUNT_OF(symbols));
    tcase_add_loop_test(tests, modules_lose_tags_and_hashes, 0, COUNT_OF(modules));
    tcase_add_test(tests, python_line_is_the_innermost_of_the_users_code);
    tcase_add_test(tests, ids_and_seeds_keep_their_released_values);
}
