/* leak.c: findings for what an audit saw grow or fall with each step, each with its culprit. */
#include <math.h>

#include "detect/detector.h"
#include "detect/race.h"
#include "finding/allocation.h"
#include "finding/likeness.h"
#include "util/files.h"

/* One RECORD_LEAK, with the records that come before it. */
struct entry {
    const struct event *event, *variable;
    const struct leak_payload *is;
    struct trace trace, allocation;
    const char *step; /* what one is called */
    bool is_servers;  /* its audit followed no call */
    bool has_new_threads;
    bool was_cut_short; /* the time ran out before a call had been found for its count */
};

static void entry_free(struct entry *entry)
{
    trace_free(&entry->trace);
    trace_free(&entry->allocation);
}

static bool lacks_call(const struct leak_payload *is)
{
    return is->holding == HOLDING_UNBALANCED && !is->names_call && !is->names_deallocator;
}

static struct entry read_entry(const struct trial_evidence *evidence, const struct event *event)
{
    const struct process_log *log = evidence_root(evidence);
    const struct event *block = log_preceding(log, event, RECORD_BLOCK);
    return (struct entry){event,
                          log_preceding(log, block ? block : event, RECORD_VARIABLE),
                          &event->record.as.leak,
                          trace_of_event(event),
                          trace_of_event(block),
                          evidence->facts.is_server ? "request" : "step",
                          evidence->facts.is_server,
                          evidence->facts.audit.new_threads,
                          evidence->limits & LIMIT_BIT(LIMIT_BALANCE_SECONDS) &&
                              lacks_call(&event->record.as.leak)};
}

static int compare_amounts(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

/* By the middle two quarters, since the last has what the next step would free, and a table may double in
 * one. */
static double per_step(const struct leak_payload *is)
{
    int64_t sorted[QUARTERS];
    qsort(memcpy(sorted, is->amounts, sizeof sorted), QUARTERS, sizeof *sorted, compare_amounts);
    return ((double)sorted[1] + (double)sorted[2]) / 2 / (double)MAX(is->steps, 1);
}

static char *describe_holder(const struct entry *entry)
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

static struct leak *measure(const struct entry *entry)
{
    const struct leak_payload *is = entry->is;
    const char *type = event_text(entry->event, 0);
    g_autofree char *holder = describe_holder(entry);
    bool has_blocks = is->resource == RESOURCE_MEMORY || is->resource == RESOURCE_DEVICE;
    struct leak *leak = NEW(leak, is->resource, per_step(is),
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

static char *describe_amount(const struct entry *entry, const struct leak *leak)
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

static char *describe_line(const struct python_frame *python)
{
    return python ? g_strdup_printf("%s:%" PRId64, path_name(python->file), python->line)
                  : g_strdup("the workload");
}

/* It has no name, and a new address in each process. One dispatcher calls all of it. */
static bool is_generated_codes(const struct finding *finding)
{
    list_foreach (frame, finding->stack) {
        if (text_equals(frame->module, "?") && frame->origin == MODULE_LIBRARY)
            return finding->culprit != NULL;
        if (text_equals(frame->module, frame_module(finding->culprit)) &&
            frame->offset == finding->culprit->offset)
            break;
    }
    return false;
}

static char *describe_culprit(const struct finding *finding)
{
    g_autofree char *line = describe_line(finding->python);
    return is_generated_codes(finding) ? g_strdup_printf("generated code at %s", line)
           : finding->culprit          ? frame_label(finding->culprit)
                                       : g_steal_pointer(&line);
}

static void describe(struct finding *finding, const struct entry *entry)
{
    const struct leak *leak = finding->leak;
    g_autofree char *amount = describe_amount(entry, leak);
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
        draft_detail(finding, "blocks", "%.3g with every %s", leak->blocks_per_step, entry->step);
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
    if (lacks_call(entry->is) && !entry->is_servers)
        draft_note(finding, "No call from Python into a library was seen to leave the count unbalanced.");
    if (entry->is->has_rival && !entry->is->names_deallocator)
        draft_note(finding, "Another call in the step looks as unbalanced, and may be the culprit instead.");
    if (entry->allocation.frames.count)
        draft_add_stack(finding, &entry->allocation, "Allocated");
    draft_detail(finding, "measured", "from %s %" PRId64 " to %s %" PRId64, entry->step, leak->steps.items[0],
                 entry->step, leak->steps.items[QUARTERS]);
}

/* Whoever frees an instance shows it. Cython's own types are in each of its modules, under its version. */
static void blame_deallocator(struct finding *finding, const struct entry *entry)
{
    AUTO(trace) trace = trace_of_event(entry->variable);
    const char *type = event_text(entry->event, 1);
    g_autofree char *amount = describe_amount(entry, finding->leak);
    g_autofree char *key = g_str_has_prefix(type, "_cython_") ? g_strdup("_cython_") : g_strdup(type);
    object_set(&finding->culprit, trace_frame(&trace, 0));
    object_set(&finding->caller, NULL);
    g_autofree char *name =
        *frame_name(finding->culprit) ? frame_label(finding->culprit) : g_strdup("tp_dealloc");
    text_set(&finding->former_title, finding->title);
    draft_title(finding, "%s leaks %s with every step, one for each instance", name, amount);
    draft_note(finding,
               "An instance of a heap type holds a reference to it, which its deallocator must drop.");
    regroup_apart(finding, "type", key);
}

/* A release blamed that, for all of Cython's functions alike. */
static void keep_id_of_glue(struct finding *finding, const struct entry *entry)
{
    AUTO(trace) glue = trace_of_event(entry->variable);
    struct trace call = {.frames = glue.frames, .python_frames = entry->trace.python_frames};
    AUTO_OBJECT struct finding *old = draft_new((enum kind)(finding->kind - finding_kinds), &call, 0);
    identity_absorb(finding, old, MAX_ALIASES);
    finding->is_split = true;
}

static struct finding *draft_leak(const struct entry *entry, const char *subject)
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
    g_autofree char *line = describe_line(finding->python);
    g_autofree char *cause =
        g_strconcat(line, " ", event_text(entry->event, 0), " ", event_text(entry->event, 1), NULL);
    if (finding->leak->held_by || culprit < 0)
        identify_by_cause(finding, subject, finding->leak->held_by ? finding->leak->held_by : cause);
    if (entry->is->names_deallocator && entry->variable)
        blame_deallocator(finding, entry);
    else if (entry->is->names_glue && entry->variable)
        keep_id_of_glue(finding, entry);
    else if (is_generated_codes(finding) && !finding->leak->held_by)
        regroup_apart(finding, subject, line);
    return finding;
}

static bool is_at_same_line(const struct finding *one, const struct finding *other)
{
    return one->python && other->python && one->python->line == other->python->line &&
           text_equals(one->python->file, other->python->file);
}

static const struct frame *called_by_python(const struct finding *finding)
{
    const struct trace trace = {.frames = finding->stack};
    int called = -1;
    for (int at = trace_direct_culprit(&trace); at >= 0; at = trace_next_library_frame(&trace, at))
        called = at;
    return trace_frame(&trace, called);
}

/* What one call abandons, such as an encoder, has blocks from many functions. */
static bool are_lost_in_one_call(const struct finding *one, const struct finding *other)
{
    const struct frame *ours = called_by_python(one), *theirs = called_by_python(other);
    return ours && theirs && !one->leak->held_by && !other->leak->held_by && !one->is_split &&
           !other->is_split && one->leak->resource == other->leak->resource &&
           one->leak->resource == RESOURCE_MEMORY && text_equals(ours->module, theirs->module) &&
           (ours->function ? text_equals(ours->function, theirs->function) : ours->start == theirs->start) &&
           python_frames_are_same(&one->python_stack, &other->python_stack);
}

/* An open file or a thread has memory too. */
static struct finding *find_whole(const struct sightings *found, const struct finding *part)
{
    list_foreach (sighting, *found) {
        const struct finding *whole = sighting->finding;
        bool is_handle =
            whole->leak->resource == RESOURCE_DESCRIPTORS || whole->leak->resource == RESOURCE_THREADS;
        if (finding_is_same(whole, part, SAME_ID) || are_lost_in_one_call(whole, part) ||
            (is_handle && part->leak->resource == RESOURCE_MEMORY &&
             (is_at_same_line(whole, part) || (whole->leak->resource == RESOURCE_THREADS && !part->culprit))))
            return sighting->finding;
    }
    return NULL;
}

static void join(struct finding *whole, const struct finding *part, const struct entry *entry)
{
    g_autofree char *amount = describe_amount(entry, part->leak), *line = describe_line(part->python),
                    *name = frame_label(part->culprit), *own_name = frame_label(whole->culprit);
    g_autoptr(GString) text = g_string_new(amount);
    if (part->culprit && !text_equals(name, own_name))
        g_string_append_printf(text, " from %s", name);
    if (part->python && !is_at_same_line(whole, part))
        g_string_append_printf(text, " at %s", line);
    if (part->leak->held_by)
        g_string_append_printf(text, ", held by %s", part->leak->held_by);
    draft_detail(whole, "also", "%s", text->str);
    if (are_lost_in_one_call(whole, part) || entry->was_cut_short)
        identity_absorb(whole, part, MAX_ALIASES);
}

static void add_leak(const struct trial_evidence *evidence, const struct event *event,
                     struct sightings *found)
{
    AUTO(entry) entry = read_entry(evidence, event);
    AUTO_OBJECT struct finding *finding = draft_leak(&entry, evidence->facts.subject);
    struct finding *whole = find_whole(found, finding);
    /* Until its call has been sought, nothing shows it to be a leak of its own. */
    const struct sighting *first = innermost(*found);
    if (!whole && entry.was_cut_short && first && first->finding->kind == finding->kind &&
        !first->finding->is_split)
        whole = first->finding;
    if (whole)
        join(whole, finding, &entry);
    else
        sightings_add(found, (struct sighting){g_steal_pointer(&finding), .when = event->record});
}

/* A release gave all of a workload's growth one id, which now goes to the most of it. */
static void keep_old_id(const struct sightings *found, const char *subject)
{
    struct finding *largest = NULL;
    list_foreach (sighting, *found)
        if (sighting->finding->leak->resource != RESOURCE_REFERENCES &&
            (!largest || sighting->finding->leak->per_step > largest->leak->per_step))
            largest = sighting->finding;
    AUTO_OBJECT struct finding *old = draft_placeless(KIND_LEAK, subject, "");
    if (largest)
        identity_absorb(largest, old, MAX_ALIASES);
}

static void add_suspicion(const struct trial_evidence *evidence, const struct event *audited,
                          struct sightings *found)
{
    struct finding *finding =
        draft_placeless(KIND_LEAK, evidence->facts.subject,
                        evidence->facts.audit.new_threads ? "suspected of threads" : "suspected");
    draft_title(finding, "something grows or falls with every step");
    sightings_add(found, (struct sighting){finding, audited->record, .is_suspicion = true});
}

static int compare_leaks(const void *left, const void *right)
{
    const struct leak_payload *ours = &(*(const struct event *const *)left)->record.as.leak,
                              *theirs = &(*(const struct event *const *)right)->record.as.leak;
    double more = fabs(per_step(theirs)) - fabs(per_step(ours));
    return lacks_call(ours) != lacks_call(theirs) ? lacks_call(ours) - lacks_call(theirs)
                                                  : (more > 0) - (more < 0);
}

/* Of one resource, with the largest that has a culprit first, so that it leads a finding that others join. */
static GPtrArray *list_leaks(const struct trial_evidence *evidence, const struct process_log *log,
                             enum resource resource)
{
    GPtrArray *events = g_ptr_array_new();
    log_foreach (log, event, RECORD_LEAK)
        if (event->record.as.leak.resource == resource && event->record.as.leak.holding < HOLDING_BOUNDED &&
            /* A test is not written to be repeated, and may well add to a list or a registry. */
            !(evidence->facts.is_test && event->record.as.leak.holding == HOLDING_PYTHON))
            g_ptr_array_add(events, (void *)event);
    g_ptr_array_sort(events, compare_leaks);
    return events;
}

static void detect(const struct trial_evidence *evidence, const struct process_log *log,
                   struct sightings *found)
{
    /* Whichever leak is the cause of others comes first. */
    static const enum resource order[] = {RESOURCE_THREADS, RESOURCE_DESCRIPTORS, RESOURCE_DEVICE,
                                          RESOURCE_MEMORY, RESOURCE_REFERENCES};
    const struct event *audited = log_first(log, RECORD_AUDITED);
    /* The guard leaks on purpose. */
    if (!audited || log_first(log, RECORD_VIOLATION))
        return;
    if (evidence->facts.audit.task == AUDIT_SUSPECT &&
        (audited->record.as.audited.grows || audited->record.as.audited.falls))
        add_suspicion(evidence, audited, found);
    if (evidence->facts.audit.task != AUDIT_LEAKS)
        return;
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        g_autoptr(GPtrArray) events = list_leaks(evidence, log, order[i]);
        for (guint at = 0; at < events->len; at++)
            add_leak(evidence, events->pdata[at], found);
    }
    keep_old_id(found, evidence->facts.subject);
}

const struct detector leak_detector = {.detect = detect};
