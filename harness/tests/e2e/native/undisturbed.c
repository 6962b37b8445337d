/* undisturbed.c: for ctypes. Work that shows whether its thread was made to sleep, or a call was cut short.
 */
#define _GNU_SOURCE 1
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

static double own_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void work(int rounds)
{
    for (volatile int i = 0; i < rounds; i++)
        continue;
}

/* How often the thread sleeps in a tenth of a second of its own time. */
long count_sleeps(void)
{
    struct rusage before, after;
    getrusage(RUSAGE_THREAD, &before);
    for (double until = own_seconds() + 0.1; own_seconds() < until;)
        work(100000);
    getrusage(RUSAGE_THREAD, &after);
    return after.ru_nvcsw - before.ru_nvcsw;
}

/* Of calls that no handler's SA_RESTART starts again. */
int count_interruptions(void)
{
    int count = 0;
    const struct timespec moment = {0, 1000};
    sigset_t none;
    sigemptyset(&none);
    for (int i = 0; i < 600; i++) {
        work(i * 50);
        count += nanosleep(&moment, NULL) != 0;
        count += ppoll(NULL, 0, &moment, &none) != 0;
    }
    return count;
}

/* Wrong only if another thread comes within a few instructions of each round. */
int keeps_its_argument(int argument)
{
    static volatile int saved;
    int right = 1;
    for (int i = 0; i < 2000; i++) {
        work(50);
        saved = argument;
        work(5);
        right &= saved == argument;
    }
    return right;
}
