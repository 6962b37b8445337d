/* crash.c: findings for fatal signals and the memory errors behind them. */
#include <stdlib.h>
#include <string.h>

#include "detect/detectors.h"
#include "detect/words.h"

struct crash {
    const struct process_log *log;
    const struct event *event;
    struct trace trace;
    int culprit;
    char *name, *output;
};

static bool contains_any(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (strstr(text, *words))
            return true;
    return false;
}

#define ANY(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool is_in_allocator(const struct crash *crash)
{
    if (crash->event->record.values[2] & CRASH_IN_ALLOCATOR)
        return true;
    for (int at = 0; at < crash->trace.count && at != crash->culprit; at++) {
        const char *function = trace_function(&crash->trace, at);
        if (strstr(function, "_PyEval_"))
            break;
        if (strcmp(function, "free") == 0 || strcmp(function, "cfree") == 0 ||
            contains_any(function,
                         ANY("malloc", "calloc", "realloc", "memalign", "_free", "PyMem_", "PyObject_Free",
                             "PyObject_Malloc", "PyObject_Calloc", "PyObject_Realloc", "mi_page")))
            return true;
    }
    return false;
}

/* The C API function that the culprit was in, where that needs the GIL and the thread lacked it. */
static const char *unlocked_api(const struct crash *crash)
{
    int entry = crash->culprit - 1;
    while (entry >= 0 && crash->trace.kinds[entry] == MODULE_LIBRARY)
        entry--;
    if (crash->event->record.values[3] == GIL_HELD || entry < 0 ||
        crash->trace.kinds[entry] != MODULE_INTERPRETER)
        return NULL;
    /* Beneath running Python code, the interpreter may have released the GIL itself. */
    for (int at = 1; at < entry; at++)
        if (strstr(trace_function(&crash->trace, at), "_PyEval_EvalFrame"))
            return NULL;
    const char *function = trace_function(&crash->trace, entry);
    if (contains_any(function,
                     ANY("PyEval_Restore", "PyEval_Acquire", "PyGILState_Ensure", "PyThread_", "PyMem_Raw",
                         "PyThreadState_New", "PyThreadState_Swap", "Py_FatalError")) &&
        !strstr(crash->output, "GIL"))
        return NULL;
    return *function ? function : "Python's C API";
}

static json_t *draft_unlocked_call(const struct crash *crash, const char *function)
{
    json_t *finding = draft_new("gil-violation", &crash->trace, crash->culprit);
    draft_title(finding, "%s calls %s without the GIL", crash->name, function);
    diagnose_gil_history(finding, crash->log, crash->event, (enum gil_history)crash->event->record.values[3],
                         &crash->trace);
    return finding;
}

static void add_block_history(json_t *finding, const struct process_log *log, const struct event *error)
{
    for (const struct event *event = error; (event = log_preceding(log, event, RECORD_BLOCK));) {
        struct trace trace = trace_make(event);
        char *name = trace_label(&trace, trace_culprit(&trace));
        draft_detail(finding, event->record.values[0] ? "freed by" : "allocated by", "%s", name);
        draft_add_stack(finding, &trace,
                        event->record.values[0] ? "where the block was freed"
                                                : "where the block was allocated");
        free(name);
        trace_free(&trace);
    }
}

static json_t *draft_memory_error(const struct crash *crash, const struct event *error)
{
    const uint64_t *values = error->record.values;
    bool at_free = crash->event->record.values[0] == SIGABRT;
    /* Damage that shows only when its block is freed is more likely the work of whoever made the block. */
    const struct event *made =
        at_free && values[0] <= MEMORY_UNDERRUN ? log_preceding(crash->log, error, RECORD_BLOCK) : NULL;
    struct trace maker = trace_make(made);
    bool blame_maker = crash->culprit < 0 && trace_culprit(&maker) >= 0;
    json_t *finding = draft_new("crash", blame_maker ? &maker : &crash->trace,
                                blame_maker ? trace_culprit(&maker) : crash->culprit);
    if (crash->trace.python)
        json_object_set(finding, "python", crash->trace.python);
    struct short_text size = text_bytes(values[1]);
    if (values[0] == MEMORY_USE_AFTER_FREE)
        draft_title(finding, "%s uses a block of %s after it was freed", crash->name, size.text);
    else if (values[0] == MEMORY_DOUBLE_FREE)
        draft_title(finding, "%s frees a block of %s twice", crash->name, size.text);
    else if (values[0] == MEMORY_WRONG_FAMILY && values[2])
        draft_title(finding, "%s frees a pointer into a block from %s, not to its start", crash->name,
                    event_text(error, 0));
    else if (values[0] == MEMORY_WRONG_FAMILY)
        draft_title(finding, "%s frees a block from %s through the wrong allocator, that of %s", crash->name,
                    event_text(error, 0), event_text(error, 1));
    else if (at_free)
        draft_title(finding, "%s frees a block of %s that was written %s", crash->name, size.text,
                    values[0] == MEMORY_OVERRUN ? "past its end (an overrun)"
                                                : "before its start (an underrun)");
    else
        draft_title(finding, "%s writes past the end of a block of %s (an overrun)", crash->name, size.text);
    draft_detail(finding, "block", "from %s, touched at offset %lld", event_text(error, 0),
                 (long long)values[2]);
    add_block_history(finding, crash->log, error);
    trace_free(&maker);
    return finding;
}

/* The line in which a runtime or a checker said why it stopped, from after `marker`. */
static char *line_after(const char *output, const char *marker)
{
    const char *last = NULL;
    for (const char *at = output; (at = strstr(at, marker)); at++)
        last = at + strlen(marker);
    return last ? g_strdup_printf("%.*s", (int)strcspn(last, "\n"), last) : NULL;
}

static bool title_from_output(json_t *finding, const struct crash *crash)
{
    static const struct {
        const char *marker, *lead;
    } reasons[] = {
        {"SUMMARY: AddressSanitizer: ", "fails AddressSanitizer's check:"},
        {"terminate called after throwing an instance of ", "throws a C++ exception that nothing catches:"},
        {"terminate called ", "calls std::terminate"},
        {"Fatal Python error: _PyMem_DebugRawFree: ",
         "frees a block that earlier code damaged; PYTHONMALLOC=debug finds a"},
        {"Fatal Python error: ", "ends in a fatal Python error:"},
        {": Assertion ", "fails the assertion"},
    };
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        char *line = line_after(crash->output, reasons[i].marker),
             *what = line_after(crash->output, "  what():  ");
        /* Once the stack has been unwound, the thrower is no longer on it. */
        const char *who =
            crash->culprit < 0 && strstr(reasons[i].marker, "terminate") ? "native code" : crash->name;
        if (line)
            draft_title(finding, "%s %s %.*s", who, reasons[i].lead, i ? 200 : (int)strcspn(line, " "), line);
        if (line && what)
            draft_detail(finding, "what()", "%.300s", what);
        bool found = line != NULL;
        free(what);
        free(line);
        if (found)
            return true;
    }
    return false;
}

/* A stack overflows wherever it happens to be deepest. The culprit is the function that recurs. */
static int find_recursion(const struct trace *trace)
{
    int best = trace_culprit(trace), best_count = 0;
    for (int at = 0; at < trace->count; at++) {
        int count = 0;
        for (int other = 0; trace->kinds[at] == MODULE_LIBRARY && other < trace->count; other++)
            count += json_equal(trace_frame(trace, at), trace_frame(trace, other));
        if (count > 2 && (count > best_count + 1 ||
                          (count >= best_count - 1 &&
                           strcmp(trace_function(trace, at), trace_function(trace, best)) < 0))) {
            best = at;
            best_count = count;
        }
    }
    return best;
}

static json_t *draft_signal(const struct crash *crash, bool in_allocator, const char *subject)
{
    const uint64_t *values = crash->event->record.values;
    json_t *finding = draft_new("crash", &crash->trace, crash->culprit);
    if (values[2] & CRASH_SENT)
        draft_title(finding, "another process sent %s", words_signal((int)values[0]).text);
    else if (values[2] & CRASH_STACK_OVERFLOW)
        draft_title(finding, "stack overflow in %s", crash->name);
    else if (in_allocator)
        draft_title(finding, "%s inside an allocator, on a heap that was damaged earlier",
                    words_crash((int)values[0]));
    else if (values[0] != SIGABRT || !title_from_output(finding, crash))
        draft_title(finding, "%s in %s", words_crash((int)values[0]),
                    crash->culprit < 0 && values[0] != SIGABRT && *trace_function(&crash->trace, 0)
                        ? trace_function(&crash->trace, 0)
                        : crash->name);
    if (in_allocator) {
        draft_identify(finding, subject, "damaged heap");
        draft_note(finding, "The place of this crash is probably innocent: it only met the damage.");
    }
    return finding;
}

static void describe_signal(json_t *finding, const struct crash *crash)
{
    const struct record *record = &crash->event->record;
    char *thread = thread_label(record->role, record->index, event_text(crash->event, 0));
    json_object_set_new(finding, "signal", json_text(words_signal((int)record->values[0]).text));
    if (record->values[2] & CRASH_HAS_ADDRESS)
        json_object_set_new(finding, "address", json_textf("0x%llx", (unsigned long long)record->values[1]));
    draft_detail(finding, "signal", "%s%s%s", json_get_text(finding, "signal"),
                 json_object_get(finding, "address") ? " at address " : "",
                 json_get_text(finding, "address"));
    json_object_set_new(finding, "thread", json_text(thread));
    draft_detail(finding, "thread", "%s%s", thread,
                 crash->log->header.stage == STAGE_SHUTDOWN ? ", while the interpreter was shutting down"
                                                            : "");
    if (record->role == ROLE_LIBRARY && crash->trace.python && record->values[3] == GIL_NEVER_HELD)
        draft_note(finding, "The Python line is another thread's, which was only waiting for this one.");
    json_object_set_new(finding, "output", json_text(crash->output));
    diagnose_other_threads(finding, crash->log, &record->tid, 1);
    free(thread);
}

void diagnose_crash(struct sightings *list, const struct outcome *outcome, const struct process_log *log,
                    const struct diagnosis_settings *settings)
{
    struct crash crash = {
        .log = log, .event = log_first(log, RECORD_CRASH), .output = outcome_last_output(outcome, log)};
    crash.trace = trace_make(crash.event);
    crash.culprit = crash.event->record.values[2] & CRASH_STACK_OVERFLOW ? find_recursion(&crash.trace)
                                                                         : trace_culprit(&crash.trace);
    crash.name = trace_label(&crash.trace, crash.culprit);
    const struct event *error = log_first(log, RECORD_BAD_MEMORY);
    const char *function = settings->guard && !error ? unlocked_api(&crash) : NULL;
    bool checked =
        contains_any(crash.output, ANY("Debug memory block at address", "SUMMARY: AddressSanitizer"));
    bool in_allocator = false;
    json_t *finding = diagnose_freed_state(log, "crash");
    bool first_bad_act = finding || error || checked;
    if (!finding && error)
        finding = draft_memory_error(&crash, error);
    if (!finding && function)
        finding = draft_unlocked_call(&crash, function);
    if (!finding) {
        in_allocator = !checked && !strstr(crash.output, "Fatal Python error") && is_in_allocator(&crash);
        finding = draft_signal(&crash, in_allocator, settings->subject);
    }
    describe_signal(finding, &crash);
    struct sighting *sighting = sightings_add(list, finding, &crash.event->record, "crash");
    if (sighting) {
        sighting->in_allocator = in_allocator;
        sighting->first_bad_act = first_bad_act;
    }
    trace_free(&crash.trace);
    free(crash.name);
    free(crash.output);
}
