/* oom.c: judges what followed a failed allocation, and makes an `oom` finding of the worst of it. */
#include "detect/detector.h"
#include "detect/oom_cause.h"
#include "detect/oom_in_test.h"
#include "detect/threads.h"
#include "finding/allocation.h"
#include "finding/rank.h"
#include "scenario/scenario.h"

enum { LARGEST_ARENA = 1 << 20 };
/* A real failure from longer ago was probably a harmless try at a large block. */
#define REAL_FAILURE_REACH 2.0

/* Under 4 KiB; or a mapping of the interpreter's own, which it makes to serve such requests. */
static bool is_small(const struct event *fault)
{
    uint64_t size = fault->record.as.fault.size;
    return size < SMALL_REQUEST || (text_equals(event_text(fault, 0), "mmap") && size <= LARGEST_ARENA &&
                                    fault->record.frame_count && fault->frames[0].kind == MODULE_INTERPRETER);
}

/* In a flood of failures the probe writes over old records, so their order in the log says nothing. */
static const struct event *later(const struct event *old, const struct event *event)
{
    return old && old->record.time > event->record.time ? old : event;
}

static const struct event *fault_before(const struct process_log *log, const struct sighting *sighting)
{
    const struct event *last = NULL, *own = NULL;
    log_foreach (log, event, RECORD_FAULT) {
        if (event->record.time > sighting->when.time)
            continue;
        last = later(last, event);
        if (event->record.tid == sighting->when.tid && event->record.step == sighting->when.step)
            own = later(own, event);
    }
    return own ? own : last;
}

static void keep_symptom(struct finding *finding, const struct sighting *sighting)
{
    const struct finding *symptom = sighting->symptom;
    text_set(&finding->output, symptom->output);
    text_set(&finding->signal, symptom->signal);
    text_set(&finding->address, symptom->address);
    text_set(&finding->thread, symptom->thread);
    object_set(&finding->mismatch, symptom->mismatch);
    if (symptom->test)
        text_set(&finding->test, symptom->test);
    if (!finding->python)
        object_set(&finding->python, symptom->python);
    list_foreach (wait, symptom->cycle)
        list_add(&finding->cycle, object_copy(wait));
    draft_detail(finding, "then", symptom->thread ? "%s, on %s" : "%s", symptom->title, symptom->thread);
    if (symptom->stack.count || symptom->python_stack.count)
        list_add(&finding->stacks, NEW(titled_stack, "what followed", symptom->stack, symptom->python_stack));
    list_foreach (stack, symptom->stacks)
        list_add(&finding->stacks, object_copy(stack));
    if (finding_is(symptom, KIND_CRASH) && symptom->thread && sighting->when.role != ROLE_CHURN)
        strings_add_all(&finding->notes, WORDS_OF(symptom->notes));
}

/* As where it calls the runtime through ctypes, or asks CuPy for an empty array. */
static void blame_python_line(struct finding *finding, char **name)
{
    const struct python_frame *python = finding->python;
    g_free(*name);
    *name = python_frame_label(python);
    identify_by_cause(finding, python_frame_function(python), *name);
}

/* Python called the allocator itself, or a function that jumped to it and so left no frame. */
static void name_foreign_call(const struct trace *trace, char **name)
{
    g_autofree char *line = python_frame_label(innermost(trace->python_frames));
    g_free(*name);
    *name = g_strconcat("a foreign call at ", line, NULL);
}

/* The sighting keeps its old finding as the symptom. */
static void blame_allocation(struct sighting *sighting, const struct event *event, bool small_is_minor)
{
    const struct fault_payload *fault = &event->record.as.fault;
    const struct finding *symptom = sighting->symptom = sighting->finding;
    AUTO(trace) trace = trace_of_event(event);
    bool on_device = fault->allocator == ALLOCATOR_DEVICE;
    int culprit = allocation_culprit(&trace, symptom->culprit, on_device);
    struct finding *finding = sighting->finding = draft_new(KIND_OOM, &trace, culprit);
    g_autofree char *name = frame_label(finding->culprit);
    g_autofree char *thread = thread_label(event->record.role, event->record.index, event_text(event, 1));
    if (on_device && finding->python && allocation_is_for_python(&trace, symptom->culprit))
        blame_python_line(finding, &name);
    else if (culprit < 0)
        identify_by_harm(finding, sighting->harm);
    else if (trace_is_foreign_call(&trace, culprit) && trace.python_frames.count)
        name_foreign_call(&trace, &name);
    draft_title(finding, "a failed allocation of %s in %s leads to %s", text_bytes(fault->size).text, name,
                harm_phrases[sighting->harm]);
    draft_detail(finding, "allocation", "%s of %s on %s, %s", event_text(event, 0),
                 text_bytes(fault->size).text, thread,
                 fault->injected ? "failed on purpose" : "which really failed");
    finding->minor = small_is_minor && is_small(event) && !harm_is_silent(sighting->harm);
    finding->fault = NEW(fault, allocator_names[fault->allocator % ALLOCATOR_COUNT], thread,
                         (int64_t)MIN(fault->size, INT64_MAX), fault->injected != 0, sighting->harm);
    keep_symptom(finding, sighting);
    /* Python code that catches the MemoryError may be what goes on with less. */
    if (harm_is_silent(sighting->harm))
        draft_name_library_line(finding, &trace);
    if (!on_device)
        oom_find_cause(finding, &trace, culprit, sighting);
    sighting->in_allocator = false;
    sighting->is_of_any_size = small_is_minor;
}

/* For a sighting that no injected failure came before. `fault` is a real one, or NULL. */
static void check_for_real_oom(struct sighting *sighting, const struct event *fault)
{
    struct finding *finding = sighting->finding;
    bool crashed = finding_is(finding, KIND_CRASH) && !sighting->first_bad_act;
    if (fault && (crashed ? sighting->when.time - fault->record.time < REAL_FAILURE_REACH
                          : finding_is(finding, KIND_EXCEPTION) && sighting->out_of_memory)) {
        blame_allocation(sighting, fault, false);
    } else if (crashed && sighting->out_of_memory) {
        /* An allocator with a limit of its own gave up, without the system refusing anything. */
        identify_as_kind(finding, KIND_OOM);
        draft_title(finding, "out of memory: %s", finding->title);
    }
}

/* Python code is not written to go on working after any one bytecode fails, and the standard library isn't.
 */
static bool only_python_code_gave_up(const struct event *fault, const struct sighting *sighting, bool is_test)
{
    /* A test also calls much that is not under test, such as glob, which takes a failure for an empty folder.
     */
    if (!(is_small(fault) || is_test) || sighting->finding->kind->only_native ||
        sighting->harm == HARM_SYSTEM_ERROR)
        return false;
    AUTO(trace) trace = trace_of_event(fault);
    return trace_direct_culprit(&trace) < 0 ||
           strstr(fault->frames[event_first_frame(fault, false)].path, "/lib-dynload/");
}

/* One failure has one finding: the worst of what followed it. A clean exception is what should happen. */
static void detect(const struct trial_evidence *evidence, const struct process_log *log,
                   struct sightings *found)
{
    struct sightings kept = {0};
    struct sighting *worst = NULL;
    log_foreach (log, fault, RECORD_FAULT)
        kept.after_fault = fault->record.as.fault.injected ? HARM_RECOVERED : kept.after_fault;
    list_foreach (sighting, *found) {
        const struct event *fault = fault_before(log, sighting);
        if (!fault || !fault->record.as.fault.injected) {
            check_for_real_oom(list_add(&kept, sighting), fault);
            continue;
        }
        kept.after_fault = MAX(kept.after_fault, HARM_EXCEPTION);
        if (evidence->facts.is_test)
            oom_judge_as_test(sighting, fault);
        if (!harm_is_worse(sighting->harm, kept.after_fault) ||
            ((evidence->facts.lenient || evidence->facts.is_test) &&
             only_python_code_gave_up(fault, sighting, evidence->facts.is_test))) {
            sighting_free(sighting);
            continue;
        }
        sighting_free(worst);
        worst = sighting;
        kept.after_fault = worst->harm;
    }
    if (worst)
        blame_allocation(list_add(&kept, worst), fault_before(log, worst), evidence->facts.small_is_minor);
    g_free(found->items);
    *found = kept;
}

const struct detector oom_detector = {.detect = detect};
