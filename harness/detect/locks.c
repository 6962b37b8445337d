#include "detect/locks.h"

#include "detect/draft.h"
#include "detect/race.h"
#include "detect/threads.h"
#include "detect/words.h"
#include "evidence/stacks.h"

const struct event *locks_find_acquired(const struct process_log *log, const struct thread_slot *waiter)
{
    log_foreach (log, event, RECORD_ACQUIRED) {
        const struct acquired_payload *acquired = &event->record.as.acquired;
        /* A thread that waits on a condition has lent its mutex out. */
        bool is_owners = waiter->wait != WAIT_MUTEX || waiter->owner <= 0 ||
                         acquired->holder.tid == (uint64_t)waiter->owner;
        if (waiter->wait != WAIT_NONE && acquired->lock == waiter->object && is_owners &&
            acquired->holder.tid != (uint64_t)waiter->tid && acquired->holder.role < ROLE_COUNT)
            return event;
    }
    return NULL;
}

char *locks_describe(const struct process_log *log, const struct event *event, uint64_t wait_kind)
{
    const char *sort = wait_kind == WAIT_SEMAPHORE ? "a PyThread lock" : words_wait((uint32_t)wait_kind);
    const struct event *variable =
        wait_kind == WAIT_LOADER ? NULL : log_preceding(log, event, RECORD_VARIABLE);
    g_autofree char *name = variable ? race_static_name(variable) : NULL;
    return name ? g_strdup_printf("%s (%s)", sort, name) : g_strdup(sort);
}

char *locks_place(const struct event *event, char *(*spell)(const struct frame *))
{
    AUTO(trace) trace = trace_of_event(event);
    const struct python_frame *python = innermost(trace.python_frames);
    if (trace_direct_culprit(&trace) < 0 && python)
        return g_strdup(python->function);
    return spell(trace_frame(&trace, trace_own_culprit(&trace)));
}

void locks_add_acquisition(struct finding *finding, const struct process_log *log,
                           const struct event *acquired)
{
    const struct acquired_payload *is = &acquired->record.as.acquired;
    AUTO(trace) trace = trace_of_event(acquired);
    g_autofree char *holder = thread_label((enum thread_role)is->holder.role, (int)is->holder.index, ""),
                    *lock = locks_describe(log, acquired, is->wait_kind),
                    *place = locks_place(acquired, frame_label),
                    *title = g_strdup_printf("where %s took %s", holder, lock);
    if (!trace.frames.count && !trace.python_frames.count)
        return;
    draft_detail(finding, "taken", "%s, by %s in %s", lock, holder, place);
    draft_add_stack(finding, &trace, title);
}
