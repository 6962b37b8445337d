/* collection.c: names the call in which the collector ran, or the thread on which objects were dropped. */
#include "detect/provoked.h"
#include "detect/threads.h"
#include "util/files.h"

/* One that was still running, else the last on the thread that went wrong, else the last of all. */
static const struct event *find_collection(const struct provoked *provoked)
{
    const struct event *best = NULL;
    int best_score = -1;
    log_foreach (provoked->log, event, RECORD_COLLECTION) {
        int score =
            2 * !event->record.as.collection.is_over + (event->record.tid == provoked->sighting->when.tid);
        if (event->record.time <= provoked->sighting->when.time &&
            (score > best_score || (score == best_score && event->record.time > best->record.time))) {
            best = event;
            best_score = score;
        }
    }
    return best;
}

/* The library's function, or else the outermost of the interpreter's that does more than pass a call on. */
static char *name_call(const struct trace *trace)
{
    const char *name = "";
    if (trace_direct_culprit(trace) >= 0)
        return frame_label(trace_frame(trace, trace_direct_culprit(trace)));
    for (int at = 0; trace_frame(trace, at) && !trace_runs_python(trace, at, at + 1); at++) {
        const char *function = trace_function(trace, at);
        if (*function && !text_has_any(function, WORDS("call", "Call", "gc", "GC", "collect", "ending")))
            name = function;
    }
    return g_strdup(*name ? name : python_frame_function(innermost(trace->python_frames)));
}

static enum ruling describe(const struct provoked *provoked)
{
    const struct event *collection = find_collection(provoked),
                       *handed = provoked_last(provoked, RECORD_HANDED_OVER);
    bool is_elsewhere = handed && handed->record.tid == provoked->sighting->when.tid;
    /* Another thread's collection may be holding up a drop, but it does not crash one. */
    bool is_running =
        collection && !collection->record.as.collection.is_over &&
        (!is_elsewhere || collection->record.tid == handed->record.tid || provoked->finding->cycle.count);
    /* An object that must stay on its thread may say so as it is dropped. */
    if (finding_is(provoked->finding, KIND_EXCEPTION) && provoked->sighting->when.role == ROLE_PROVOKER)
        return RULING_NOTHING;
    if (handed && !is_running)
        provoked_describe(provoked, "a step's objects were dropped on another thread than made them");
    if (!collection || (is_elsewhere && !is_running))
        return handed ? RULING_PROVOKED : RULING_UNRELATED;
    AUTO(trace) trace = trace_of_event(collection);
    g_autofree char *call = name_call(&trace),
                    *thread = thread_label(collection->record.role, collection->record.index, "");
    g_autofree char *line =
        trace.python ? g_strdup_printf(" at %s:%" PRId64, path_name(trace.python->file), trace.python->line)
                     : NULL;
    const char *when = is_running ? "a collection was running" : "the last collection ran";
    if (collection->record.role == ROLE_PROVOKER) {
        provoked_describe(provoked, "%s on a thread that takes no steps", when);
        return RULING_PROVOKED;
    }
    provoked_describe(provoked, "%s inside %s%s, on %s", when, call, line ? line : "", thread);
    draft_add_stack(provoked->finding, &trace, "where the collection began");
    draft_note(provoked->finding,
               "Any finaliser that a collection runs may let go of the GIL, and gilroy keeps one that does.");
    return RULING_PROVOKED;
}

/* Python code may rightly count on its own thread to end a `with` in a generator that it drops. */
static enum ruling judge(const struct provoked *provoked)
{
    const struct finding *finding = provoked->finding;
    enum ruling ruling = describe(provoked);
    bool is_stall = finding_is(finding, KIND_DEADLOCK) || finding_is(finding, KIND_HANG);
    bool is_librarys = provoked->evidence->facts.way == WAY_GC_ELSEWHERE
                           ? is_stall && finding->culprit && provoked_blames_library(provoked)
                           : !finding_is(finding, KIND_EXCEPTION) || provoked_blames_library(provoked);
    bool is_native = finding->kind->only_native || provoked->sighting->harm == HARM_SYSTEM_ERROR;
    return ruling != RULING_PROVOKED || is_native || is_librarys ? ruling : RULING_BLAMELESS;
}

const struct provocation_reader collection_reader = {.judge = judge};
