/* trace.h: one thread's stacks with names, and who in them is the culprit. */
#ifndef GILROY_EVIDENCE_STACKS_H
#define GILROY_EVIDENCE_STACKS_H

#include "evidence/log.h"
#include "util/json.h"

struct trace {
    json_t *frames; /* without the probe's own */
    enum module_kind kinds[MAX_FRAMES];
    int count;
    json_t *python_frames;
    json_t *python; /* the innermost line of the user's code, else the innermost of all; borrowed, or NULL */
    char *test;     /* or NULL */
};

/* `event` may be NULL, for an empty trace. */
struct trace trace_make(const struct event *event);
void trace_free(struct trace *trace);

/* Frames are numbered from the innermost, and -1 is none. Names are "" where unknown. */
json_t *trace_frame(const struct trace *trace, int at);
const char *trace_function(const struct trace *trace, int at);
/* The innermost frame outside the interpreter's core and the C library. */
int trace_culprit(const struct trace *trace);
/* The next such frame outwards, within the same call from Python. */
int trace_next_library_frame(const struct trace *trace, int after);
int trace_caller(const struct trace *trace, int culprit);
/* "name", or "module+0x1234" where the library is stripped. The caller frees it. */
char *trace_label(const struct trace *trace, int at);

/* A new {"title", "stack", "python_stack"}. */
json_t *trace_titled(const struct trace *trace, const char *title);

/* Fills the trace's Python side from faulthandler's text. */
void trace_parse_python(struct trace *trace, const char *text);

/* "inference thread 1". `name` is the kernel's, or "". The caller frees it. */
char *thread_label(enum thread_role role, int index, const char *name);

#endif
