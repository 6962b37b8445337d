#include "inspect/thread_states.h"

#include <pthread.h>

static void take_state(struct still *still, uint64_t state)
{
    const struct layout *layout = &still->python->layout;
    struct target *target = still->target;
    uint64_t handle = target_word(target, state + layout->state_handle);
    struct still_thread *thread = still_thread_of(still, handle);
    if (!thread)
        return;
    thread->is->cpu.handle = handle;
    thread->has_state = true;
    thread->is_attached |=
        layout->state_status && target_int(target, state + layout->state_status) & STATE_IS_ATTACHED;
    uint64_t weak = layout->state_sentinel ? target_word(target, state + layout->state_sentinel) : 0;
    if (weak)
        thread->sentinel = target_word(target, weak + WEAK_REFERENT(layout));
    python_stack_read(&thread->python, still->python, state);
}

/* Adds each one's address to `seen`, and returns false where there was no room for all. A damaged list may go
 * round in a circle. */
static bool walk(struct target *target, uint64_t first, uint32_t next, struct numbers *seen)
{
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    for (uint64_t at = first; at && g_hash_table_add(met, (void *)(uintptr_t)at);
         at = target_word(target, at + next)) {
        if (seen->count == MAX_WALKED_STATES)
            return false;
        list_add(seen, (int64_t)at);
    }
    return true;
}

/* A state says which thread made it, and another may be using it. */
static bool has_borrowed_state(const struct still *still)
{
    list_foreach (thread, still->threads)
        if (!thread->has_state && native_stack_calls(&thread->native, SIZE_MAX, WORDS("_PyEval_EvalFrame")))
            return true;
    return false;
}

static enum gil_state read_gil(struct still *still, const struct numbers *states)
{
    const struct layout *layout = &still->python->layout;
    struct target *target = still->target;
    int32_t locked, changing;
    if (!target_read(target, still->gil + layout->gil_locked, &locked, sizeof locked) ||
        !target_read(target, still->gil + GIL_CONDITION(layout) + sizeof(pthread_cond_t), &changing,
                     sizeof changing))
        return GIL_IS_UNKNOWN;
    if (layout->is_free_threaded && !target_int(target, still->gil))
        return GIL_IS_ABSENT;
    if (locked <= 0)
        return GIL_IS_FREE;
    /* While the GIL's own mutex is held, the holder that it names may be the one before. */
    uint64_t holder = target_word(target, still->gil + GIL_HOLDER(layout));
    bool is_listed = false;
    list_foreach (state, *states)
        is_listed |= (uint64_t)state == holder;
    if (locked != 1 || changing || !is_listed || has_borrowed_state(still))
        return GIL_IS_UNKNOWN;
    still->gil_holder = still_thread_of(still, target_word(target, holder + layout->state_handle));
    if (still->gil_holder)
        return GIL_IS_HELD;
    return still->threads.count == target->threads.count ? GIL_IS_ABANDONED : GIL_IS_UNKNOWN;
}

void thread_states_read(struct still *still)
{
    const struct layout *layout = &still->python->layout;
    struct target *target = still->target;
    AUTO(numbers) interpreters = {0}, states = {0};
    bool is_whole = walk(target, target_word(target, still->python->runtime + layout->runtime_interpreters),
                         layout->interpreter_next, &interpreters);
    /* The main interpreter is the last. */
    list_foreach (interpreter, interpreters) {
        uint64_t gil = layout->interpreter_gil
                           ? target_word(target, (uint64_t)interpreter + layout->interpreter_gil)
                           : still->python->runtime + layout->runtime_gil;
        if (still->gil && gil != still->gil && !layout->is_free_threaded)
            unchecked_add(&still->unchecked, "the GIL",
                          "A subinterpreter has a GIL of its own, which was not read.");
        still->gil = gil;
        is_whole &= walk(target, target_word(target, (uint64_t)interpreter + layout->interpreter_states),
                         layout->state_next, &states);
    }
    list_foreach (state, states)
        take_state(still, (uint64_t)state);
    still->interpreter_count = interpreters.count;
    if (!is_whole)
        still_reach(still, LIMIT_WALKED_STATES);
    if (!interpreters.count)
        unchecked_add(&still->unchecked, "stacks",
                      "Python has not started, or has shut down, so it has no stacks.");
    still->gil_state = interpreters.count ? read_gil(still, &states) : GIL_IS_UNKNOWN;
}
