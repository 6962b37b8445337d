/* The GIL signals one condition variable when it is dropped and another when it is taken. Watching those
 * follows it on every version, with no knowledge of the interpreter's structs. */
#include "probe/features/gil.h"

#include <link.h>

#include "probe/recording/evidence.h"
#include "probe/recording/slots.h"

enum { RELEASE_FRAMES = 3 };

static struct {
    pthread_mutex_t *mutex, *switch_mutex;
    pthread_cond_t *dropped, *taken;
    bool calibrated, trace_releases;
} gil;

static _Thread_local struct {
    bool calibrating, ever_held;
    pthread_mutex_t *locked;
    pthread_cond_t *signalled;
    unsigned depth;
    uintptr_t releases[MAX_NESTED_RELEASES][RELEASE_FRAMES];
} own;

static void note_taken(void)
{
    self.holds_gil = own.ever_held = true;
    probe.state->header.gil_holder = slots_own_id();
    probe.state->header.gil_handoffs++;
    slots_end_wait();
}

ptrdiff_t gil_state_distance;

/* Finds the word of the interpreter's thread-local data that holds the state only while it is attached.
 * The interpreter is loaded at start-up, so that word is as far from `self` in every thread. */
static int find_state_word(struct dl_phdr_info *info, UNUSED size_t size, UNUSED void *argument)
{
    const ElfW(Phdr) *locals = NULL;
    bool is_interpreter = false;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum; part++) {
        locals = part->p_type == PT_TLS ? part : locals;
        is_interpreter |= (uintptr_t)py.current_state - info->dlpi_addr - part->p_vaddr < part->p_memsz;
    }
    thread_state *volatile *words = is_interpreter && locals ? info->dlpi_tls_data : NULL;
    for (size_t i = 0; words && i < locals->p_memsz / sizeof(void *); i++) {
        if (words[i] != py.current_state())
            continue;
        thread_state *state = py.PyEval_SaveThread();
        if (!words[i])
            gil_state_distance = (ptrdiff_t)((uintptr_t)&words[i] - (uintptr_t)&self);
        py.PyEval_RestoreThread(state);
    }
    return is_interpreter;
}

void gil_calibrate(void)
{
    if (py.free_threaded && !probe.attached_late)
        dl_iterate_phdr(find_state_word, NULL);
    own.calibrating = own.ever_held = true;
    thread_state *state = py.PyEval_SaveThread();
    pthread_cond_t *dropped = own.signalled;
    pthread_mutex_t *mutex = own.locked;
    py.PyEval_RestoreThread(state);
    own.calibrating = false;
    gil.calibrated = true;
    if (dropped && dropped != own.signalled) {
        gil.mutex = mutex;
        gil.dropped = dropped;
        gil.taken = own.signalled;
        note_taken();
    } else if (!py.free_threaded) {
        probe_note_limit(LIMIT_GIL_UNSEEN);
    }
}

bool gil_is_held(void)
{
    if (self.holds_gil || !gil.calibrated)
        return true;
    thread_state *current = py.current_state();
    /* From 3.12 an interpreter may have a GIL of its own, and the current state is the thread's. */
    if (current && (py.minor_version >= 12 || (!gil.taken && current == py.PyGILState_GetThisThreadState())))
        return true;
    return !py.Py_IsInitialized();
}

bool gil_before_mutex(pthread_mutex_t *mutex)
{
    if (mutex == gil.mutex)
        return true;
    if (own.calibrating && !own.locked)
        own.locked = mutex;
    else if (own.calibrating && mutex != own.locked)
        gil.switch_mutex = mutex;
    return false;
}

bool gil_has_mutex(const pthread_mutex_t *mutex)
{
    return mutex == gil.mutex || mutex == gil.switch_mutex;
}

INTERPOSER int pthread_cond_signal(pthread_cond_t *condition)
{
    if (condition == gil.taken) {
        note_taken();
    } else if (condition == gil.dropped) {
        self.holds_gil = false;
        probe.state->header.gil_holder = 0;
    } else if (own.calibrating) {
        own.signalled = condition;
    }
    return libc()->pthread_cond_signal(condition);
}

INTERPOSER int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                      const struct timespec *until)
{
    if (condition == gil.dropped && slots_own()->wait != WAIT_GIL)
        slots_begin_wait(WAIT_GIL, condition, 0);
    return libc()->pthread_cond_timedwait(condition, mutex, until);
}

void gil_trace_releases(void)
{
    gil.trace_releases = true;
}

void gil_note_release(uintptr_t caller, bool final)
{
    own.ever_held = true;
    /* A final release that is nested in another leaves that one the cause. */
    if (final && own.depth)
        return;
    own.depth += !final;
    uintptr_t *frames = own.releases[own.depth % MAX_NESTED_RELEASES];
    memset(frames, 0, sizeof own.releases[0]);
    frames[0] = caller - 1;
    if (gil.trace_releases)
        stack_save(frames, RELEASE_FRAMES);
}

void gil_note_restore(void)
{
    own.depth -= own.depth > 0;
}

enum gil_history gil_record_history(void)
{
    struct stack stack = stack_of_saved(own.releases[own.depth % MAX_NESTED_RELEASES], RELEASE_FRAMES);
    if (stack.count)
        evidence_write(RECORD_RELEASE, .stack = &stack);
    return own.ever_held || py.PyGILState_GetThisThreadState() ? GIL_RELEASED : GIL_NEVER_HELD;
}
