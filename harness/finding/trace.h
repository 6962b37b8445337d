/* trace.h: one thread's stacks, and who in them is the culprit. Pure. */
#ifndef GILROY_FINDING_TRACE_H
#define GILROY_FINDING_TRACE_H

#include "finding/frame.h"

/* Owns all but `python`. Zeroed, it is a trace of nowhere. */
struct trace {
    struct frames frames; /* without the probe's own */
    struct python_frames python_frames;
    struct python_frame
        *python; /* the innermost line of the user's code, else the innermost of all, or NULL */
    char *test;  /* the pytest test that was running, or NULL */
};
void trace_free(struct trace *trace);

/* Frames are numbered from the innermost, and -1 is none. Names are "" where unknown. */
struct frame *trace_frame(const struct trace *trace, int at);
const char *trace_function(const struct trace *trace, int at);
bool trace_is_in(const struct trace *trace, int at, enum module_kind origin);
bool trace_is_library_code(const struct trace *trace, int at);
/* Whether it is ctypes's or cffi's way to a function. */
bool trace_is_foreign_call(const struct trace *trace, int at);
/* Whether the frames from `first` to just before `end` run Python code. */
bool trace_runs_python(const struct trace *trace, int first, int end);

/* The innermost frame outside the interpreter's core and the C library. */
int trace_culprit(const struct trace *trace);
/* The same, but none where that frame has called Python code, which is then at fault itself. */
int trace_direct_culprit(const struct trace *trace);
/* The culprit, or where that is a template of C++'s or a macro of Python's, the code that used it. */
int trace_own_culprit(const struct trace *trace);
/* The next such frame outwards, within the same call from Python. */
int trace_next_library_frame(const struct trace *trace, int after);
/* The same past calls of the C API, by which Cython's functions call each other and a getter's failure
 * reaches whoever asked for the attribute. Only Python code ends it. */
int trace_next_through_api(const struct trace *trace, int after);
int trace_caller(const struct trace *trace, int culprit);

/* The function that Python called, past any dispatcher of a binding. */
int trace_called_function(const struct trace *trace);
/* The innermost frame of the library that Python called. */
int trace_called_library(const struct trace *trace);
/* The outermost library frame before the interpreter's, from the direct culprit on. */
int trace_entry(const struct trace *trace);
/* trace_called_function, within the innermost extension's part of that call. */
int trace_called_in_entry(const struct trace *trace);

#endif
