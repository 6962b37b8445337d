#include "evidence/stacks.h"

#include <stdlib.h>
#include <string.h>

#include "evidence/symbols.h"

static bool is_users_code(const char *file)
{
    return file[0] != '<' && !strstr(file, "/lib/python3") && !strstr(file, "-packages/");
}

/* faulthandler writes what is not ASCII as \xe9, \u20ac or \U0001f600. */
static json_t *unescape(const char *start, const char *end)
{
    char *text = xcalloc((size_t)(end - start) + 1, 1), *to = text;
    while (start < end) {
        int digits = start[0] != '\\'  ? 0
                     : start[1] == 'x' ? 2
                     : start[1] == 'u' ? 4
                     : start[1] == 'U' ? 8
                                       : 0;
        if (!digits || end - start < 2 + digits || (int)strspn(start + 2, "0123456789abcdef") < digits) {
            *to++ = *start++;
            continue;
        }
        char hex[9] = "";
        unsigned long code = strtoul(memcpy(hex, start + 2, (size_t)digits), NULL, 16);
        int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
        *to++ = (char)((following ? 0xff00U >> (following + 1) : 0) | code >> 6 * following);
        while (following-- > 0)
            *to++ = (char)(0x80 | (code >> 6 * following & 0x3f));
        start += 2 + digits;
    }
    json_t *result = json_text(text);
    free(text);
    return result;
}

/*   File "x.py", line 3 in step */
static json_t *parse_python_frame(const char *line, const char *end)
{
    static const char opening[] = "  File \"", middle[] = "\", line ";
    const char *file_end = memmem(line, (size_t)(end - line), middle, strlen(middle));
    const char *name = file_end ? memmem(file_end, (size_t)(end - file_end), " in ", 4) : NULL;
    if (!g_str_has_prefix(line, opening) || !name || file_end < line + strlen(opening))
        return NULL;
    return json_pack("{sosIso}", "file", unescape(line + strlen(opening), file_end), "line",
                     (json_int_t)strtol(file_end + strlen(middle), NULL, 10), "function",
                     unescape(name + 4, end));
}

static json_t *innermost_of_user(json_t *frames)
{
    for (size_t i = 0; i < json_array_size(frames); i++)
        if (is_users_code(json_get_text(json_array_get(frames, i), "file")))
            return json_array_get(frames, i);
    return NULL;
}

void trace_parse_python(struct trace *trace, const char *text)
{
    /* Of several threads' stacks, the first in the user's code is the one that was waiting for this thread.
     */
    json_t *frames = json_array();
    trace->python_frames = json_array();
    bool more = true;
    for (const char *line = text, *end; more; line = end + 1) {
        end = line + strcspn(line, "\n");
        more = *end != '\0';
        json_t *frame = parse_python_frame(line, end);
        if (frame)
            json_array_append_new(frames, frame);
        if (frame && *end)
            continue;
        if (!json_array_size(trace->python_frames) ||
            (!innermost_of_user(trace->python_frames) && innermost_of_user(frames))) {
            json_array_clear(trace->python_frames);
            json_array_extend(trace->python_frames, frames);
        }
        json_array_clear(frames);
    }
    json_decref(frames);
    trace->python = innermost_of_user(trace->python_frames);
    if (!trace->python)
        trace->python = json_array_get(trace->python_frames, 0);
    const char *test = strstr(text, TEST_LINE), *phase = test ? strrchr(test, '(') : NULL;
    if (test) {
        test += strlen(TEST_LINE);
        trace->test =
            g_strdup_printf("%.*s", phase > test ? (int)(phase - test) - 1 : (int)strlen(test), test);
    }
}

struct trace trace_make(const struct event *event)
{
    struct trace trace = {.frames = json_array()};
    for (uint32_t i = 0; event && i < event->record.frame_count; i++) {
        if (event->frames[i].kind == MODULE_PROBE)
            continue;
        trace.kinds[trace.count++] = event->frames[i].kind;
        json_array_append_new(trace.frames, symbols_describe(&event->frames[i]));
    }
    trace_parse_python(&trace, event ? event->python_stack : "");
    return trace;
}

void trace_free(struct trace *trace)
{
    json_decref(trace->frames);
    json_decref(trace->python_frames);
    free(trace->test);
    *trace = (struct trace){0};
}

json_t *trace_frame(const struct trace *trace, int at)
{
    return at < 0 ? NULL : json_array_get(trace->frames, (size_t)at);
}

const char *trace_function(const struct trace *trace, int at)
{
    return json_get_text(trace_frame(trace, at), "function");
}

/* What headers define in an unoptimised build, and a C++ runtime that is linked in, are not the library's
 * own. */
static bool is_from_a_header(const char *function)
{
    static const char *const prefixes[] = {
        "Py_DECREF",
        "Py_XDECREF",
        "_Py_DECREF",
        "_Py_XDECREF",
        "pybind11::handle::",
        "pybind11::object::",
        "__gthread_",
        "std::mutex::",
        "std::lock_guard",
        "std::unique_lock",
        "std::thread::join",
        "std::shared_mutex::",
        "std::recursive_mutex::",
        "std::__glibcxx_",
        "__clang_call_terminate",
        "__cxa_",
        "__cxxabiv1::",
        "__gnu_cxx::__verbose_terminate",
        "__gxx_personality",
        "_Unwind_",
        "std::terminate",
        "std::__throw_",
        "execute_native_thread_routine",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (g_str_has_prefix(function, prefixes[i]))
            return true;
    return false;
}

static bool is_library_code(const struct trace *trace, int at)
{
    return trace->kinds[at] == MODULE_LIBRARY && !is_from_a_header(trace_function(trace, at));
}

int trace_culprit(const struct trace *trace)
{
    for (int at = 0; at < trace->count; at++)
        if (is_library_code(trace, at))
            return at;
    return -1;
}

int trace_next_library_frame(const struct trace *trace, int after)
{
    for (int at = after + 1; after >= 0 && at < trace->count && trace->kinds[at] != MODULE_INTERPRETER; at++)
        if (is_library_code(trace, at))
            return at;
    return -1;
}

int trace_caller(const struct trace *trace, int culprit)
{
    const char *module = json_get_text(trace_frame(trace, culprit), "module");
    int nearest = trace_next_library_frame(trace, culprit);
    for (int at = nearest; at >= 0; at = trace_next_library_frame(trace, at))
        if (strcmp(json_get_text(trace_frame(trace, at), "module"), module) != 0)
            return at;
    return nearest;
}

char *trace_label(const struct trace *trace, int at)
{
    const json_t *frame = trace_frame(trace, at);
    if (!frame)
        return g_strdup("the interpreter");
    if (*trace_function(trace, at))
        return g_strdup(trace_function(trace, at));
    const char *module = json_get_text(frame, "module"), *tag = strstr(module, ".cpython-");
    return g_strdup_printf("%.*s%s+0x%llx", tag ? (int)(tag - module) : (int)strlen(module), module,
                           tag ? ".so" : "", (unsigned long long)json_get_integer(frame, "offset"));
}

json_t *trace_titled(const struct trace *trace, const char *title)
{
    return json_pack("{sosOsO}", "title", json_text(title), "stack", trace->frames, "python_stack",
                     trace->python_frames);
}

char *thread_label(enum thread_role role, int index, const char *name)
{
    switch (role) {
    case ROLE_MAIN:
        return g_strdup("the main thread");
    case ROLE_INFERENCE:
        return g_strdup_printf("inference thread %d", index);
    case ROLE_CHURN:
        return g_strdup_printf("churn thread %d", index);
    case ROLE_OOM:
        return g_strdup_printf("OOM thread %d", index);
    default:
        /* A thread that never named itself has the interpreter's name. */
        return *name && !g_str_has_prefix(name, "python") ? g_strdup_printf("thread \"%s\"", name)
                                                          : g_strdup("a worker thread");
    }
}
