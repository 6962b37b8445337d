#include "detect/threads.h"

#include "detect/draft.h"
#include "evidence/stacks.h"
#include "protocol/roles.h"

/* A thread that never named itself has the interpreter's name. */
bool thread_has_own_name(const char *name)
{
    return *name && !g_str_has_prefix(name, "python");
}

char *thread_label(enum thread_role role, int index, const char *name)
{
    /* An inspection calls each thread by its number. */
    if (role == ROLE_LIBRARY && thread_has_own_name(name))
        return g_strdup_printf(name[strspn(name, "0123456789")] ? "thread \"%s\"" : "thread %s", name);
    return roles[role].numbered ? g_strdup_printf("%s %d", roles[role].label, index)
                                : g_strdup(roles[role].label);
}

static bool same_place(const struct event *a, const struct event *b)
{
    uint32_t from_a = event_first_frame(a, true), from_b = event_first_frame(b, true);
    bool same = a->record.frame_count - from_a == b->record.frame_count - from_b &&
                a->record.role == b->record.role && text_equals(a->python_stack, b->python_stack);
    for (uint32_t i = 0; same && from_a + i < a->record.frame_count; i++)
        same = address_equals(&a->frames[from_a + i], &b->frames[from_b + i]);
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

void threads_add_stacks(struct finding *finding, const struct process_log *log, const int *skip,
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
            if (earlier)
                break;
        }
        if (earlier)
            continue;
        AUTO(trace) trace = trace_of_event(event);
        g_autofree char *label = thread_label(event->record.role, event->record.index, event_text(event, 0));
        g_autofree char *folded = g_strdup_printf("%s, and %zu more at the same place", label, alike - 1);
        draft_add_stack(finding, &trace, alike > 1 ? folded : label);
        listed++;
    }
}
