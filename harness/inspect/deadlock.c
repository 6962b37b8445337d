#include "inspect/deadlock.h"

#include "inspect/holders.h"
#include "inspect/world.h"
#include "protocol/provocations.h"

/* The graph believes a lock's owner once the waiter has seen it twice. Here every thread stood still while
 * that was read, which is as good. */
enum { LOOKS_BELIEVED = 2, NO_THREAD = -1 };

static struct thread_snapshot snapshot_of(const struct still *still, const struct still_thread *thread)
{
    struct thread_snapshot snapshot = {
        .slot = {.tid = thread->is->tid,
                 .role = thread->is->tid == still->target->pid ? ROLE_MAIN : ROLE_LIBRARY,
                 .wait = thread->wait,
                 .owner = thread->owner ? thread->owner->is->tid : 0,
                 .object = thread->object},
        .activity = thread->activity,
        .owner_elsewhere = thread->activity == ACTIVITY_OUTSIDE && !thread->owner,
    };
    snprintf(snapshot.name, sizeof snapshot.name, "%d", thread->is->tid);
    return snapshot;
}

static bool is_awaited(const struct still *still, const struct still_thread *thread)
{
    list_foreach (other, still->threads)
        if (other->owner == thread && other->wants_lock)
            return true;
    return thread == still->gil_holder;
}

/* Whether it sleeps in a call that Python code made, with no library between. */
static bool sleeps_in_python(const struct still *still, const struct still_thread *thread)
{
    const struct native_stack *stack = &thread->native;
    if (thread->wait == WAIT_GIL ||
        (thread->activity != ACTIVITY_TIMED && thread->activity != ACTIVITY_OUTSIDE))
        return false;
    for (size_t at = native_stack_caller(stack); at < stack->count; at++) {
        const struct library *library = stack->frames[at].library;
        if (!library || (library != still->python->library && maker_of(library->path) != MAKER_PYTHON &&
                         !native_stack_is_system(stack, at)))
            return false;
        /* The compiler may have moved this part of the loop out of what is exported. */
        AUTO_OBJECT struct frame *frame = native_frame_describe(&stack->frames[at]);
        if (strstr(stack->frames[at].export, "_PyEval_EvalFrame") ||
            strstr(frame_function(frame), "_PyEval_EvalFrame"))
            return true;
    }
    return false;
}

/* faulthandler's, which has no state and only ever prints and exits. */
static bool is_watchdog(const struct still *still, const struct still_thread *thread)
{
    const struct native_stack *stack = &thread->native;
    bool is_own = stack->is_whole && !thread->has_state && thread->activity == ACTIVITY_TIMED;
    for (size_t at = 0; is_own && at < stack->count; at++)
        is_own = native_stack_is_system(stack, at) || stack->frames[at].library == still->python->library;
    AUTO_OBJECT struct frame *wait =
        is_own ? native_frame_describe(&stack->frames[native_stack_caller(stack)]) : NULL;
    return text_starts_with_any(frame_function(wait),
                                WORDS("PyThread_acquire_lock", "_PySemaphore_", "_PyParkingLot_"));
}

/* A sleeper needs the GIL before it can do anything for the others. */
static bool is_powerless(const struct still *still, const struct still_thread *thread)
{
    bool is_gil_taken = still->gil_state == GIL_IS_HELD || still->gil_state == GIL_IS_ABANDONED;
    return is_watchdog(still, thread) ||
           (is_gil_taken && sleeps_in_python(still, thread) && !is_awaited(still, thread));
}

static struct snapshot take_snapshot(const struct still *still, uint32_t looks, bool with_powerless)
{
    struct snapshot snapshot = {.threads = g_new(struct thread_snapshot, still->threads.count),
                                .gil_holder = still->gil_holder ? still->gil_holder->is->tid
                                              : still->gil_state == GIL_IS_ABANDONED ? NO_THREAD
                                                                                     : 0};
    list_foreach (thread, still->threads) {
        if (!with_powerless && is_powerless(still, thread))
            continue;
        struct thread_snapshot *entry = &snapshot.threads[snapshot.count++];
        *entry = snapshot_of(still, thread);
        entry->slot.beats = looks;
        /* The graph follows only those kinds of wait that have an owner. */
        if (thread->is_owner_inferred)
            entry->slot.wait = WAIT_MUTEX;
    }
    return snapshot;
}

struct judgement {
    struct cycle cycle;
    bool is_standstill;
};

static struct judgement consult_graph(const struct still *still)
{
    struct snapshot before = take_snapshot(still, 0, false),
                    now = take_snapshot(still, LOOKS_BELIEVED, false);
    struct judgement judgement = {wait_graph_find_cycle(&before, &now),
                                  still->threads.count == still->target->threads.count &&
                                      wait_graph_all_blocked(&before, &now, false)};
    g_free(before.threads);
    g_free(now.threads);
    return judgement;
}

static bool handles_signals(const struct target *target)
{
    static const int wakers[] = {SIGALRM, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGCHLD, SIGIO, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(wakers); i++)
        if (target->caught_signals >> (wakers[i] - 1) & 1)
            return true;
    return false;
}

/* A signal's handler may release a plain lock, or bring the work that a lock's holder awaits.
 */
static bool may_await_signal(const struct still *still, const struct still_thread *thread)
{
    bool is_gate = thread->is_python_lock && thread->wait == WAIT_SEMAPHORE && !thread->python.is_entering;
    return (is_gate || (thread->owner && thread->owner->wait == WAIT_CONDITION)) &&
           (!still->target->kind->is_live || handles_signals(still->target));
}

/* A server with nothing to do stands still as well, but not with the GIL, and not for want of a lock. */
static bool is_idle(const struct still *still)
{
    list_foreach (thread, still->threads)
        if (thread->wait == WAIT_GIL || thread == still->gil_holder ||
            (thread->wants_lock && !may_await_signal(still, thread)))
            return false;
    return true;
}

static void list_doubts(struct still *still, bool is_standstill)
{
    if (is_standstill) {
        unchecked_add(
            &still->unchecked, "deadlocks",
            "Every thread waits with no time limit, and only a signal can wake one. An idle process "
            "looks the same as one that has missed its wake-up.");
        return;
    }
    list_foreach (thread, still->threads) {
        bool is_blocked = thread->activity == ACTIVITY_BLOCKED && thread->wait != WAIT_GIL;
        if (is_blocked && !thread->owner && (thread->wants_lock || thread == still->gil_holder))
            unchecked_add(
                &still->unchecked, "deadlocks",
                "Thread %d %swaits for a lock whose holder is not known, and a thread that can still "
                "run may release it.",
                thread->is->tid, thread == still->gil_holder ? "holds the GIL and " : "");
        if (thread->activity == ACTIVITY_RUNNING && thread->wait != WAIT_GIL)
            unchecked_add(&still->unchecked, "hangs",
                          "A thread was running, and one look can't tell work from a loop that never ends.");
    }
}

static bool is_in_cycle(const struct cycle *cycle, int tid)
{
    for (size_t i = 0; i < cycle->length; i++)
        if (cycle->tids[i] == tid)
            return true;
    return false;
}

/* One that closes no cycle is a mere guess. */
static void forget_other_inferences(struct still *still, const struct cycle *cycle)
{
    list_foreach (thread, still->threads) {
        if (thread->is_owner_inferred && !is_in_cycle(cycle, thread->is->tid)) {
            thread->is_owner_inferred = false;
            thread->owner = NULL;
        }
    }
}

bool deadlock_find(struct still *still, struct stall *stall)
{
    world_find_wait(still);
    struct judgement judgement = consult_graph(still);
    bool is_stuck = judgement.is_standstill && !is_idle(still);
    if (!judgement.cycle.length) {
        holders_infer(still, is_stuck);
        judgement.cycle = consult_graph(still).cycle;
        forget_other_inferences(still, &judgement.cycle);
    }
    *stall = (struct stall){still->target->pid, take_snapshot(still, 0, true), .cycle = judgement.cycle};
    list_foreach (thread, still->threads)
        stall->snapshot.threads[thread_at].slot.wait = thread->wait;
    if (!judgement.cycle.length && !is_stuck)
        list_doubts(still, judgement.is_standstill);
    return judgement.cycle.length || is_stuck;
}
