#include "detect/violation.h"

#include "detect/threads.h"

static const char *describe_act(const struct event *event)
{
    static const char *const phrases[ACT_COUNT] = {
        [ACT_ALLOCATE] = "allocates Python memory", [ACT_FREE] = "frees a Python object",
        [ACT_RESIZE] = "resizes Python memory",     [ACT_DROP] = "frees a Python object",
        [ACT_CREATE] = "makes a Python object",     [ACT_RAISE] = "raises a Python exception",
        [ACT_REFER] = "changes a reference count",
    };
    uint64_t act = event->record.as.violation.act;
    if (act == ACT_DROP && strstr(event_text(event, 0), "DecRef"))
        return "drops a reference to a Python object";
    return act < ACT_COUNT ? phrases[act] : "uses Python";
}

void violation_add_history(struct finding *finding, const struct process_log *log, const struct event *event,
                           uint64_t gil_history, const struct trace *trace)
{
    const struct event *release = log_preceding(log, event, RECORD_RELEASE);
    if (!release) {
        draft_detail(finding, "GIL", "%s",
                     gil_history == GIL_NEVER_HELD        ? "this thread never had it"
                     : gil_history == GIL_RELEASED_UNSEEN ? "this thread had released it"
                                                          : "released by the interpreter's own code");
        return;
    }
    AUTO(trace) releaser = trace_of_event(release);
    const char *const *wrappers = WORDS("gil_scoped", "gil_release", "GIL");
    int at = 0;
    while (trace_is_in(&releaser, at + 1, MODULE_LIBRARY) &&
           text_has_any(trace_function(&releaser, at), wrappers))
        at++;
    object_set(&finding->released_by, trace_frame(&releaser, at));
    g_autofree char *label = frame_label(finding->released_by);
    draft_detail(finding, "GIL", "released by %s in %s", label, frame_module(finding->released_by));
    /* Of all the callers, the one that let go of the GIL says most. */
    for (int i = trace_culprit(trace) + 1; i > 0 && trace_frame(trace, i); i++)
        if (text_equals(trace_function(trace, i), label))
            object_set(&finding->caller, trace_frame(trace, i));
}

/* Whether `other` saw better who ran in the same call, where a tail call hid that from `event`. */
static bool shows_hidden_callee(const struct event *other, const struct event *event)
{
    uint64_t top = event->record.as.violation.top_frame;
    uint32_t caller = event_first_frame(event, false) + (top == TOP_FRAME_RESTORED);
    uint32_t inner = event_first_frame(other, false) + 1;
    return other->record.as.violation.top_frame < top && caller < event->record.frame_count &&
           inner < other->record.frame_count && address_equals(&other->frames[inner], &event->frames[caller]);
}

static bool is_superseded(const struct process_log *log, const struct event *event)
{
    uint32_t at = event_first_frame(event, false);
    log_foreach (log, other, RECORD_VIOLATION) {
        if (shows_hidden_callee(other, event))
            return true;
        /* The first violation is recorded again, with more of the stack that released the GIL. */
        if (other > event && at < event->record.frame_count && event_first_frame(other, false) == at &&
            at < other->record.frame_count && address_equals(&other->frames[at], &event->frames[at]) &&
            event == log_first(log, RECORD_VIOLATION))
            return true;
    }
    return false;
}

/* An interpreter is made and destroyed with no thread state, and so with no GIL to hold. */
static bool is_interpreter_bookkeeping(const struct trace *trace)
{
    for (int at = 0; trace_frame(trace, at) && !trace_is_in(trace, at, MODULE_LIBRARY); at++)
        if (text_has_any(trace_function(trace, at), WORDS("Py_NewInterpreter", "Py_EndInterpreter",
                                                          "PyInterpreterState_", "PyThreadState_")))
            return true;
    return false;
}

static void add_violation(struct sightings *found, const struct process_log *log, const struct event *event)
{
    AUTO(trace) trace = trace_of_event(event);
    if (is_interpreter_bookkeeping(&trace))
        return;
    struct finding *finding =
        draft_new(KIND_GIL_VIOLATION, &trace,
                  (event->record.as.violation.act == ACT_REFER ? trace_own_culprit : trace_culprit)(&trace));
    g_autofree char *name = frame_label(finding->culprit);
    g_autofree char *thread = thread_label(event->record.role, event->record.index, "");
    draft_title(finding, "%s %s without the GIL", name, describe_act(event));
    violation_add_history(finding, log, event, event->record.as.violation.gil_history, &trace);
    draft_detail(finding, "call", "%s, on %s", event_text(event, 0), thread);
    if (event->record.as.violation.top_frame == TOP_FRAME_UNSURE)
        draft_note(finding,
                   "%s made this call through a pointer. If that was not to Python's own function, the "
                   "culprit is its callee, which left no frame; a second step would name it.",
                   name);
    struct record when = event->record;
    if (found->count == 0)
        when.time = log_first(log, RECORD_VIOLATION)->record.time;
    sightings_add(found, (struct sighting){finding, .when = when});
}

static void detect(const struct trial_evidence *evidence G_GNUC_UNUSED, const struct process_log *log,
                   struct sightings *found)
{
    log_foreach (log, event, RECORD_VIOLATION)
        if (!is_superseded(log, event))
            add_violation(found, log, event);
}

const struct detector violation_detector = {detect, .children = true};
