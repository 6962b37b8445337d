/* lock_order.c: deadlocks that were forced, and cycles of locks that could not be. */
#include "detect/locks.h"
#include "detect/provoked.h"
#include "detect/threads.h"
#include "detect/words.h"

/* Each function is named, since one may be in several cycles. */
static void identify(struct finding *finding, const struct strings *places)
{
    g_autofree char *module = module_stem(frame_module(finding->culprit)),
                    *all = g_strjoinv(" ", places->items);
    identify_by_cause(finding, module, all);
}

/* A cycle's edges are in turn. Any may come first, so this starts from the least by name. */
static struct finding *draft_cycle(const struct process_log *log, const struct event **edges, size_t length)
{
    AUTO(strings) given = {0}, places = {0}, locks = {0};
    size_t first = 0;
    for (size_t i = 0; i < length; i++) {
        list_add(&given, locks_place(edges[i], frame_symbol));
        first = strcmp(given.items[i], given.items[first]) < 0 ? i : first;
    }
    AUTO(trace) trace = trace_of_event(edges[first]);
    struct finding *finding = draft_new(KIND_LOCK_ORDER, &trace, trace_own_culprit(&trace));
    bool all_recur = true;
    for (size_t i = 0; i < length; i++) {
        const struct event *edge = edges[(first + i) % length];
        strings_add(&places, given.items[(first + i) % length]);
        list_add(&locks, locks_describe(log, edge, edge->record.as.edge.wait_kind));
    }
    for (size_t i = 0; i < length; i++) {
        const struct event *edge = edges[(first + i) % length];
        AUTO(trace) own = trace_of_event(edge);
        g_autofree char *text = g_strdup_printf("%s takes %s while holding %s%s", places.items[i],
                                                locks.items[i], locks.items[(i + length - 1) % length],
                                                edge->record.as.edge.recurs ? "" : ", in a first call");
        draft_detail(finding, "order", "%s", text);
        if (i)
            draft_add_stack(finding, &own, text);
        all_recur &= edge->record.as.edge.recurs != 0;
    }
    draft_title(finding, "%s and %s take %s and %s in orders that could deadlock", places.items[0],
                places.items[1], locks.items[0], locks.items[1]);
    if (all_recur)
        draft_note(finding, "To force it would take %zu inference threads.", length);
    else
        draft_note(
            finding,
            "No deadlock was forced. It needs one thread in that first call while another is past it.");
    identify(finding, &places);
    return finding;
}

static void detect(const struct trial_evidence *evidence, struct sightings *found)
{
    const struct process_log *log = evidence_root(evidence);
    g_autoptr(GPtrArray) edges = g_ptr_array_new();
    /* The deadlock says more, and may be of the same locks. */
    if (evidence->ending != ENDED_BY_ITSELF)
        return;
    log_foreach (log, event, RECORD_EDGE) {
        if (event->record.as.edge.number == 0)
            g_ptr_array_set_size(edges, 0);
        g_ptr_array_add(edges, (void *)event);
        if (edges->len > 1 && edges->len == event->record.as.edge.cycle_length)
            sightings_add(found,
                          (struct sighting){draft_cycle(log, (const struct event **)edges->pdata, edges->len),
                                            .when = event->record});
    }
}

static enum ruling judge(const struct provoked *provoked)
{
    const struct snapshot *snapshot = &provoked->evidence->stall.snapshot;
    if (finding_is(provoked->finding, KIND_LOCK_ORDER))
        return RULING_PROVOKED;
    if (!finding_is(provoked->finding, KIND_DEADLOCK) && !finding_is(provoked->finding, KIND_HANG)) {
        provoked_describe(provoked,
                          "one thread was held where it takes a lock or the GIL, while another ran");
        return RULING_PROVOKED;
    }
    enum ruling ruling = RULING_UNRELATED;
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct thread_snapshot *thread = &snapshot->threads[i];
        const struct event *acquired = locks_find_acquired(provoked->log, &thread->slot);
        g_autofree char *label = thread_label(thread->slot.role, thread->slot.index, thread->name);
        if (acquired)
            locks_add_acquisition(provoked->finding, provoked->log, acquired);
        if (!thread->slot.was_stopped || thread->slot.wait == WAIT_NONE)
            continue;
        provoked_describe(provoked, "%s was held just before it asked for %s", label,
                          words_wait(thread->slot.wait));
        ruling = RULING_PROVOKED;
    }
    /* Calm passes take turns, so two threads can have met only on their way to or from a stop. */
    const struct cycle *cycle = &provoked->evidence->stall.cycle;
    size_t lanes = 0;
    for (size_t i = 0; i < cycle->length; i++)
        lanes += snapshot_thread(snapshot, cycle->tids[i])->slot.role == ROLE_INFERENCE;
    if (ruling == RULING_UNRELATED && lanes > 1)
        provoked_describe(provoked, "threads were let go together where they take their locks");
    return lanes > 1 ? RULING_PROVOKED : ruling;
}

const struct provocation_reader lock_order_reader = {judge, detect};
