#include <stdlib.h>

#include "detect/draft.h"
#include "evidence/demangle.h"
#include "evidence/stacks.h"
#include "finding/mishandling.h"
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
    char *name = demangle_function(symbols[_i][0]);
    ck_assert_str_eq(name, symbols[_i][1]);
    free(name);
}

static const char *const source_names[][2] = {
    {"__pyx_pw_7pyarrow_3lib_8_Tabular_31itercolumns", "_Tabular.itercolumns"},
    {"__pyx_pw_3lib_3get_value", "get_value"},
    {"__pyx_pw_3lib_9with_lock_1wrapper", "with_lock.wrapper"},
    {"__pyx_pf_3lib_4read_csv", "read_csv"},
    {"__pyx_pf_3lib_4Tree___init__", "Tree.__init__"},
    {"__pyx_pf_3pkg_3lib_train_wrap.isra.0", "train_wrap"},
    {"_ZL35__pyx_f_3pkg_3lib_4Tree__resize_allP7_object", "Tree._resize_all"},
    {"__pyx_fuse_1_0__pyx_f_3lib_gemm", "gemm"},
    {"__pyx_f_3pkg_5other_inlined", "pkg.other.inlined"},
    {"__pyx_tp_dealloc_3lib_Tree", "Tree.tp_dealloc"},
    {"__pyx_mp_ass_subscript_3pkg_3lib_Tree", "Tree.mp_ass_subscript"},
    {"__pyx_f_99999999999999999999999lib_x", "lib_x"},
    {"_ZN5alloc7raw_vec15RawVec$LT$A$GT$4grow17h0123456789abcdefE.llvm.42",
     "alloc::raw_vec::RawVec<A>::grow"},
    {"_ZN32_$LT$a..Box$u20$as$u20$b..Fn$GT$4call17h0123456789abcdefE", "<a::Box as b::Fn>::call"},
    {"_RNvNtNtNtCs75vJTIYSa2J_3std3sys3pal4unix14abort_internal", "std::sys::pal::unix::abort_internal"},
    {"_ZN5arrow4nameB5cxx11Ev", "arrow::name"},
    {"__pyx_memoryview_fromslice", NULL},
    {"_ZN6engine6KernelIiE6launchEi", NULL},
    {"", NULL},
};

START_TEST(rust_and_cython_are_named_as_their_source_has_it)
{
    g_autofree char *name = demangle_source_name(source_names[_i][0], "lib");
    ck_assert_pstr_eq(name, source_names[_i][1]);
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

START_TEST(module_that_runs_a_librarys_code_is_not_what_python_called)
{
    struct frame callers[] = {{"_pickle.so", "load", .origin = MODULE_LIBRARY, .maker = MAKER_PYTHON},
                              {"_multiarray_umath.so", "ufunc_generic_fastcall", .origin = MODULE_LIBRARY},
                              {"parsers.abi3.so", "read", .origin = MODULE_LIBRARY}};
    struct frame inner = {"lib.abi3.so", "py_buffer", .origin = MODULE_LIBRARY}, *outer = &callers[_i];
    struct trace both = {.frames = {(struct frame *[]){&inner, outer, NULL}, .count = 2}},
                 alone = {.frames = {(struct frame *[]){outer, outer, NULL}, .count = 2}};
    ck_assert_int_eq(trace_called_in_entry(&both), 0);
    ck_assert_int_eq(trace_called_in_entry(&alone), 1);
}

START_TEST(openmp_does_not_mishandle_what_its_region_asked_for)
{
    struct frame asks = {"lib.so", "init", .origin = MODULE_LIBRARY},
                 uses = {"lib.so", "sum", .origin = MODULE_LIBRARY},
                 runtime = {"libgomp.so", "GOMP_parallel", .origin = MODULE_LIBRARY},
                 caller = {"lib.so", "reduce", .origin = MODULE_LIBRARY};
    struct trace allocation = {.frames = {(struct frame *[]){&asks, &runtime, &caller, NULL}, .count = 3}};
    struct finding crash = {.stack = {(struct frame *[]){&uses, &runtime, &caller, NULL}, .count = 3}};
    ck_assert_ptr_eq(mishandling_find(&allocation, &crash, HARM_CRASH), &caller);
}

START_TEST(dispatcher_does_not_mishandle_what_an_earlier_call_asked_for)
{
    struct frame asks = {"lib.so", "read", .origin = MODULE_LIBRARY},
                 uses = {"lib.so", "close", .origin = MODULE_LIBRARY},
                 glue = {"ext.so", "__Pyx_CyFunction_CallAsMethod", .origin = MODULE_LIBRARY};
    struct trace allocation = {.frames = {(struct frame *[]){&asks, &glue, NULL}, .count = 2}};
    struct finding crash = {.stack = {(struct frame *[]){&uses, &glue, NULL}, .count = 2}};
    ck_assert_ptr_null(mishandling_find(&allocation, &crash, HARM_CRASH));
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
    tcase_add_loop_test(tests, rust_and_cython_are_named_as_their_source_has_it, 0, COUNT_OF(source_names));
    tcase_add_loop_test(tests, modules_lose_tags_and_hashes, 0, COUNT_OF(modules));
    tcase_add_test(tests, python_line_is_the_innermost_of_the_users_code);
    tcase_add_loop_test(tests, module_that_runs_a_librarys_code_is_not_what_python_called, 0, 3);
    tcase_add_test(tests, openmp_does_not_mishandle_what_its_region_asked_for);
    tcase_add_test(tests, dispatcher_does_not_mishandle_what_an_earlier_call_asked_for);
    tcase_add_test(tests, ids_and_seeds_keep_their_released_values);
}
