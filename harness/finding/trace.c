#include "finding/trace.h"

void trace_free(struct trace *trace)
{
    objects_free(&trace->frames);
    objects_free(&trace->python_frames);
    g_free(trace->test);
}

struct frame *trace_frame(const struct trace *trace, int at)
{
    return at < 0 || (size_t)at >= trace->frames.count ? NULL : trace->frames.items[at];
}

const char *trace_function(const struct trace *trace, int at)
{
    return frame_function(trace_frame(trace, at));
}

bool trace_is_in(const struct trace *trace, int at, enum module_kind origin)
{
    return trace_frame(trace, at) && trace_frame(trace, at)->origin == origin;
}

bool trace_runs_python(const struct trace *trace, int first, int end)
{
    while (first < end && !strstr(trace_function(trace, first), "_PyEval_EvalFrame"))
        first++;
    return first < end;
}

/* What headers define in an unoptimised build, and a C++ runtime that is linked in, are not the library's
 * own. */
bool trace_is_library_code(const struct trace *trace, int at)
{
    const char *const *from_headers =
        WORDS("Py_DECREF", "Py_XDECREF", "_Py_DECREF", "_Py_XDECREF",
              "pybind11::handle::", "pybind11::object::", "__gthread_", "std::mutex::", "std::lock_guard",
              "std::unique_lock", "std::thread::join",
              "std::shared_mutex::", "std::recursive_mutex::", "std::__glibcxx_", "__clang_call_terminate",
              "__cxa_", "__cxxabiv1::", "__gnu_cxx::__verbose_terminate", "__gxx_personality", "_Unwind_",
              "std::terminate", "std::__throw_", "execute_native_thread_routine");
    return trace_is_in(trace, at, MODULE_LIBRARY) &&
           !text_starts_with_any(trace_function(trace, at), from_headers);
}

int trace_culprit(const struct trace *trace)
{
    for (int at = 0; trace_frame(trace, at); at++)
        if (trace_is_library_code(trace, at))
            return at;
    return -1;
}

int trace_direct_culprit(const struct trace *trace)
{
    int culprit = trace_culprit(trace);
    return trace_runs_python(trace, 0, culprit) ? -1 : culprit;
}

int trace_next_library_frame(const struct trace *trace, int after)
{
    for (int at = after + 1;
         after >= 0 && trace_frame(trace, at) && !trace_is_in(trace, at, MODULE_INTERPRETER); at++)
        if (trace_is_library_code(trace, at))
            return at;
    return -1;
}

int trace_next_through_api(const struct trace *trace, int after)
{
    for (int at = after + 1; after >= 0 && trace_frame(trace, at) && !trace_runs_python(trace, at, at + 1);
         at++)
        if (trace_is_library_code(trace, at))
            return at;
    return -1;
}

int trace_own_culprit(const struct trace *trace)
{
    const char *const *borrowed = WORDS("std::", "__gnu_cxx::", "Py_INCREF", "Py_XINCREF", "_Py_INCREF",
                                        "_Py_XINCREF", "_Py_NewRef", "_Py_XNewRef");
    int at = trace_culprit(trace);
    while (at >= 0 && text_starts_with_any(trace_function(trace, at), borrowed))
        at = trace_next_library_frame(trace, at);
    return at < 0 ? trace_culprit(trace) : at;
}

int trace_caller(const struct trace *trace, int culprit)
{
    int nearest = trace_next_library_frame(trace, culprit);
    for (int at = nearest; at >= 0; at = trace_next_library_frame(trace, at))
        if (!text_equals(frame_module(trace_frame(trace, at)), frame_module(trace_frame(trace, culprit))))
            return at;
    return nearest;
}

bool trace_is_foreign_call(const struct trace *trace, int at)
{
    return text_starts_with_any(frame_module(trace_frame(trace, at)),
                                WORDS("_ctypes", "libffi", "_cffi_backend"));
}

int trace_called_function(const struct trace *trace)
{
    int called = -1, outermost = -1;
    for (int at = 0; trace_frame(trace, at); at++) {
        const char *function = trace_function(trace, at);
        bool dispatches =
            trace_is_foreign_call(trace, at) ||
            text_has_any(function, WORDS("pybind11::", "nanobind::", "__Pyx_CyFunction", "pyo3::"));
        outermost = trace_is_library_code(trace, at) ? at : outermost;
        called = trace_is_library_code(trace, at) && !dispatches ? at : called;
    }
    return called >= 0 ? called : outermost;
}

int trace_called_library(const struct trace *trace)
{
    int innermost = -1;
    for (int at = trace_direct_culprit(trace); at >= 0 && !trace_is_foreign_call(trace, at);
         at = trace_next_library_frame(trace, at))
        if (innermost < 0 ||
            !text_equals(trace_frame(trace, at)->module, trace_frame(trace, innermost)->module))
            innermost = at;
    return innermost;
}

int trace_entry(const struct trace *trace)
{
    int entry = -1;
    for (int at = trace_direct_culprit(trace); at >= 0; at = trace_next_library_frame(trace, at))
        entry = at;
    return entry;
}

/* It runs other libraries' code for them, as pickle, NumPy's ufuncs and OpenMP do. */
static bool only_calls_on(const struct frame *frame)
{
    return frame->maker == MAKER_PYTHON ||
           text_starts_with_any(frame->module, WORDS("_multiarray_umath", "libgomp", "libomp", "libiomp"));
}

int trace_called_in_entry(const struct trace *trace)
{
    int entry = -1;
    const char *extension = NULL;
    for (int at = trace_direct_culprit(trace); at >= 0; at = trace_next_library_frame(trace, at)) {
        const struct frame *frame = trace_frame(trace, at);
        bool is_extension = module_is_extension(frame->module);
        if (only_calls_on(frame))
            continue;
        /* Cython calls another extension's functions as directly as Python does. */
        if (extension && is_extension && !text_equals(frame->module, extension))
            break;
        extension = is_extension ? frame->module : extension;
        entry = at;
    }
    entry = entry < 0 ? trace_entry(trace) : entry;
    struct trace call = {.frames = {trace->frames.items, .count = (size_t)entry + 1}};
    return trace_called_function(&call);
}
