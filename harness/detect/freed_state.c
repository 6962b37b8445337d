#include "detect/freed_state.h"

struct finding *freed_state_finding(const struct process_log *log, enum kind kind)
{
    const struct event *event = log_first(log, RECORD_FREED_STATE);
    if (!event)
        return NULL;
    AUTO(trace) trace = trace_of_event(event);
    struct finding *finding = draft_new(kind, &trace, trace_culprit(&trace));
    uint64_t step = event->record.as.freed_state.after_step;
    g_autofree char *name = frame_label(finding->culprit),
                    *later = g_strdup_printf("after step %" PRIu64, step + 1);
    const char *in_steps = step ? later : "after the first step";
    draft_title(finding, "%s uses a freed thread state", name);
    draft_detail(finding, "thread state", "freed %s, then passed to %s",
                 event->record.role == ROLE_INFERENCE ? in_steps : "when this thread last gave the GIL back",
                 event_text(event, 0));
    return finding;
}

static void detect(const struct trial_evidence *evidence, const struct process_log *log,
                   struct sightings *found)
{
    const struct event *event = log_first(log, RECORD_FREED_STATE);
    if (event && !log_first(log, RECORD_CRASH) && !evidence_stalled_in(evidence, log))
        sightings_add(found, (struct sighting){freed_state_finding(log, KIND_CRASH), .when = event->record});
}

const struct detector freed_state_detector = {detect, .children = true};
