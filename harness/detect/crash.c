/* crash.c: findings for fatal signals and the memory errors behind them. */
#include "detect/freed_state.h"
#include "detect/threads.h"
#include "detect/violation.h"
#include "detect/words.h"
#include "evidence/symbols.h"
#include "finding/allocation.h"

struct crash {
    const struct process_log *log;
    const struct event *event;
    struct crash_payload is;
    const struct trace *trace;
    int culprit;
    const char *name, *output;
};

static bool is_in_allocator(const struct crash *crash)
{
    const char *const *parts =
        WORDS("malloc", "calloc", "realloc", "memalign", "_free", "PyMem_", "PyObject_Free",
              "PyObject_Malloc", "PyObject_Calloc", "PyObject_Realloc", "mi_page");
    for (int at = 0; trace_frame(crash->trace, at) && at != crash->culprit; at++) {
        const char *function = trace_function(crash->trace, at);
        if (strstr(function, "_PyEval_"))
            break;
        if (g_strv_contains(WORDS("free", "cfree"), function) || text_has_any(function, parts))
            return true;
    }
    return crash->is.crash_flags & CRASH_IN_ALLOCATOR;
}

/* For a crash in a C API function that needs the GIL, on a thread that lacked it; else NULL. */
static struct finding *draft_unlocked_call(const struct crash *crash)
{
    const char *const *lock_free =
        WORDS("PyEval_Restore", "PyEval_Acquire", "PyGILState_Ensure", "PyThread_", "PyMem_Raw",
              "PyThreadState_New", "PyThreadState_Swap", "Py_FatalError");
    int entry = crash->culprit - 1;
    while (trace_is_in(crash->trace, entry, MODULE_LIBRARY))
        entry--;
    const char *function = trace_function(crash->trace, entry);
    /* Beneath running Python code, the interpreter may have released the GIL itself. */
    if (crash->is.gil_history == GIL_HELD || !trace_is_in(crash->trace, entry, MODULE_INTERPRETER) ||
        trace_runs_python(crash->trace, 1, entry) ||
        (text_has_any(function, lock_free) && !g_regex_match_simple("\\bGIL\\b", crash->output, 0, 0)))
        return NULL;
    struct finding *finding = draft_new(KIND_GIL_VIOLATION, crash->trace, crash->culprit);
    draft_title(finding, "%s calls %s without the GIL", crash->name, *function ? function : "Python's C API");
    violation_add_history(finding, crash->log, crash->event, crash->is.gil_history, crash->trace);
    return finding;
}

static void add_block_history(struct finding *finding, const struct process_log *log,
                              const struct event *error)
{
    for (const struct event *event = error; (event = log_preceding(log, event, RECORD_BLOCK));) {
        bool freed = event->record.as.block.freed;
        AUTO(trace) trace = trace_of_event(event);
        int nearest = trace_culprit(&trace), asker = allocation_asker(&trace);
        g_autofree char *name = frame_label(trace_frame(&trace, nearest)),
                        *askers = frame_label(trace_frame(&trace, asker));
        draft_detail(finding, freed ? "freed by" : "allocated by", asker > nearest ? "%s, for %s" : "%s",
                     name, askers);
        draft_add_stack(finding, &trace,
                        freed ? "where the block was freed" : "where the block was allocated");
    }
}

static struct finding *draft_memory_error(const struct crash *crash, const struct event *event)
{
    const struct bad_memory_payload *bad = &event->record.as.bad_memory;
    uint64_t error = bad->memory_error;
    bool at_free = crash->is.signal == SIGABRT;
    /* Damage that shows only when its block is freed is more likely the work of whoever made the block. */
    AUTO(trace) maker = trace_of_event(
        at_free && error <= MEMORY_UNDERRUN ? log_preceding(crash->log, event, RECORD_BLOCK) : NULL);
    struct finding *finding = crash->culprit < 0 && trace_culprit(&maker) >= 0
                                  ? draft_new(KIND_CRASH, &maker, trace_culprit(&maker))
                                  : draft_new(KIND_CRASH, crash->trace, crash->culprit);
    if (crash->trace->python)
        object_set(&finding->python, crash->trace->python);
    struct short_text size = text_bytes(bad->block_size);
    const char *name = crash->name, *family = event_text(event, 0);
    if (error == MEMORY_USE_AFTER_FREE)
        draft_title(finding, "%s uses a block of %s after it was freed", name, size.text);
    else if (error == MEMORY_DOUBLE_FREE)
        draft_title(finding, "%s frees a block of %s twice", name, size.text);
    else if (error == MEMORY_WRONG_FAMILY && bad->offset)
        draft_title(finding, "%s frees a pointer into a block from %s, not to its start", name, family);
    else if (error == MEMORY_WRONG_FAMILY)
        draft_title(finding, "%s frees a block from %s through the wrong allocator, that of %s", name, family,
                    event_text(event, 1));
    else if (at_free)
        draft_title(finding, "%s frees a block of %s that was written %s", name, size.text,
                    error == MEMORY_OVERRUN ? "past its end (an overrun)" : "before its start (an underrun)");
    else
        draft_title(finding, "%s writes past the end of a block of %s (an overrun)", name, size.text);
    draft_detail(finding, "block", "from %s, touched at offset %" PRId64, family, (int64_t)bad->offset);
    add_block_history(finding, crash->log, event);
    return finding;
}

/* The line in which a runtime or a checker said why it stopped, from after `marker`. */
static char *line_after(const char *output, const char *marker)
{
    const char *last = g_strrstr(output, marker);
    return last ? g_strndup(last + strlen(marker), strcspn(last + strlen(marker), "\n")) : NULL;
}

static bool title_from_output(struct finding *finding, const struct crash *crash)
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
    g_autofree char *what = line_after(crash->output, "  what():  ");
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        g_autofree char *line = line_after(crash->output, reasons[i].marker);
        if (!line)
            continue;
        /* Once the stack has been unwound, the thrower is no longer on it. */
        const char *who =
            crash->culprit < 0 && strstr(reasons[i].marker, "terminate") ? "native code" : crash->name;
        draft_title(finding, "%s %s %.*s", who, reasons[i].lead, i ? 200 : (int)strcspn(line, " "), line);
        if (what)
            draft_detail(finding, "what()", "%.*s", MAX_CXX_MESSAGE, what);
        return true;
    }
    return false;
}

/* A stack overflows wherever it happens to be deepest. The culprit is the function that recurs. */
static int find_recursion(const struct trace *trace)
{
    int best = trace_culprit(trace), best_count = 0;
    for (int at = 0; trace_frame(trace, at); at++) {
        const struct frame *frame = trace_frame(trace, at);
        int count = 0;
        list_foreach (other, trace->frames)
            count += frame->origin == MODULE_LIBRARY && frames_share_address(frame, other);
        bool sorts_first = strcmp(frame_function(frame), trace_function(trace, best)) < 0;
        if (count > 2 && (count > best_count + 1 || (count >= best_count - 1 && sorts_first))) {
            best = at;
            best_count = count;
        }
    }
    return best;
}

static void title_unloaded(struct finding *finding, const struct crash *crash)
{
    struct code_address address = {event_text(crash->event, 1), MODULE_LIBRARY, crash->is.unloaded_offset};
    AUTO_OBJECT struct frame *place = symbols_describe(&address);
    if (crash->is.crash_flags & CRASH_WILD_JUMP)
        draft_title(finding, "%s calls %s in %s, which has been unloaded", crash->name,
                    place->function ? place->function : "code", place->module);
    else
        draft_title(finding, "%s uses data of %s, which has been unloaded", crash->name, place->module);
}

static struct finding *draft_signal(const struct crash *crash, bool in_allocator, const char *subject)
{
    int number = (int)crash->is.signal;
    const char *top = trace_function(crash->trace, 0);
    struct finding *finding = draft_new(KIND_CRASH, crash->trace, crash->culprit);
    if (crash->is.crash_flags & CRASH_SENT)
        draft_title(finding, "another process sent %s", words_signal(number).text);
    else if (crash->is.crash_flags & CRASH_STACK_OVERFLOW)
        draft_title(finding, "stack overflow in %s", crash->name);
    else if (*event_text(crash->event, 1))
        title_unloaded(finding, crash);
    else if (in_allocator)
        draft_title(finding, "%s inside an allocator, on a heap that was damaged earlier",
                    words_crash(number));
    else if (number != SIGABRT || !title_from_output(finding, crash))
        draft_title(finding, "%s in %s", words_crash(number),
                    crash->culprit < 0 && number != SIGABRT && *top ? top : crash->name);
    if (in_allocator) {
        identify_by_cause(finding, subject, "damaged heap");
        draft_note(finding, "The place of this crash is probably innocent: it only met the damage.");
    }
    return finding;
}

static void describe_signal(struct finding *finding, const struct crash *crash)
{
    const struct record *record = &crash->event->record;
    g_autofree char *thread = thread_label(record->role, record->index, event_text(crash->event, 0));
    text_set(&finding->signal, words_signal((int)crash->is.signal).text);
    text_set(&finding->thread, thread);
    text_set(&finding->output, crash->output);
    if (crash->is.crash_flags & CRASH_HAS_ADDRESS)
        text_setf(&finding->address, "0x%" PRIx64, crash->is.address);
    draft_detail(finding, "signal", finding->address ? "%s at address %s" : "%s", finding->signal,
                 finding->address);
    if (crash->is.crash_flags & CRASH_WILD_JUMP && !*event_text(crash->event, 1))
        draft_note(finding, "It jumped to that address, which is unmapped or not executable.");
    if (crash->is.crash_flags & CRASH_SEARCHED)
        draft_note(finding,
                   "Code that is in no loaded file can't be unwound. Its caller comes from a search of "
                   "the stack, and may be wrong.");
    draft_detail(finding, "thread", "%s%s", thread,
                 crash->log->header.stage == STAGE_SHUTDOWN ? ", while the interpreter was shutting down"
                                                            : "");
    if (record->role == ROLE_LIBRARY && crash->trace->python && crash->is.gil_history == GIL_NEVER_HELD)
        draft_note(finding, "The Python line is another thread's, which was only waiting for this one.");
    threads_add_stacks(finding, crash->log, &record->tid, 1);
}

/* Generated code has no name, and a new address in each process, so the library that called it is blamed.
 * Returns the culprit's name, which the caller frees. */
static char *blame_past_generated(const struct trace *trace, int *culprit)
{
    int caller = trace_next_library_frame(trace, *culprit);
    if (caller < 0)
        return g_strdup("generated code");
    *culprit = caller;
    g_autofree char *name = frame_label(trace_frame(trace, caller));
    return g_strdup_printf("generated code (called by %s)", name);
}

/* Where no caller is found, the id goes by the Python line. */
static void add_callerless_id(struct finding *finding, struct trace trace, int generated)
{
    trace.frames.count = (size_t)generated + 1;
    AUTO_OBJECT struct finding *callerless = draft_new(KIND_CRASH, &trace, generated);
    identity_absorb(finding, callerless, finding->aliases.count + 1);
}

static void detect(const struct trial_evidence *evidence, const struct process_log *log,
                   struct sightings *found)
{
    const struct event *event = log_first(log, RECORD_CRASH), *error = log_first(log, RECORD_BAD_MEMORY);
    if (!event)
        return;
    AUTO(trace) trace = trace_of_event(event);
    struct crash_payload is = event->record.as.crash;
    int culprit = is.crash_flags & CRASH_STACK_OVERFLOW ? find_recursion(&trace) : trace_culprit(&trace);
    int generated =
        is.crash_flags & CRASH_GENERATED && text_equals(frame_module(trace_frame(&trace, culprit)), "?")
            ? culprit
            : -1;
    g_autofree char *name = generated < 0 ? frame_label(trace_frame(&trace, culprit))
                                          : blame_past_generated(&trace, &culprit),
                    *output = evidence_last_output(evidence, log);
    const struct crash crash = {log, event, is, &trace, culprit, name, output};

    bool checked = text_has_any(output, WORDS("Debug memory block at address", "SUMMARY: AddressSanitizer"));
    struct sighting seen = {freed_state_finding(log, KIND_CRASH), event->record, .harm = HARM_CRASH};
    seen.first_bad_act = seen.finding || error || checked;
    seen.met_damage = strstr(output, "_PyMem_DebugRawFree: bad ") && strstr(output, " pad byte");
    seen.out_of_memory = words_end_in_oom((int)is.signal, output);
    if (!seen.finding && error)
        seen.finding = draft_memory_error(&crash, error);
    if (!seen.finding && evidence->facts.guard)
        seen.finding = draft_unlocked_call(&crash);
    if (!seen.finding) {
        seen.in_allocator = !checked && !strstr(output, "Fatal Python error") && is_in_allocator(&crash);
        seen.finding = draft_signal(&crash, seen.in_allocator, evidence->facts.subject);
    }
    if (generated >= 0 && generated != culprit && !seen.in_allocator)
        add_callerless_id(seen.finding, trace, generated);
    describe_signal(seen.finding, &crash);
    sightings_add(found, seen);
}

const struct detector crash_detector = {detect, .children = true};
