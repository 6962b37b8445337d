/* world.c: tells when a free-threaded interpreter is waiting to stop the world. It does that in waits of one
 * millisecond, and unlike any other timed wait of its own, without detaching. */
#include "probe/base/python.h"
#include "probe/recording/modules.h"
#include "probe/recording/slots.h"

enum { POLL_NANOSECONDS = 1000000, POLLS_OF_A_STALL = 250 };

static _Thread_local unsigned polls;

static bool is_poll(uintptr_t caller, clockid_t clock, const struct timespec *until)
{
    struct timespec now;
    if (!probe.state || !py.free_threaded || !py.current_state() ||
        modules_kind_at(caller) != MODULE_INTERPRETER || clock_gettime(clock, &now) != 0)
        return false;
    return (double)(until->tv_sec - now.tv_sec) * 1e9 + (double)(until->tv_nsec - now.tv_nsec) <=
           POLL_NANOSECONDS;
}

static void begin_wait(uintptr_t caller, clockid_t clock, const struct timespec *until)
{
    polls = is_poll(caller, clock, until) ? polls + 1 : 0;
    if (polls > POLLS_OF_A_STALL)
        slots_begin_wait(WAIT_WORLD, NULL, 0);
}

static int end_wait(int result)
{
    if (polls > POLLS_OF_A_STALL)
        slots_end_wait();
    polls = result == 0 ? 0 : polls;
    return result;
}

INTERPOSER int sem_timedwait(sem_t *semaphore, const struct timespec *until)
{
    begin_wait(CALLER, CLOCK_REALTIME, until);
    return end_wait(libc()->sem_timedwait(semaphore, until));
}

INTERPOSER int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *until)
{
    if (!libc()->sem_clockwait) {
        errno = ENOSYS;
        return -1;
    }
    begin_wait(CALLER, clock, until);
    return end_wait(libc()->sem_clockwait(semaphore, clock, until));
}
