/* violation.c: findings for the use of Python without the GIL, or through a freed thread state. */
#include <stdlib.h>
#include <string.h>

#include "detect/detectors.h"

static const char *describe_act(const struct event *event)
{
    static const char *const phrases[ACT_COUNT] = {
        [ACT_ALLOCATE] = "allocates Python memory", [ACT_FREE] = "frees a Python object",
        [ACT_RESIZE] = "resizes Python memory",     [ACT_DROP] = "frees a Python object",
        [ACT_CREATE] = "makes a Python object",     [ACT_RAISE] = "raises a Python exception",
    };
    uint64_t act = event->record.values[0];
    if (act == ACT_DROP && strstr(event_text(event, 0), "DecRef"))
        return "drops a reference to a Python object";
    return act < ACT_COUNT ? phrases[act] : "uses Python";
}

static bool is_gil_wrapper(const char *function)
{
    return strstr(function, "gil_scoped") || strstr(function, "gil_release") || strstr(function, "GIL");
}

void diagnose_gil_history(json_t *finding, const struct process_log *log, const struct event *event,
                          enum gil_history history, const struct trace *trace)
{
    const struct event *release = log_preceding(log, event, RECORD_RELEASE);
    if (!release) {
        draft_detail(finding, "GIL", "%s",
                     history == GIL_NEVER_HELD ? "this thread never had it"
                                               : "released by the interpreter's own code");
        return;
    }
    struct trace releaser = trace_make(release);
    int at = 0;
    while (at + 1 < releaser.count && releaser.kinds[at + 1] == MODULE_LIBRARY &&
           is_gil_wrapper(trace_function(&releaser, at)))
        at++;
    char *label = trace_label(&releaser, at);
    draft_detail(finding, "GIL", "released by %s in %s", label,
                 json_get_text(trace_frame(&releaser, at), "module"));
    json_object_set(finding, "released_by", trace_frame(&releaser, at));
    /* Of all the callers, the one that let go of the GIL says most. */
    for (int i = trace_culprit(trace) + 1; i > 0 && i < trace->count; i++)
        if (strcmp(trace_function(trace, i), label) == 0)
            json_object_set(finding, "caller", trace_frame(trace, i));
    free(label);
    trace_free(&releaser);
}

static uint32_t first_library_frame(const struct event *event)
{
    return event_first_frame(event, false);
}

/* Whether `other` saw better who ran in the same call, where a tail call hid that from `event`. */
static bool shows_hidden_callee(const struct event *other, const struct event *event)
{
    uint64_t top = event->record.values[2];
    uint32_t caller = first_library_frame(event) + (top == TOP_FRAME_RESTORED),
             inner = first_library_frame(other) + 1;
    return other->record.values[2] < top && caller < event->record.frame_count &&
           inner < other->record.frame_count && frame_equals(&other->frames[inner], &event->frames[caller]);
}

static bool is_superseded(const struct process_log *log, const struct event *event)
{
    uint32_t at = first_library_frame(event);
    log_foreach (log, other, RECORD_VIOLATION) {
        if (shows_hidden_callee(other, event))
            return true;
        /* The first violation is recorded again, with more of the stack that released the GIL. */
        if (other > event && at < event->record.frame_count && first_library_frame(other) == at &&
            at < other->record.frame_count && frame_equals(&other->frames[at], &event->frames[at]) &&
            event == log_first(log, RECORD_VIOLATION))
            return true;
    }
    return false;
}

/* An interpreter is made and destroyed with no thread state, and so with no GIL to hold. */
static bool is_interpreter_bookkeeping(const struct trace *trace)
{
    for (int at = 0; at < trace->count && trace->kinds[at] != MODULE_LIBRARY; at++) {
        const char *function = trace_function(trace, at);
        if (strstr(function, "Py_NewInterpreter") || strstr(function, "Py_EndInterpreter") ||
            strstr(function, "PyInterpreterState_") || strstr(function, "PyThreadState_"))
            return true;
    }
    return false;
}

static void add_violation(struct sightings *list, const struct process_log *log, const struct event *event,
                          const struct trace *trace)
{
    int culprit = trace_culprit(trace);
    char *name = trace_label(trace, culprit),
         *thread = thread_label(event->record.role, event->record.index, "");
    json_t *finding = draft_new("gil-violation", trace, culprit);
    draft_title(finding, "%s %s without the GIL", name, describe_act(event));
    diagnose_gil_history(finding, log, event, (enum gil_history)event->record.values[1], trace);
    draft_detail(finding, "call", "%s, on %s", event_text(event, 0), thread);
    if (event->record.values[2] == TOP_FRAME_UNSURE)
        draft_note(finding,
                   "%s made this call through a pointer. If that was not to Python's own function, the "
                   "culprit is its callee, which left no frame; a second step would name it.",
                   name);
    struct record when = event->record;
    if (list->count == 0)
        when.time = log_first(log, RECORD_VIOLATION)->record.time;
    sightings_add(list, finding, &when, "gil-violation");
    free(thread);
    free(name);
}

void diagnose_violations(struct sightings *list, const struct process_log *log)
{
    log_foreach (log, event, RECORD_VIOLATION) {
        if (is_superseded(log, event))
            continue;
        struct trace trace = trace_make(event);
        if (!is_interpreter_bookkeeping(&trace))
            add_violation(list, log, event, &trace);
        trace_free(&trace);
    }
}

json_t *diagnose_freed_state(const struct process_log *log, const char *kind)
{
    const struct event *event = log_first(log, RECORD_FREED_STATE);
    if (!event)
        return NULL;
    struct trace trace = trace_make(event);
    int culprit = trace_culprit(&trace);
    char *name = trace_label(&trace, culprit);
    json_t *finding = draft_new(kind, &trace, culprit);
    draft_title(finding, "%s uses a freed thread state", name);
    if (event->record.role != ROLE_INFERENCE)
        draft_detail(finding, "thread state",
                     "freed when this thread last gave the GIL back, then passed to %s",
                     event_text(event, 0));
    else if (event->record.values[0] == 0)
        draft_detail(finding, "thread state", "freed after the first step, then passed to %s",
                     event_text(event, 0));
    else
        draft_detail(finding, "thread state", "freed after step %llu, then passed to %s",
                     (unsigned long long)event->record.values[0] + 1, event_text(event, 0));
    free(name);
    trace_free(&trace);
    return finding;
}
