/* stuck.c: waits and crashes for `gilroy inspect`, called through ctypes. It declares what it needs of
 * Python, so that one build serves every version. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <assert.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#define APART __attribute__((noinline))

void *PyThread_allocate_lock(void);
void PyEval_RestoreThread(void *state), *PyThreadState_Get(void), *PyObject_Repr(void *object);
int PyGILState_Ensure(void), PyThread_acquire_lock(void *lock, int wait);
ssize_t PyGC_Collect(void);
void PyMutex_Lock(uint8_t *mutex) __attribute__((weak));

static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_barrier_t both;
static sem_t taken;
static volatile int sink;
static void (*volatile no_function)(void);

static struct guarded {
    void *lock;
    uint8_t mutex;
} * guarded[2];

__attribute__((constructor)) static void set_up(void)
{
    pthread_barrier_init(&both, NULL, 2);
    sem_init(&taken, 0, 0);
    for (int i = 0; i < 2; i++) {
        guarded[i] = calloc(1, 256);
        guarded[i]->lock = PyThread_allocate_lock();
    }
}

#ifdef STAYS_IN_CONSTRUCTOR
__attribute__((constructor)) static void stay(void)
{
    sink = (int)write(STDOUT_FILENO, "\n", 1);
    pause();
}
#endif

static size_t depth = 1;

void set_depth(size_t bytes)
{
    depth = bytes;
}

APART static void call_back(void)
{
    volatile char room[depth];
    room[0] = (char)sem_post(&taken);
    sink = PyGILState_Ensure() + room[0];
    sink = (int)PyGC_Collect();
}

APART static void take(int sort, int which)
{
    if (sort == 'm')
        sink = pthread_mutex_lock(&mutexes[which]);
    else if (sort == 'w')
        sink = pthread_rwlock_wrlock(&rwlock);
    else if (sort == 'r')
        sink = pthread_rwlock_rdlock(&rwlock);
    else if (sort == 'o')
        sink = pthread_once(&once, call_back);
    else if (sort == 'f')
        flockfile(stdin);
    else if (sort == 'y')
        PyMutex_Lock(&guarded[which]->mutex);
    else if (sort == 't')
        sink = PyThread_acquire_lock(guarded[which]->lock, 1);
    sink = sort;
}

APART static void *hold_and_call_back(void *sort)
{
    take((int)(intptr_t)sort, 0);
    call_back();
    return NULL;
}

/* With the GIL, it wants a lock whose holder wants the GIL. */
void invert(int held, int wanted)
{
    pthread_t thread;
    pthread_create(&thread, NULL, hold_and_call_back, (void *)(intptr_t)held);
    sem_wait(&taken);
    if (wanted == 'j')
        pthread_join(thread, NULL);
    take(wanted, 0);
    sink = 0;
}

void take_mutexes(int first)
{
    take('m', first);
    pthread_barrier_wait(&both);
    take('m', !first);
    sink = 0;
}

void take_ownerless(int first)
{
    struct guarded *volatile held = guarded[first];
    PyThread_acquire_lock(held->lock, 1);
    pthread_barrier_wait(&both);
    PyThread_acquire_lock(guarded[!first]->lock, 1);
    sink = held->mutex;
}

void take_one(int sort, int which)
{
    take(sort, which);
    sink = 0;
}

void take_gil_again(void)
{
    PyEval_RestoreThread(PyThreadState_Get());
    sink = 0;
}

static void *take_gil_and_end(void *nothing)
{
    sink = PyGILState_Ensure();
    return nothing;
}

void abandon_gil(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, take_gil_and_end, NULL);
    pthread_join(thread, NULL);
}

/* The two are always taken in one order. */
void contend(void)
{
    for (int i = 0; i < 1000; i++) {
        pthread_mutex_lock(&mutexes[0]);
        pthread_mutex_lock(&mutexes[1]);
        pthread_mutex_unlock(&mutexes[1]);
        pthread_mutex_unlock(&mutexes[0]);
    }
}

/* It does not try again after EINTR, and its array makes it need a frame pointer. */
int await_input(int count)
{
    struct epoll_event events[count], wanted = {.events = EPOLLIN};
    int poller = epoll_create1(0);
    epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &wanted);
    return epoll_wait(poller, events, count, -1);
}

/* This and the next go on until there is input. */
int count_failed_waits(void)
{
    struct epoll_event event = {.events = EPOLLIN};
    int poller = epoll_create1(0), failures = 0;
    epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event);
    for (int ready; (ready = epoll_wait(poller, &event, 1, 1)) <= 0;)
        failures += ready < 0;
    return failures;
}

static volatile sig_atomic_t signals_due;

static void on_signal(int number)
{
    signals_due -= number == SIGUSR1;
}

int count_lost_signals(void)
{
    signal(SIGUSR1, on_signal);
    while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) <= 0) {
        signals_due++;
        raise(SIGUSR1);
    }
    return signals_due;
}

void use_api(void)
{
    sink = PyObject_Repr((void *)8) != NULL;
}

void write_to(int *address)
{
    *address = 1;
}

void jump_nowhere(void)
{
    no_function();
    sink = 0;
}

void fail_assertion(int count)
{
    assert(count > 0);
}

APART int recur(int level)
{
    volatile char room[256] = {(char)level};
    return sink == -1 ? 0 : recur(level + 1) + room[0];
}
