/* oom.c: findings for what followed a failed allocation. */
#include <stdlib.h>
#include <string.h>

#include "detect/detectors.h"
#include "scenario/scenario.h"

enum { MINOR_BELOW = 4096, LARGEST_ARENA = 1 << 20 };
/* A real failure from longer ago was probably a harmless try at a large block. */
#define REAL_FAILURE_REACH 2.0

static const struct harm_row {
    const char *name, *phrase;
    bool never_minor;
} harms[] = {
    {"exception", "an exception", false},
    {"system-error", "a SystemError", false},
    {"hang", "a hang", false},
    {"gil-violation", "a GIL violation", false},
    {"crash", "a crash", false},
    {"lasting-damage", "lasting damage to later steps", true},
    {"wrong-answer", "a wrong answer, with no exception", true},
};

int diagnose_harm_rank(const char *harm)
{
    for (size_t i = 0; i < COUNT_OF(harms); i++)
        if (strcmp(harms[i].name, harm) == 0)
            return (int)i;
    return 0;
}

bool diagnose_request_is_small(const struct event *fault)
{
    return fault->record.values[1] < MINOR_BELOW ||
           (strcmp(event_text(fault, 0), "mmap") == 0 && fault->record.values[1] <= LARGEST_ARENA &&
            fault->record.frame_count && fault->frames[0].kind == MODULE_INTERPRETER);
}

static bool is_allocator_wrapper(const char *function)
{
    return strcasestr(function, "alloc") || strstr(function, "memalign") ||
           strstr(function, "operator new") || strstr(function, "make_unique") ||
           strstr(function, "make_shared") || strstr(function, "make_intrusive") ||
           g_str_has_prefix(function, "std::") || g_str_has_prefix(function, "__gnu_cxx::");
}

int diagnose_allocation_culprit(const struct trace *allocation, const json_t *crashed_in)
{
    int first = trace_culprit(allocation), at = first;
    for (int outer = 0; outer < first; outer++)
        if (strstr(trace_function(allocation, outer), "_PyEval_EvalFrame"))
            return -1;
    /* A wrapper that itself falls over the failure is no mere wrapper. */
    while (at >= 0 && is_allocator_wrapper(trace_function(allocation, at)) &&
           strcmp(trace_function(allocation, at), json_get_text(crashed_in, "function")) != 0)
        at = trace_next_library_frame(allocation, at);
    return at < 0 ? first : at;
}

const struct event *diagnose_fault_before(const struct process_log *log, const struct sighting *sighting)
{
    const struct event *last = NULL, *own = NULL;
    log_foreach (log, event, RECORD_FAULT) {
        if (event->record.time > sighting->when.time)
            continue;
        last = event;
        if (event->record.tid == sighting->when.tid && event->record.step == sighting->when.step)
            own = event;
    }
    return own ? own : last;
}

static void keep_symptom(json_t *finding, json_t *symptom)
{
    static const char *const kept[] = {"output", "signal", "address", "thread", "cycle", "mismatch", "test"};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (json_object_get(symptom, kept[i]))
            json_object_set(finding, kept[i], json_object_get(symptom, kept[i]));
    if (!json_is_object(json_object_get(finding, "python")))
        json_object_set(finding, "python", json_object_get(symptom, "python"));
    draft_detail(finding, "then", "%s%s%s", json_get_text(symptom, "title"),
                 json_object_get(symptom, "thread") ? ", on " : "", json_get_text(symptom, "thread"));
    json_t *stack = json_object_get(symptom, "stack"),
           *python_stack = json_object_get(symptom, "python_stack");
    if (json_array_size(stack) || json_array_size(python_stack))
        json_array_append_new(
            json_list(finding, "stacks"),
            json_pack("{sssOsO}", "title", "what followed", "stack", stack, "python_stack", python_stack));
    if (json_object_get(symptom, "stacks"))
        json_array_extend(json_list(finding, "stacks"), json_object_get(symptom, "stacks"));
    if (draft_is(symptom, "crash") && json_object_get(symptom, "thread") &&
        !g_str_has_prefix(json_get_text(symptom, "thread"), "churn"))
        json_array_extend(json_list(finding, "notes"), json_object_get(symptom, "notes"));
}

/* When a wrapper hands out NULL and none of its callers checks, they all crash, and that is one mistake. */
static void group_under_wrapper(json_t *finding, const struct trace *trace, int culprit)
{
    int wrapper = trace_culprit(trace);
    if (culprit < 0 || wrapper == culprit || strstr(trace_function(trace, wrapper), "std::"))
        return;
    char *module = draft_module_stem(json_get_text(trace_frame(trace, wrapper), "module"));
    draft_regroup(finding, module, trace_function(trace, wrapper));
    draft_title(finding, "callers of %s crash when a small allocation fails", trace_function(trace, wrapper));

    free(module);
}

void diagnose_as_oom(struct sighting *sighting, const struct event *fault, bool small_is_minor)
{
    const uint64_t *values = fault->record.values;
    const struct harm_row *harm = &harms[diagnose_harm_rank(sighting->harm)];
    struct trace trace = trace_make(fault);
    json_t *symptom = sighting->symptom = sighting->finding;
    int culprit = diagnose_allocation_culprit(&trace, json_object_get(symptom, "culprit"));
    char *name = trace_label(&trace, culprit);
    char *thread = thread_label(fault->record.role, fault->record.index, event_text(fault, 1));
    bool minor = small_is_minor && diagnose_request_is_small(fault) && !harm->never_minor;
    json_t *finding = sighting->finding = draft_new("oom", &trace, culprit);
    /* The interpreter's own failures are told apart by its own function, whichever Python line was running.
     */
    if (culprit < 0)
        draft_identify(finding, "interpreter", harm->name);
    draft_title(finding, "a failed allocation of %s in %s leads to %s", text_bytes(values[1]).text, name,
                draft_is(symptom, "deadlock") ? "a deadlock" : harm->phrase);
    draft_detail(finding, "allocation", "%s of %s on %s, %s", event_text(fault, 0),
                 text_bytes(values[1]).text, thread, values[4] ? "failed on purpose" : "which really failed");
    json_object_set_new(finding, "minor", json_boolean(minor));
    json_object_set_new(finding, "fault",
                        json_pack("{sssIsosbss}", "allocator", allocator_names[values[0] % ALLOCATOR_COUNT],
                                  "size", (json_int_t)(values[1] > INT64_MAX ? INT64_MAX : values[1]),
                                  "thread", json_text(thread), "injected", values[4] != 0, "outcome",
                                  harm->name));
    keep_symptom(finding, symptom);
    if (minor && draft_is(symptom, "crash"))
        group_under_wrapper(finding, &trace, culprit);
    sighting->in_allocator = false;
    free(thread);
    free(name);
    trace_free(&trace);
}

static bool speaks_of_memory(const char *text)
{
    static const char *const phrases[] = {"out of memory",  "bad_alloc",          "cannot allocate",
                                          "can't allocate", "failed to allocate", "unable to allocate",
                                          "MemoryError",    "memory allocation"};
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (strcasestr(text, phrases[i]))
            return true;
    return false;
}

static const char *last_lines(const char *output)
{
    size_t length = strlen(output);
    return output + (length > 400 ? length - 400 : 0);
}

void diagnose_real_oom(struct sighting *sighting, const struct process_log *log)
{
    json_t *finding = sighting->finding;
    const struct event *fault = diagnose_fault_before(log, sighting);
    bool crashed = draft_is(finding, "crash") && !sighting->first_bad_act;
    if (fault &&
        (crashed ? sighting->when.time - fault->record.time < REAL_FAILURE_REACH
                 : draft_is(finding, "exception") && speaks_of_memory(json_get_text(finding, "title")))) {
        diagnose_as_oom(sighting, fault, false);
    } else if (crashed && strcmp(json_get_text(finding, "signal"), "SIGABRT") == 0 &&
               speaks_of_memory(last_lines(json_get_text(finding, "output")))) {
        /* An allocator with a limit of its own gave up, without the system refusing anything. */
        json_t *crash = json_copy(finding);
        json_object_set_new(finding, "kind", json_string("oom"));
        draft_identify(finding, json_get_text(crash, "id"), "");
        draft_title(finding, "out of memory: %s", json_get_text(crash, "title"));
        json_decref(crash);
    }
}
