#include "detect/leak_entry.h"

#include <math.h>

#include "detect/race.h"
#include "finding/allocation.h"

void leak_entry_free(struct leak_entry *entry)
{
    trace_free(&entry->trace);
    trace_free(&entry->allocation);
}

bool leak_lacks_call(const struct leak_payload *is)
{
    return is->holding == HOLDING_UNBALANCED && !is->names_call && !is->names_deallocator;
}

struct leak_entry leak_entry_read(const struct trial_evidence *evidence, const struct event *event)
{
    const struct process_log *log = evidence_root(evidence);
    const struct event *block = log_preceding(log, event, RECORD_BLOCK);
    return (struct leak_entry){event,
                               log_preceding(log, block ? block : event, RECORD_VARIABLE),
                               &event->record.as.leak,
                               trace_of_event(event),
                               trace_of_event(block),
                               evidence->facts.is_server ? "request" : "step",
                               evidence->facts.is_server,
                               evidence->facts.audit.new_threads,
                               evidence->limits & LIMIT_BIT(LIMIT_BALANCE_SECONDS) &&
                                   leak_lacks_call(&event->record.as.leak)};
}

static int compare_amounts(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

/* By the middle two quarters, since the last has what the next step would free, and a table may double in
 * one. */
double leak_per_step(const struct leak_payload *is)
{
    int64_t sorted[QUARTERS];
    qsort(memcpy(sorted, is->amounts, sizeof sorted), QUARTERS, sizeof *sorted, compare_amounts);
    return ((double)sorted[1] + (double)sorted[2]) / 2 / (double)MAX(is->steps, 1);
}

static char *describe_holder(const struct leak_entry *entry)
{
    const char *path = event_text(entry->event, 1), *type = event_text(entry->event, 2);
    g_autofree char *variable = entry->variable ? race_static_name(entry->variable) : NULL;
    bool is_graph = false;
    list_foreach (frame, entry->trace.frames)
        is_graph |= strstr(frame_function(frame), "autograd::VariableType") != NULL;
    if (entry->is->holding != HOLDING_PYTHON && entry->is->holding != HOLDING_NATIVE)
        return NULL;
    if (variable)
        return g_strdup_printf("the static variable %s", variable);
    if (!*path)
        return g_strdup_printf("%s%s from before the %ss", *type ? "a " : "native memory", type, entry->step);
    if (entry->is->holding == HOLDING_NATIVE)
        return g_strdup_printf("%s behind %s", is_graph ? "an autograd graph" : "native memory", path);
    return g_strdup_printf("the %s %s", text_equals(type, "_lru_cache_wrapper") ? "unbounded cache of" : type,
                           path);
}

static struct leak *measure(const struct leak_entry *entry)
{
    const struct leak_payload *is = entry->is;
    const char *type = event_text(entry->event, 0);
    g_autofree char *holder = describe_holder(entry);
    bool has_blocks = is->resource == RESOURCE_MEMORY || is->resource == RESOURCE_DEVICE;
    struct leak *leak = NEW(leak, is->resource, leak_per_step(is),
                            has_blocks ? (double)is->blocks / QUARTERS / (double)MAX(is->steps, 1) : 0,
                            *type ? type : NULL, .held_by = holder);
    uint64_t amount = 0;
    for (uint64_t quarter = 0; quarter <= QUARTERS; quarter++) {
        list_add(&leak->steps, (int64_t)((is->first_step + quarter * is->steps) & INT64_MAX));
        list_add(&leak->amounts, (int64_t)amount);
        amount += quarter < QUARTERS ? (uint64_t)is->amounts[quarter] : 0;
    }
    return leak;
}

char *leak_entry_amount(const struct leak_entry *entry, const struct leak *leak)
{
    static const char *const units[RESOURCE_COUNT] = {[RESOURCE_REFERENCES] = "reference",
                                                      [RESOURCE_DESCRIPTORS] = "file descriptor",
                                                      [RESOURCE_THREADS] = "thread"};
    const char *path = event_text(entry->event, 1), *type = event_text(entry->event, 0);
    double amount = fabs(leak->per_step);
    if (!units[leak->resource])
        return g_strdup_printf("%s%s", text_bytes((uint64_t)ceil(amount)).text,
                               leak->resource == RESOURCE_DEVICE ? " of device memory" : "");
    const char *target = leak->resource != RESOURCE_REFERENCES ? ""
                         : text_equals(type, "NoneType")       ? "None"
                         : *path                               ? path
                                                               : type;
    return g_strdup_printf("%.3g %s%s%s%s", amount, units[leak->resource], amount == 1 ? "" : "s",
                           !*target         ? ""
                           : target == type ? " to a "
                                            : " to ",
                           target);
}

char *leak_line(const struct python_frame *python)
{
    return python ? python_frame_label(python) : g_strdup("the workload");
}

/* It has no name, and a new address in each process. One dispatcher calls all of it. */
static bool is_generated_codes(const struct finding *finding)
{
    if (!finding->culprit)
        return false;
    list_foreach (frame, finding->stack) {
        if (text_equals(frame->module, "?") && frame->origin == MODULE_LIBRARY)
            return true;
        if (frames_share_address(frame, finding->culprit))
            break;
    }
    return false;
}

static char *describe_culprit(const struct finding *finding)
{
    g_autofree char *line = leak_line(finding->python);
    return is_generated_codes(finding)
               ? g_strconcat("generated code", finding->python ? " at " : NULL, line, NULL)
           : finding->culprit ? frame_label(finding->culprit)
                              : g_steal_pointer(&line);
}

/* The call that Python made may be far from the code that drops the object, which is often the code that made
 * it. */
static void add_maker(struct finding *finding, const struct leak_entry *entry)
{
    const struct trace *made = &entry->allocation;
    int owner = allocation_asker(made);
    g_autofree char *name = frame_label(trace_frame(made, owner)), *culprit = frame_label(finding->culprit);
    bool is_telling =
        !text_starts_with_any(frame_module(trace_frame(made, owner)), WORDS("?", "_multiarray_umath"));
    if (owner >= 0 && is_telling && !text_equals(name, culprit))
        draft_detail(finding, "made by", "%s in %s", name, trace_frame(made, owner)->module);
}

static void describe(struct finding *finding, const struct leak_entry *entry)
{
    const struct leak *leak = finding->leak;
    g_autofree char *amount = leak_entry_amount(entry, leak);
    g_autofree char *name = describe_culprit(finding);
    if (leak->per_step < 0)
        draft_title(finding, "%s loses %s with every step", name, amount);
    else if (leak->held_by)
        draft_title(finding, "%s keeps %s more with every %s, from %s", leak->held_by, amount, entry->step,
                    name);
    else
        draft_title(finding, "%s leaks %s with every %s", name, amount, entry->step);
    if (entry->has_new_threads)
        draft_title(finding, "%s on a new thread", finding->title);
    draft_name_library_line(finding, &entry->trace);
    if (leak->blocks_per_step > 0)
        draft_detail(finding, "blocks", "%.*g with every %s", leak->blocks_per_step < 999 ? 3 : 9,
                     leak->blocks_per_step < 999 ? leak->blocks_per_step : round(leak->blocks_per_step),
                     entry->step);
    if (leak->type)
        draft_detail(finding, leak->resource == RESOURCE_DESCRIPTORS ? "open on" : "type", "%s", leak->type);
    if (leak->per_step < 0)
        draft_note(finding, "Once its count reaches zero the object is freed while in use, and whatever "
                            "touches it next crashes.");
    else if (leak->held_by || entry->is->holding == HOLDING_UNBALANCED)
        draft_detail(finding, "held by", "%s",
                     leak->held_by ? leak->held_by : "nothing: its reference count is too high");
    else if (leak->resource == RESOURCE_MEMORY || leak->resource == RESOURCE_DEVICE)
        draft_detail(finding, "held by", "nothing: no block or static variable points to it");
    if (leak_lacks_call(entry->is) && !entry->is_servers)
        draft_note(finding, "No call from Python into a library was seen to leave the count unbalanced.");
    if (entry->is->has_rival && !entry->is->names_deallocator)
        draft_note(finding, "Another call in the step looks as unbalanced, and may be the culprit instead.");
    add_maker(finding, entry);
    if (entry->allocation.frames.count)
        draft_add_stack(finding, &entry->allocation, ALLOCATION_TITLE);
    draft_detail(finding, "measured", "from %s %" PRId64 " to %s %" PRId64, entry->step, leak->steps.items[0],
                 entry->step, leak->steps.items[QUARTERS]);
}

static char *cause_by_object(const struct leak_entry *entry, const struct python_frame *python)
{
    g_autofree char *line = leak_line(python);
    return g_strconcat(line, " ", event_text(entry->event, 0), " ", event_text(entry->event, 1), NULL);
}

/* Whoever frees an instance shows it. Cython's own types are in each of its modules, under its version. */
static void blame_deallocator(struct finding *finding, const struct leak_entry *entry)
{
    AUTO(trace) trace = trace_of_event(entry->variable);
    bool is_cythons = g_str_has_prefix(event_text(entry->event, 1), "_cython_");
    g_autofree char *amount = leak_entry_amount(entry, finding->leak);
    object_set(&finding->culprit, trace_frame(&trace, 0));
    object_set(&finding->caller, NULL);
    g_autofree char *name =
        *frame_name(finding->culprit) ? frame_label(finding->culprit) : g_strdup("tp_dealloc");
    text_set(&finding->former_title, finding->title);
    draft_title(finding, "%s leaks %s with every step, one for each instance", name, amount);
    draft_note(finding,
               "An instance of a heap type holds a reference to it, which its deallocator must drop.");
    regroup_apart(finding, is_cythons ? "Cython" : frame_module(finding->culprit),
                  is_cythons ? "tp_dealloc" : name);
}

/* A release blamed that, for all of Cython's functions alike. */
static void keep_id_of_glue(struct finding *finding, const struct leak_entry *entry)
{
    AUTO(trace) glue = trace_of_event(entry->variable);
    struct trace call = {.frames = glue.frames, .python_frames = entry->trace.python_frames};
    AUTO_OBJECT struct finding *old = draft_new((enum kind)(finding->kind - finding_kinds), &call, 0);
    identity_absorb(finding, old, MAX_ALIASES);
    finding->is_split = true;
}

/* A release found no call, and went by the object. */
static void keep_id_by_object(struct finding *finding, const struct leak_entry *entry, const char *subject)
{
    g_autofree char *cause = cause_by_object(entry, entry->allocation.python);
    AUTO_OBJECT struct finding *old = draft_placeless(KIND_LEAK, subject, cause);
    identity_absorb(finding, old, MAX_ALIASES);
}

struct finding *leak_entry_draft(const struct leak_entry *entry, const char *subject)
{
    const struct trace *trace = &entry->trace;
    int culprit = entry->is->names_call ? trace_called_function(trace)
                  : entry->is->holding == HOLDING_UNBALANCED && !entry->is_servers
                      ? -1
                      : allocation_owner(trace, entry->is->resource == RESOURCE_DEVICE);
    struct finding *finding =
        draft_new(entry->is->amounts[0] < 0 ? KIND_REFCOUNT : KIND_LEAK, trace, culprit);
    finding->leak = measure(entry);
    /* A server has no end that would give the memory back. */
    finding->minor &= !entry->is_servers;
    describe(finding, entry);
    /* An older object's count is changed by whoever means to keep it. A new one may come from any helper. */
    const struct frame *inner = trace_frame(trace, trace_own_culprit(trace));
    if (entry->is->names_call && entry->is->resource == RESOURCE_REFERENCES && inner &&
        inner != trace_frame(trace, culprit) && text_equals(inner->module, frame_module(finding->culprit))) {
        object_set(&finding->caller, finding->culprit);
        object_set(&finding->culprit, inner);
        g_autofree char *name = frame_label(inner);
        draft_title(finding, "%s, in %s", finding->title, name);
    }
    g_autofree char *line = leak_line(finding->python);
    g_autofree char *cause = cause_by_object(entry, finding->python);
    if (finding->leak->held_by || culprit < 0)
        identify_by_cause(finding, subject, finding->leak->held_by ? finding->leak->held_by : cause);
    /* Every test that feeds a library's static variable shows the same growth. */
    if (finding->leak->held_by && entry->variable && *frame_module(finding->culprit))
        identity_share(finding, frame_module(finding->culprit), finding->leak->held_by);
    if (entry->is->names_deallocator && entry->variable)
        blame_deallocator(finding, entry);
    else if (entry->is->names_glue && entry->variable)
        keep_id_of_glue(finding, entry);
    else if (entry->is->was_unnamed)
        keep_id_by_object(finding, entry, subject);
    else if (is_generated_codes(finding) && !finding->leak->held_by)
        regroup_apart(finding, subject, line);
    return finding;
}
