#include "inspect/account.h"

#include <sys/syscall.h>

#include "detect/draft.h"
#include "detect/words.h"
#include "evidence/stacks.h"
#include "process/proc.h"
#include "protocol/roles.h"
#include "util/files.h"

static struct short_text label_of(const struct still *still, const struct still_thread *thread)
{
    struct short_text label;
    if (thread->is->tid == still->target->pid)
        g_strlcpy(label.text, roles[ROLE_MAIN].label, sizeof label.text);
    else
        snprintf(label.text, sizeof label.text, "thread %d", thread->is->tid);
    return label;
}

static char *describe_doing(const struct still *still, const struct still_thread *thread)
{
    const char *wanted = thread->wait == WAIT_SEMAPHORE && thread->is_python_lock
                             ? words_wait(WAIT_PYTHON_LOCK)
                         : thread->wait == WAIT_SEMAPHORE && thread->wants_lock ? "a lock"
                         : thread->wait == WAIT_SEMAPHORE                       ? "a semaphore"
                                                                                : words_wait(thread->wait);
    if (still->crash.signal && thread == still->threads.items[0])
        return g_strdup_printf("got %s", words_signal((int)still->crash.signal).text);
    if (thread->owner && (thread->wait == WAIT_JOIN || thread->wait == WAIT_PYTHON_JOIN))
        return g_strdup_printf("waits for %s to end", label_of(still, thread->owner).text);
    if (thread->owner == thread)
        return g_strdup_printf("waits for %s, which it holds itself", wanted);
    if (thread->owner)
        return g_strdup_printf("waits for %s, held by %s", wanted, label_of(still, thread->owner).text);
    if (thread->wait != WAIT_NONE)
        return g_strdup_printf("waits for %s", wanted);
    if (thread->activity == ACTIVITY_RUNNING)
        return g_strdup("runs");
    long call = thread->is->cpu.call;
    if (call == SYS_futex && thread->activity == ACTIVITY_TIMED)
        return g_strdup("waits with a time limit");
    /* A call that has been stopped before goes on under another number. */
    struct system_call known = proc_call_numbered(call);
    for (size_t at = native_stack_caller(&thread->native); known.number < 0 && at-- > 0;) {
        const char *function = thread->native.frames[at].export;
        if (*function)
            return g_strdup_printf("waits in %s", function + strspn(function, "_"));
    }
    return g_strdup(call == SYS_restart_syscall ? "waits with a time limit" : known.words);
}

static char *describe_gil(const struct still *still)
{
    static const char *const words[] = {
        [GIL_IS_UNKNOWN] = "its holder is not known",
        [GIL_IS_ABSENT] = "disabled, in a free-threaded build",
        [GIL_IS_FREE] = "held by no thread",
        [GIL_IS_ABANDONED] = "held by a thread that has ended",
    };
    return still->gil_holder ? g_strdup_printf("held by %s", label_of(still, still->gil_holder).text)
                             : g_strdup(words[still->gil_state]);
}

static struct inspection *describe_threads(const struct still *still, const struct process_log *log,
                                           const char *core)
{
    g_autofree char *gil = describe_gil(still);
    struct inspection *inspection = NEW(inspection, .pid = still->target->pid, .core = core,
                                        .command = still->target->command, .gil = gil);
    list_foreach (thread, still->threads) {
        AUTO(trace) trace = trace_of_event(&log->events[thread_at]);
        g_autofree char *doing = describe_doing(still, thread);
        list_add(&inspection->threads,
                 NEW(inspected_thread, thread->is->tid, *thread->is->name ? thread->is->name : NULL, doing,
                     thread == still->gil_holder, trace.frames, trace.python_frames));
    }
    return inspection;
}

/* Returns whether the stack ends for want of a file. */
static bool list_lost_files(struct still *still, const struct native_stack *stack)
{
    for (size_t at = 0; at < stack->count; at++) {
        const struct library *library = stack->frames[at].library;
        if (library && library->first && library->state != LIBRARY_OPEN) {
            unchecked_add(&still->unchecked, "stacks", "%s %s, so native stacks end where they come to it.",
                          library->path, library_fault(library));
            return true;
        }
        if (library && library->file && native_frame_place(&stack->frames[at]).path != library->file)
            unchecked_add(&still->unchecked, "culprits",
                          "%s has been replaced or removed since it was loaded, so its frames have no names.",
                          library->path);
    }
    return false;
}

static void list_gaps(struct still *still)
{
    if (still->gil_state == GIL_IS_UNKNOWN && still->gil)
        unchecked_add(
            &still->unchecked, "the GIL",
            "The GIL was changing hands, or its holder's thread state is not that thread's own, so a "
            "deadlock through it or a call without it would be missed.");
    list_foreach (thread, still->threads) {
        if (thread->python.is_cut || thread->native.count == MAX_WALKED_FRAMES)
            still_reach(still, LIMIT_WALKED_FRAMES);
        if (!list_lost_files(still, &thread->native) && !thread->native.is_whole &&
            thread->native.count < MAX_WALKED_FRAMES)
            unchecked_add(&still->unchecked, "stacks",
                          "The native stack of %s could not be followed to its start.",
                          label_of(still, thread).text);
        if (thread->python.is_damaged)
            unchecked_add(&still->unchecked, "stacks", "The Python stack of %s was changing, or is damaged.",
                          label_of(still, thread).text);
    }
}

static void annotate(struct finding *finding, const struct still *still, const struct inspection *inspection)
{
    text_set(&finding->inspected, inspection->core ? "core" : "process");
    if (!finding_is(finding, KIND_DEADLOCK))
        return;
    list_foreach (thread, still->threads)
        if (thread->is_owner_inferred)
            draft_note(
                finding,
                "Not every one of these locks records its holder, so that is inferred from the stacks.");
    if (still->gil_state == GIL_IS_ABANDONED)
        draft_note(finding, "The thread that took the GIL has ended.");
    if (still->target->is_fork && (!finding->cycle.count || !finding->cycle.items[0]->held_by))
        draft_note(finding,
                   "This process is a fork. A lock that another thread held at the fork stays locked in it.");
    if (inspection->core && finding->cycle.count && !finding->cycle.items[0]->held_by)
        draft_note(finding,
                   "A core does not show whether a timer's signal was due, which might have ended a wait.");
}

void account_give(struct result *result, struct still *still, const struct trial_evidence *evidence,
                  const char *core)
{
    const struct target *target = still->target;
    const struct library *program = libraries_find(still->libraries, target->entry);
    result->inspection = describe_threads(still, evidence_root(evidence), core);
    result->environment =
        NEW(environment, program ? program->path : NULL, still->python->version.text, .machine = "x86_64");
    list_gaps(still);
    unchecked_add_all(&result->unchecked, &still->unchecked);
    list_foreach (finding, result->findings)
        annotate(finding, still, result->inspection);
    if (target->is_stopped)
        strings_add(&result->notes, "The process has been stopped by a signal, and stays so.");
    if (still->was_signalled)
        strings_add_once(&result->notes,
                         "The core was made by %s, which was sent to the process and is no crash.",
                         words_signal(target->signal.number).text);
}
