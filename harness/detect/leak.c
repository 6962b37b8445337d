/* leak.c: makes one finding for each cause of what an audit saw grow or fall with each step. */
#include <math.h>

#include "detect/leak_entry.h"
#include "finding/likeness.h"

static bool is_at_same_line(const struct finding *one, const struct finding *other)
{
    return python_frames_share_line(one->python, other->python);
}

static const struct frame *called_by_python(const struct finding *finding)
{
    const struct trace trace = {.frames = finding->stack};
    return trace_frame(&trace, trace_called_in_entry(&trace));
}

/* What one call abandons, such as an encoder, has blocks from many functions. */
static bool are_lost_in_one_call(const struct finding *one, const struct finding *other)
{
    const struct frame *ours = called_by_python(one), *theirs = called_by_python(other);
    return ours && theirs && !one->leak->held_by && !other->leak->held_by && !one->is_split &&
           !other->is_split && one->leak->resource == other->leak->resource &&
           one->leak->resource == RESOURCE_MEMORY && text_equals(ours->module, theirs->module) &&
           *frame_name(ours) && text_equals(frame_name(ours), frame_name(theirs)) &&
           python_frames_are_same(&one->python_stack, &other->python_stack);
}

static bool is_beneath_package(const struct finding *finding)
{
    return python_frame_is_installed(innermost(finding->python_stack));
}

/* One object that is kept may keep an entry in each of many caches, as a key of JAX's does. */
static bool are_kept_by_one_line(const struct finding *one, const struct finding *other)
{
    return one->leak->held_by && other->leak->held_by && one->leak->resource == other->leak->resource &&
           is_at_same_line(one, other) && is_beneath_package(one) && is_beneath_package(other);
}

static bool have_one_cause(const struct finding *one, const struct finding *other)
{
    return are_lost_in_one_call(one, other) || are_kept_by_one_line(one, other);
}

static bool is_handle(const struct leak *leak)
{
    return leak->resource == RESOURCE_DESCRIPTORS || leak->resource == RESOURCE_THREADS;
}

/* An open file or a thread has memory too. */
static struct finding *find_whole(const struct sightings *found, const struct finding *part)
{
    list_foreach (sighting, *found) {
        const struct finding *whole = sighting->finding;
        bool may_own = is_handle(whole->leak) && part->leak->resource == RESOURCE_MEMORY;
        /* What nothing points to is lost, whoever keeps the handle beside it. */
        bool is_beside = is_at_same_line(whole, part) && (!sighting->may_be_kept || part->leak->held_by);
        if (finding_is_same(whole, part, SAME_ID) || have_one_cause(whole, part) ||
            (may_own && (is_beside || (whole->leak->resource == RESOURCE_THREADS && !part->culprit))))
            return sighting->finding;
    }
    return NULL;
}

/* Until its call has been sought, nothing shows a lost object to be apart from the others. */
static struct finding *find_lost_objects(const struct sightings *found, const struct finding *part)
{
    list_foreach (sighting, *found) {
        const struct leak *leak = sighting->finding->leak;
        if (leak->resource == RESOURCE_MEMORY && part->leak->resource == RESOURCE_MEMORY && leak->type &&
            !leak->held_by && !sighting->finding->is_split)
            return sighting->finding;
    }
    return NULL;
}

static void join(struct finding *whole, const struct finding *part, const struct leak_entry *entry)
{
    g_autofree char *amount = leak_entry_amount(entry, part->leak), *line = leak_line(part->python),
                    *name = frame_label(part->culprit), *own_name = frame_label(whole->culprit);
    g_autoptr(GString) text = g_string_new(amount);
    if (part->culprit && !text_equals(name, own_name))
        g_string_append_printf(text, " from %s", name);
    if (part->python && !is_at_same_line(whole, part))
        g_string_append_printf(text, " at %s", line);
    if (part->leak->held_by)
        g_string_append_printf(text, ", held by %s", part->leak->held_by);
    draft_detail(whole, "also", "%s", text->str);
    if (!have_one_cause(whole, part) && !entry->was_cut_short)
        return;
    identity_absorb(whole, part, MAX_ALIASES);
    if (part->culprit)
        finding_count_hit_at(whole, part->culprit);
}

/* A test is not written to be repeated, and may well add to a list, a registry or an open file. */
static bool is_in_container(const struct event *event)
{
    return event->record.as.leak.holding == HOLDING_PYTHON ||
           (event->record.as.leak.holding == HOLDING_NATIVE && *event_text(event, 1));
}

/* What is in one may own a descriptor or a thread, as a socket does that a helper keeps for the teardown. */
static bool test_fills_container(const struct trial_evidence *evidence)
{
    bool fills = false;
    log_foreach (evidence_root(evidence), event, RECORD_LEAK)
        fills |= is_in_container(event);
    return fills && evidence->facts.is_test;
}

static void add_leak(const struct trial_evidence *evidence, const struct event *event,
                     struct sightings *found)
{
    AUTO(leak_entry) entry = leak_entry_read(evidence, event);
    AUTO_OBJECT struct finding *finding = leak_entry_draft(&entry, evidence->facts.subject);
    struct finding *whole = find_whole(found, finding);
    if (!whole && entry.was_cut_short)
        whole = find_lost_objects(found, finding);
    bool may_be_kept = is_handle(finding->leak) && test_fills_container(evidence);
    if (whole)
        join(whole, finding, &entry);
    else
        sightings_add(found, (struct sighting){g_steal_pointer(&finding), .when = event->record,
                                               .may_be_kept = may_be_kept});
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
    double more = fabs(leak_per_step(theirs)) - fabs(leak_per_step(ours));
    return leak_lacks_call(ours) != leak_lacks_call(theirs) ? leak_lacks_call(ours) - leak_lacks_call(theirs)
                                                            : (more > 0) - (more < 0);
}

/* Of one resource, with the largest that has a culprit first, so that it leads a finding that others join. */
static GPtrArray *list_leaks(const struct trial_evidence *evidence, const struct process_log *log,
                             enum resource resource)
{
    GPtrArray *events = g_ptr_array_new();
    log_foreach (log, event, RECORD_LEAK)
        if (event->record.as.leak.resource == resource && event->record.as.leak.holding < HOLDING_BOUNDED &&
            !(evidence->facts.is_test && is_in_container(event)))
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
