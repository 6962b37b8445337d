#include "finding/allocation.h"

static bool is_allocator_wrapper(const char *function)
{
    return strcasestr(function, "alloc") || text_starts_with_any(function, WORDS("std::", "__gnu_cxx::")) ||
           text_has_any(function,
                        WORDS("memalign", "operator new", "make_unique", "make_shared", "make_intrusive"));
}

static bool makes_empty_array(const char *function)
{
    return text_starts_with_any(
               function, WORDS("c10::", "PyArray_New", "PyArray_From", "PyArray_Zeros", "PyDataMem_")) ||
           text_has_any(function, WORDS("empty", "Empty", "resize", "create_out", "set_output", "strdup"));
}

static bool only_makes_room(const char *function)
{
    return is_allocator_wrapper(function) || makes_empty_array(function);
}

/* The functions are those of a runtime that is linked statically, and of its header. */
static bool is_cudas(const struct frame *frame)
{
    return text_starts_with_any(frame_module(frame), WORDS("libcudart", "libcuda.so")) ||
           text_starts_with_any(frame_function(frame), WORDS("libcudart_static_", "__cudart", "cudart::")) ||
           text_has_any(frame_function(frame), WORDS("cudaMalloc", "cudaHostAlloc", "cudaHostRegister"));
}

/* Just past the frames of the call from Python, which in Cython goes in and out of the interpreter. */
static int end_of_call(const struct trace *trace)
{
    int end = 0;
    while (trace_frame(trace, end) && !trace_runs_python(trace, end, end + 1) &&
           !trace_is_foreign_call(trace, end))
        end++;
    return end;
}

/* All that a caching allocator calls is a part of it, whatever its name. */
static int outermost_of_allocator(const struct trace *trace)
{
    for (int at = end_of_call(trace) - 1; at >= 0; at--) {
        const char *name = trace_function(trace, at);
        if (trace_is_library_code(trace, at) && !text_starts_with_any(name, WORDS("std::", "__gnu_cxx::")) &&
            text_has_any(name, WORDS("Allocator", "allocator", "MemoryPool", "cupy_4cuda_6memory",
                                     "cupy_4cuda_13pinned_memory")))
            return at;
    }
    return -1;
}

/* With no name, the driver's caller may well be a runtime that is linked into a stripped library. */
static bool is_beneath_device_wrappers(const struct trace *trace, bool on_device)
{
    int first = trace_direct_culprit(trace);
    return first >= 0 &&
           (is_cudas(trace_frame(trace, first)) ||
            (on_device && (!*trace_function(trace, first) || outermost_of_allocator(trace) >= 0)));
}

/* gpu_alloc hands a block on, but alloc_weights has a use for it. */
static bool hands_block_on(const char *function)
{
    return makes_empty_array(function) || text_starts_with_any(function, WORDS("std::", "__gnu_cxx::")) ||
           g_regex_match_simple("alloc(ate)?$|ndarray\\w*_init", function, G_REGEX_CASELESS, 0);
}

/* Failing a name, the function that Python called: that at least is none of the runtime's. */
static int device_culprit(const struct trace *trace, const struct frame *crashed_in)
{
    int allocator = outermost_of_allocator(trace), outermost = -1;
    for (int at = 0, end = end_of_call(trace); at < end; at++) {
        const char *function = trace_function(trace, at);
        if (!trace_is_library_code(trace, at) || is_cudas(trace_frame(trace, at)))
            continue;
        if (*function && (text_equals(function, frame_function(crashed_in)) ||
                          (at > allocator && !hands_block_on(function))))
            return at;
        outermost = at;
    }
    return outermost;
}

int allocation_culprit(const struct trace *allocation, const struct frame *crashed_in, bool on_device)
{
    if (is_beneath_device_wrappers(allocation, on_device))
        return device_culprit(allocation, crashed_in);
    int first = trace_direct_culprit(allocation), at = first;
    /* A wrapper that itself falls over the failure is no mere wrapper. */
    while (at >= 0 && is_allocator_wrapper(trace_function(allocation, at)) &&
           !text_equals(trace_function(allocation, at), frame_function(crashed_in)))
        at = trace_next_library_frame(allocation, at);
    return at < 0 ? first : at;
}

bool allocation_is_for_python(const struct trace *allocation, const struct frame *crashed_in)
{
    int culprit = allocation_culprit(allocation, crashed_in, true);
    const char *function = trace_function(allocation, culprit);
    return culprit < 0 || (is_beneath_device_wrappers(allocation, true) &&
                           !text_equals(function, frame_function(crashed_in)) &&
                           (hands_block_on(function) || culprit <= outermost_of_allocator(allocation)));
}

bool allocation_is_users_empty(const struct trace *allocation)
{
    int called = trace_entry(allocation);
    return strstr(trace_function(allocation, called), "empty") && allocation->python &&
           allocation->python == innermost(allocation->python_frames);
}

int allocation_owner(const struct trace *allocation, bool on_device)
{
    int unnamed = -1, last = -1;
    if (allocation_is_users_empty(allocation))
        return trace_entry(allocation);
    if (is_beneath_device_wrappers(allocation, on_device))
        return device_culprit(allocation, NULL);
    for (int at = trace_direct_culprit(allocation); at >= 0 && !trace_is_foreign_call(allocation, at);
         at = trace_next_library_frame(allocation, at)) {
        const char *function = trace_function(allocation, at);
        if (*function && !only_makes_room(function))
            return at;
        unnamed = unnamed < 0 && !*function ? at : unnamed;
        last = at;
    }
    return unnamed >= 0 ? unnamed : last;
}

/* NumPy's core makes whatever is asked of it, and a stripped function is known only by its name. */
static bool only_obliges(const struct frame *frame)
{
    const char *name = frame_name(frame);
    return !*name || only_makes_room(name) || text_equals(name, "create") ||
           g_str_has_prefix(name, "__Pyx_") || g_str_has_prefix(frame->module, "_multiarray_umath");
}

int allocation_asker(const struct trace *allocation)
{
    int owner = allocation_owner(allocation, false), at = owner;
    while (trace_frame(allocation, at) &&
           (!trace_is_library_code(allocation, at) || trace_is_foreign_call(allocation, at) ||
            only_obliges(trace_frame(allocation, at))))
        at++;
    return trace_frame(allocation, at) && !trace_runs_python(allocation, owner, at) ? at : owner;
}
