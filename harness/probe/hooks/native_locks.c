#include "probe/hooks/native_locks.h"

#include "probe/base/loader.h"
#include "probe/hooks/python_locks.h"
#include "probe/hooks/waits.h"
#include "probe/locks/locks.h"
#include "probe/recording/modules.h"
#include "probe/recording/owners.h"
#include "probe/recording/slots.h"

enum { ONCE_RUNNING = 1, ONCE_DONE = 2, PYMUTEX_HAS_SLEEPERS = 2 };

static void note_taken(enum wait_kind sort, const void *lock, uintptr_t caller)
{
    owners_clear(lock);
    owners_add(lock);
    if (locks_following)
        locks_take(sort, lock, caller);
}

static void note_released(const void *lock)
{
    owners_clear(lock);
    if (locks_following)
        locks_release(lock);
}

/* The routine takes no argument. */
static _Thread_local struct once {
    pthread_once_t *control;
    void (*routine)(void);
    uintptr_t caller;
} next_once;

static void run_once(void)
{
    struct once once = next_once;
    slots_end_wait();
    note_taken(WAIT_ONCE, once.control, once.caller);
    once.routine();
    note_released(once.control);
}

INTERPOSER int pthread_once(pthread_once_t *control, void (*routine)(void))
{
    if (LIKELY(LOAD(*control) & ONCE_DONE) || !probe.state || self.busy)
        return libc()->pthread_once(control, routine);
    if (locks_following)
        locks_want(WAIT_ONCE, control, CALLER);
    next_once = (struct once){control, routine, CALLER};
    /* An exception may have left an owner behind. */
    if (LOAD(*control) & ONCE_RUNNING)
        slots_begin_wait(WAIT_ONCE, control, 0);
    int result = libc()->pthread_once(control, run_once);
    slots_end_wait();
    return result;
}

static int (*real_guard_acquire)(void *);
static void (*real_guard_release)(void *), (*real_guard_abort)(void *);

static int hook_guard_acquire(void *guard)
{
    if (locks_following)
        locks_want(WAIT_GUARD, guard, CALLER);
    slots_begin_wait(WAIT_GUARD, guard, 0);
    int must_initialise = real_guard_acquire(guard);
    slots_end_wait();
    if (must_initialise)
        note_taken(WAIT_GUARD, guard, CALLER);
    return must_initialise;
}

static void hook_guard_release(void *guard)
{
    note_released(guard);
    real_guard_release(guard);
}

static void hook_guard_abort(void *guard)
{
    note_released(guard);
    real_guard_abort(guard);
}

const struct hook guard_hooks[] = {
    {"__cxa_guard_acquire", hook_guard_acquire, (void **)&real_guard_acquire, NULL},
    {"__cxa_guard_release", hook_guard_release, (void **)&real_guard_release, NULL},
    {"__cxa_guard_abort", hook_guard_abort, (void **)&real_guard_abort, NULL},
    {0},
};

/* Any thread may release one of these, so it is never given an owner. */
static int (*real_acquire)(void *, int), (*real_acquire_timed)(void *, long long, int);
static void (*real_release)(void *), (*real_free)(void *);

static int hook_acquire(void *lock, int waits)
{
    if (locks_following)
        (waits ? locks_want : locks_try)(WAIT_SEMAPHORE, lock, CALLER);
    int taken = real_acquire(lock, waits);
    if (locks_following && taken)
        locks_take(WAIT_SEMAPHORE, lock, CALLER);
    return taken;
}

static int hook_acquire_timed(void *lock, long long microseconds, int interruptible)
{
    enum { ACQUIRED = 1 };
    if (locks_following && microseconds <= 0)
        (microseconds ? locks_want : locks_try)(WAIT_SEMAPHORE, lock, CALLER);
    int status = real_acquire_timed(lock, microseconds, interruptible);
    if (locks_following && status == ACQUIRED)
        locks_take(WAIT_SEMAPHORE, lock, CALLER);
    return status;
}

static void hook_release(void *lock)
{
    if (locks_following)
        locks_release(lock);
    real_release(lock);
}

static void hook_free(void *lock)
{
    if (locks_following)
        locks_release(lock);
    real_free(lock);
}

/* A PyMutex is taken and released inline, with no call, unless a thread may be asleep on it. Saying that one
 * may be is harmless, and brings the next use here too. */
static void (*real_mutex_lock)(uint8_t *), (*real_mutex_unlock)(uint8_t *);
static bool met_pymutex;

static void hook_mutex_lock(uint8_t *mutex)
{
    if (!locks_following) {
        real_mutex_lock(mutex);
        return;
    }
    STORE(met_pymutex, true);
    locks_want(WAIT_PYMUTEX, mutex, CALLER);
    python_locks_expect(WAIT_PYMUTEX, mutex);
    real_mutex_lock(mutex);
    python_locks_expect(WAIT_NONE, NULL);
    __atomic_or_fetch(mutex, PYMUTEX_HAS_SLEEPERS, __ATOMIC_RELAXED);
    note_taken(WAIT_PYMUTEX, mutex, CALLER);
}

static void hook_mutex_unlock(uint8_t *mutex)
{
    note_released(mutex);
    real_mutex_unlock(mutex);
    /* Any other may have been freed by now. */
    if (locks_following && modules_find_loaded((uintptr_t)mutex))
        SWAP_IF(*mutex, 0, PYMUTEX_HAS_SLEEPERS);
}

const struct hook lock_hooks[] = {
    {"PyThread_acquire_lock", hook_acquire, (void **)&real_acquire, NULL},
    {"PyThread_acquire_lock_timed", hook_acquire_timed, (void **)&real_acquire_timed, NULL},
    {"PyThread_release_lock", hook_release, (void **)&real_release, NULL},
    {"PyThread_free_lock", hook_free, (void **)&real_free, NULL},
    {"PyMutex_Lock", hook_mutex_lock, (void **)&real_mutex_lock, NULL},
    {"PyMutex_Unlock", hook_mutex_unlock, (void **)&real_mutex_unlock, NULL},
    {0},
};

bool native_locks_has_pymutex(void)
{
    return real_mutex_lock != NULL;
}

bool native_locks_met_pymutex(void)
{
    return LOAD(met_pymutex);
}

void native_locks_await_loader(void)
{
    if (!probe.state || !loader_lock || self.busy)
        return;
    if (locks_following)
        locks_want(WAIT_LOADER, loader_lock, CALLER);
    int saved = errno, owner = loader_owner();
    if (owner && owner != slots_own_id() && waits_for_lock(WAIT_LOADER, loader_lock) == 0)
        libc()->pthread_mutex_unlock(loader_lock);
    errno = saved;
}

void *dlopen_choose(void)
{
    native_locks_await_loader();
    return libc()->dlopen;
}
