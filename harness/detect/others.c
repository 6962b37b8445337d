/* others.c: the stacks of a finding's other threads, with those at one place folded. */
#include <stdlib.h>
#include <string.h>

#include "detect/detectors.h"

static bool same_place(const struct event *a, const struct event *b)
{
    uint32_t from_a = event_first_frame(a, true), from_b = event_first_frame(b, true);
    bool same = a->record.frame_count - from_a == b->record.frame_count - from_b &&
                a->record.role == b->record.role && strcmp(a->python_stack, b->python_stack) == 0;
    for (uint32_t i = 0; same && from_a + i < a->record.frame_count; i++)
        same = frame_equals(&a->frames[from_a + i], &b->frames[from_b + i]);
    return same;
}

static bool is_shown(const struct process_log *log, const struct event *event, const int *skip,
                     size_t skip_count)
{
    for (size_t i = 0; i < skip_count; i++)
        if (skip[i] == event->record.tid)
            return false;
    return log_last_dump(log, event->record.tid) == event;
}

void diagnose_other_threads(json_t *finding, const struct process_log *log, const int *skip,
                            size_t skip_count)
{
    size_t listed = 0;
    log_foreach (log, event, RECORD_THREAD) {
        if (listed == MAX_LISTED_THREADS || !is_shown(log, event, skip, skip_count))
            continue;
        size_t alike = 0, earlier = 0;
        log_foreach (log, other, RECORD_THREAD) {
            bool same = same_place(event, other) && is_shown(log, other, skip, skip_count);
            alike += same;
            earlier += same && other < event;
        }
        if (earlier)
            continue;
        struct trace trace = trace_make(event);
        char *label = thread_label(event->record.role, event->record.index, event_text(event, 0));
        char *title = alike > 1 ? g_strdup_printf("%s, and %zu more at the same place", label, alike - 1)
                                : g_strdup(label);
        draft_add_stack(finding, &trace, title);
        listed++;
        free(title);
        free(label);
        trace_free(&trace);
    }
}
