#include "probe/hooks/waits.h"

#include "probe/base/sharing.h"
#include "probe/features/gil.h"
#include "probe/features/schedule.h"
#include "probe/hooks/python_locks.h"
#include "probe/locks/locks.h"
#include "probe/races/races.h"
#include "probe/recording/slots.h"
#include "util/clock.h"

/* A lock changes hands while its waiters sleep, so they wake this often to name its owner again. */
enum { OWNER_REFRESH_NS = 4000000 };

static struct timespec next_refresh(void)
{
    struct timespec when;
    clock_gettime(CLOCK_REALTIME, &when);
    when.tv_nsec += OWNER_REFRESH_NS;
    when.tv_sec += when.tv_nsec / 1000000000;
    when.tv_nsec %= 1000000000;
    return when;
}

int waits_for_lock(enum wait_kind kind, void *lock)
{
    enum { MUTEX_IS_SHARED = 128 };
    const pthread_mutex_t *mutex = lock;
    const pthread_rwlock_t *rwlock = lock;
    bool is_mutex = kind == WAIT_MUTEX || kind == WAIT_LOADER;
    const int *owner = is_mutex ? &mutex->__data.__owner : &rwlock->__data.__cur_writer;
    int result = ETIMEDOUT;
    slots_own()->lock_is_private =
        is_mutex ? !(mutex->__data.__kind & MUTEX_IS_SHARED) : !rwlock->__data.__shared;
    slots_begin_wait(kind, lock, LOAD(*owner));
    while (result == ETIMEDOUT) {
        struct timespec until = next_refresh();
        if (is_mutex)
            result = libc()->pthread_mutex_timedlock(lock, &until);
        else if (kind == WAIT_READ_LOCK)
            result = pthread_rwlock_timedrdlock(lock, &until);
        else
            result = pthread_rwlock_timedwrlock(lock, &until);
        if (result == ETIMEDOUT) {
            STORE(slots_own()->owner, LOAD(*owner));
            ADD(slots_own()->beats, 1);
        }
    }
    slots_end_wait();
    return result;
}

static int note_result(int result, enum wait_kind kind, const void *lock, uintptr_t caller)
{
    if (locks_following && result == 0)
        locks_take(kind, lock, caller);
    return result;
}

static void before_gil(void)
{
    schedule_before_gil();
    if (races_on)
        races_before_gil();
    if (locks_following)
        locks_want(WAIT_GIL, NULL, 0);
}

INTERPOSER int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (!probe.state)
        return libc()->pthread_mutex_lock(mutex);
    if (gil_before_mutex(mutex)) {
        if (!self.holds_gil)
            before_gil();
        return libc()->pthread_mutex_lock(mutex);
    }
    bool is_followed = locks_following && !gil_has_mutex(mutex);
    if (is_followed)
        locks_want(WAIT_MUTEX, mutex, CALLER);
    int result = libc()->pthread_mutex_trylock(mutex);
    while (result == EBUSY && schedule_let_others_run())
        result = libc()->pthread_mutex_trylock(mutex);
    if (result == EBUSY)
        result = waits_for_lock(WAIT_MUTEX, mutex);
    return is_followed ? note_result(result, WAIT_MUTEX, mutex, CALLER) : result;
}

/* These two can't wait for ever, but what they take is held like any other. */
INTERPOSER int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    if (locks_following)
        locks_try(WAIT_MUTEX, mutex, CALLER);
    return note_result(libc()->pthread_mutex_trylock(mutex), WAIT_MUTEX, mutex, CALLER);
}

INTERPOSER int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *until)
{
    return note_result(libc()->pthread_mutex_timedlock(mutex, until), WAIT_MUTEX, mutex, CALLER);
}

INTERPOSER int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    if (locks_following && !gil_has_mutex(mutex))
        locks_release(mutex);
    return libc()->pthread_mutex_unlock(mutex);
}

static bool replace_read_lock(const void *old, const void *lock)
{
    uint64_t *held = slots_own()->read_locks;
    for (size_t i = 0; i < MAX_READ_LOCKS; i++) {
        if (held[i] == (uintptr_t)old) {
            held[i] = (uintptr_t)lock;
            return true;
        }
    }
    return false;
}

INTERPOSER int pthread_rwlock_rdlock(pthread_rwlock_t *lock)
{
    if (!probe.state)
        return libc()->pthread_rwlock_rdlock(lock);
    if (locks_following)
        locks_want(WAIT_READ_LOCK, lock, CALLER);
    int result = pthread_rwlock_tryrdlock(lock);
    if (result == EBUSY)
        result = waits_for_lock(WAIT_READ_LOCK, lock);
    if (result == 0 && !replace_read_lock(NULL, lock) && self.slot)
        probe_note_limit(LIMIT_READ_LOCKS);
    return note_result(result, WAIT_READ_LOCK, lock, CALLER);
}

INTERPOSER int pthread_rwlock_wrlock(pthread_rwlock_t *lock)
{
    if (!probe.state)
        return libc()->pthread_rwlock_wrlock(lock);
    if (locks_following)
        locks_want(WAIT_WRITE_LOCK, lock, CALLER);
    int result = pthread_rwlock_trywrlock(lock);
    if (result == EBUSY)
        result = waits_for_lock(WAIT_WRITE_LOCK, lock);
    return note_result(result, WAIT_WRITE_LOCK, lock, CALLER);
}

INTERPOSER int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
    replace_read_lock(lock, NULL);
    if (locks_following)
        locks_release(lock);
    return libc()->pthread_rwlock_unlock(lock);
}

INTERPOSER int pthread_join(pthread_t thread, void **value)
{
    if (!probe.state)
        return libc()->pthread_join(thread, value);
    slots_begin_wait(WAIT_JOIN, (void *)thread, 0);
    int result = libc()->pthread_join(thread, value);
    slots_end_wait();
    return result;
}

INTERPOSER int sem_wait(sem_t *semaphore)
{
    if (!probe.state)
        return libc()->sem_wait(semaphore);
    bool published = python_locks_begin_wait();
    int result = sem_trywait(semaphore);
    while (result != 0 && schedule_let_others_run())
        result = sem_trywait(semaphore);
    if (result != 0 && !published && !sharing_of_semaphore(semaphore))
        slots_begin_wait(WAIT_SEMAPHORE, semaphore, 0);
    if (result != 0)
        result = libc()->sem_wait(semaphore);
    slots_end_wait();
    return result;
}

INTERPOSER int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    if (!sharing_of_condition(condition) && !python_locks_begin_wait())
        slots_begin_wait(WAIT_CONDITION, condition, 0);
    int result = libc()->pthread_cond_wait(condition, mutex);
    slots_end_wait();
    return result;
}

static void note_alarm(bool set, double seconds)
{
    double until = clock_seconds() + seconds + 2;
    probe.state->header.alarm_until = !set ? 0 : until < UINT32_MAX ? (uint32_t)until : UINT32_MAX;
}

INTERPOSER unsigned alarm(unsigned seconds)
{
    if (probe.state)
        note_alarm(seconds > 0, seconds);
    return libc()->alarm(seconds);
}

INTERPOSER int setitimer(__itimer_which_t which, const struct itimerval *value, struct itimerval *old)
{
    int result = libc()->setitimer(which, value, old);
    if (probe.state && result == 0 && which == ITIMER_REAL && value)
        note_alarm(timerisset(&value->it_value),
                   timerisset(&value->it_interval) ? UINT32_MAX : (double)value->it_value.tv_sec + 1);
    return result;
}
