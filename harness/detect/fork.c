/* fork.c: names the lock or the threads that a forked child was left without. */
#include "detect/locks.h"
#include "detect/provoked.h"
#include "detect/threads.h"
#include "detect/words.h"
#include "util/files.h"

static char *pool_of(const struct event *thread)
{
    AUTO(trace) trace = trace_of_event(thread);
    const struct python_frames *python = &trace.python_frames;
    for (size_t i = python->count; i-- > 0;)
        if (!g_str_has_suffix(python->items[i]->file, "/threading.py"))
            return g_strdup_printf("%s in %s", python->items[i]->function, path_name(python->items[i]->file));
    const struct frame *start = innermost(trace.frames);
    return start && start->function ? g_strdup_printf("%s in %s", start->function, start->module)
                                    : frame_label(start);
}

static void describe_pools(const struct provoked *provoked)
{
    AUTO(strings) pools = {0};
    log_foreach (provoked->log, thread, RECORD_LEFT_BEHIND)
        if (thread->record.as.thread.role == ROLE_LIBRARY)
            list_add(&pools, pool_of(thread));
    list_foreach (pool, pools) {
        size_t count = 0;
        list_foreach (other, pools)
            count += text_equals(pool, other);
        draft_detail(provoked->finding, "thread pool", "%zu thread%s of %s, which %s", count,
                     count == 1 ? "" : "s", pool,
                     provoked->sighting->child ? "the child does not have" : "ran until the fork");
    }
}

/* With `holder`, that thread alone. Returns the label of the last, or NULL. */
static char *describe_steps(const struct provoked *provoked, int holder)
{
    char *label = NULL;
    log_foreach (provoked->log, thread, RECORD_LEFT_BEHIND) {
        const struct thread_payload *is = &thread->record.as.thread;
        AUTO(trace) trace = trace_of_python(thread->python_stack);
        const struct python_frame *line = innermost(trace.python_frames);
        if (holder ? is->tid != (uint64_t)holder || is->role >= ROLE_COUNT
                   : is->role != ROLE_INFERENCE || !line)
            continue;
        g_free(label);
        label = thread_label((enum thread_role)is->role, (int)is->index, "");
        g_autofree char *title = g_strdup_printf("%s, at the fork", label);
        if (!line)
            continue;
        draft_detail(provoked->finding, "at the fork", "%s was in %s, at %s:%" PRId64, label, line->function,
                     path_name(line->file), line->line);
        draft_add_stack(provoked->finding, &trace, title);
    }
    return label;
}

static void describe_child(const struct provoked *provoked)
{
    struct finding *finding = provoked->finding;
    const struct thread_snapshot *waiter =
        finding->cycle.count
            ? snapshot_thread(&provoked->evidence->stall.snapshot, provoked->sighting->when.tid)
            : NULL;
    const struct event *acquired = waiter ? locks_find_acquired(provoked->log, &waiter->slot) : NULL;
    int holder = acquired ? (int)acquired->record.as.acquired.holder.tid : waiter ? waiter->slot.owner : 0;
    g_autofree char *label = describe_steps(provoked, holder), *title = g_strdup(finding->title);
    if (acquired)
        locks_add_acquisition(finding, provoked->log, acquired);
    if (!holder)
        describe_pools(provoked);
    if (!waiter || !label || (!holder && waiter->slot.wait == WAIT_NONE)) {
        draft_title(finding, "in a forked child, %s", title);
        return;
    }
    g_autofree char *lock =
        acquired ? locks_describe(provoked->log, acquired, acquired->record.as.acquired.wait_kind)
                 : g_strdup(words_wait(waiter->slot.wait));
    const char *place = finding->cycle.items[0]->in;
    if (holder) {
        text_set(&finding->cycle.items[0]->waits_for, lock);
        text_set(&finding->cycle.items[0]->held_by, label);
        draft_title(finding, "in a forked child, %s waits for %s that %s held at the fork", place, lock,
                    label);
    } else {
        draft_title(finding, "in a forked child, %s waits for ever for %s; %s was in a step at the fork",
                    place, lock, label);
    }
}

static enum ruling judge(const struct provoked *provoked)
{
    const struct finding *finding = provoked->finding;
    const struct event *forked = provoked_last(provoked, RECORD_FORKED);
    if (!forked)
        return RULING_UNRELATED;
    bool is_alone = !forked->record.as.forked.beside_steps, in_child = provoked->sighting->child;
    provoked_describe(provoked, "the process forked %s, and this showed in the %s",
                      is_alone ? "after a step" : "while other threads were in a step",
                      in_child ? "child" : "parent");
    bool blames_library = provoked_blames_library(provoked);
    (in_child ? describe_child : describe_pools)(provoked);
    /* The two processes share their open files, and the child has whatever a step had half done. */
    if (finding_is(finding, KIND_EXCEPTION) || finding_is(finding, KIND_MISMATCH))
        return in_child && is_alone ? RULING_PROVOKED : RULING_BLAMELESS;
    return blames_library ? RULING_PROVOKED : RULING_BLAMELESS;
}

const struct provocation_reader fork_reader = {.judge = judge};
