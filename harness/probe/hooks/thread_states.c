#include "probe/hooks/thread_states.h"

#include "probe/features/gil.h"
#include "probe/features/schedule.h"
#include "probe/races/races.h"
#include "probe/recording/evidence.h"
#include "probe/recording/tally.h"

/* A debugging allocator puts a header before the state. */
enum { LARGEST_HEADER = 64 };

_Thread_local uintptr_t thread_state_retiring;

/* The first is kept for good, since it is the one that a library saw when it was imported. */
static _Thread_local struct kept {
    void *block;
    uintptr_t state;
    int64_t step;
} kept[MAX_HELD_STATES];
static _Thread_local size_t kept_count;

bool thread_states_keep(void *block)
{
    if (thread_state_retiring - (uintptr_t)block > LARGEST_HEADER)
        return false;
    struct kept *entry = &kept[kept_count ? 1 + (kept_count - 1) % (MAX_HELD_STATES - 1) : 0];
    void *oldest = entry->block;
    *entry = (struct kept){block, thread_state_retiring, self.step};
    kept_count++;
    thread_state_retiring = 0;
    free(oldest);
    return true;
}

void thread_states_forget(void)
{
    for (size_t i = 0; kept_count && i < MAX_HELD_STATES; i++) {
        free(kept[i].block);
        kept[i] = (struct kept){0};
    }
    kept_count = 0;
}

void thread_states_release(int state)
{
    thread_state_retiring = (uintptr_t)py.PyGILState_GetThisThreadState();
    py.PyGILState_Release(state);
    thread_state_retiring = 0;
}

static void check_state(const thread_state *state, const char *function)
{
    static struct tally seen[MAX_SEEN];
    for (size_t i = 0; i < kept_count && i < MAX_HELD_STATES; i++) {
        if (kept[i].state != (uintptr_t)state)
            continue;
        struct stack stack = stack_capture(MAX_FRAMES);
        if (tally_first_time(seen, stack_hash(&stack), LIMIT_SEEN))
            evidence_write(RECORD_FREED_STATE, .as.freed_state.after_step = (uint64_t)kept[i].step,
                           .stack = &stack, .with_python = true, .texts = TEXTS(function));
        PROBE_TRAP();
        return;
    }
    /* It may be one of those that were let go. */
    if (kept_count > MAX_HELD_STATES && state && state != py.PyGILState_GetThisThreadState())
        probe_note_limit(LIMIT_HELD_STATES);
}

static thread_state *(*real_swap)(thread_state *);
static void (*real_acquire)(thread_state *), (*real_release)(thread_state *), (*real_delete_current)(void);

static thread_state *hook_save(void)
{
    gil_note_release(CALLER, false);
    thread_state *state = py.PyEval_SaveThread();
    if (races_on)
        races_after_release(CALLER);
    return state;
}

static void hook_restore(thread_state *state)
{
    check_state(state, "PyEval_RestoreThread");
    gil_note_restore();
    /* With no GIL to watch, this is where a thread comes back to Python. */
    if (py.free_threaded)
        schedule_before_gil();
    if (py.free_threaded && races_on)
        races_before_gil();
    py.PyEval_RestoreThread(state);
}

static void hook_acquire(thread_state *state)
{
    check_state(state, "PyEval_AcquireThread");
    real_acquire(state);
}

static thread_state *hook_swap(thread_state *state)
{
    check_state(state, "PyThreadState_Swap");
    return real_swap(state);
}

static void hook_release(thread_state *state)
{
    gil_note_release(CALLER, true);
    real_release(state);
}

static void hook_release_ensured(int state)
{
    /* PyGILState_LOCKED: the thread held the GIL before, and keeps it. */
    if (state != 0)
        gil_note_release(CALLER, true);
    thread_states_release(state);
}

static void hook_delete_current(void)
{
    gil_note_release(CALLER, true);
    thread_state_retiring = (uintptr_t)py.current_state();
    real_delete_current();
    thread_state_retiring = 0;
}

const struct hook thread_state_hooks[] = {
    {"PyEval_SaveThread", hook_save, (void **)&py.PyEval_SaveThread, NULL},
    {"PyEval_RestoreThread", hook_restore, (void **)&py.PyEval_RestoreThread, NULL},
    {"PyEval_AcquireThread", hook_acquire, (void **)&real_acquire, NULL},
    {"PyEval_ReleaseThread", hook_release, (void **)&real_release, NULL},
    {"PyThreadState_Swap", hook_swap, (void **)&real_swap, NULL},
    {"PyThreadState_DeleteCurrent", hook_delete_current, (void **)&real_delete_current, NULL},
    {"PyGILState_Release", hook_release_ensured, (void **)&py.PyGILState_Release, NULL},
    {0},
};
