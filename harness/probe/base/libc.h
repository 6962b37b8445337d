/* libc.h: the C library, and the functions of it that the probe's interposers forward to.
 * Safe in hooks and signal handlers. */
#ifndef GILROY_PROBE_BASE_LIBC_H
#define GILROY_PROBE_BASE_LIBC_H

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

#include "util/error.h"

#define INTERPOSER __attribute__((visibility("default")))
#define UNUSED __attribute__((unused))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define CALLER ((uintptr_t)__builtin_return_address(0))

/* The shared records are plain structs, so they are reached through the compiler's atomics. */
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define STORE(variable, value) __atomic_store_n(&(variable), (value), __ATOMIC_RELEASE)
#define ADD(variable, amount) __atomic_add_fetch(&(variable), (amount), __ATOMIC_ACQ_REL)
#define EXCHANGE(variable, value) __atomic_exchange_n(&(variable), (value), __ATOMIC_ACQ_REL)
#define SWAP_IF(variable, old, value) __sync_bool_compare_and_swap(&(variable), (old), (value))

/* It came with glibc 2.30, so the headers may lack it, and the library too. */
#if !__GLIBC_PREREQ(2, 30)
int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *until);
#endif

/* clang-format off */
#define LIBC_FUNCTIONS(X) \
    X(syscall) X(malloc) X(calloc) X(realloc) X(free) X(memalign) X(malloc_usable_size) X(mmap) X(munmap) X(write) \
    X(exit) X(_exit) X(alarm) X(setitimer) X(pthread_create) X(pthread_join) X(pthread_mutex_lock) \
    X(pthread_rwlock_rdlock) X(pthread_rwlock_wrlock) X(pthread_rwlock_unlock) X(pthread_cond_wait) \
    X(pthread_cond_timedwait) X(pthread_cond_signal) X(fopen64) X(dlclose) X(sem_wait) X(sem_timedwait) \
    X(sigaction) X(signal) X(sigprocmask) X(pthread_sigmask) X(pthread_mutex_trylock) \
    X(pthread_mutex_timedlock) X(pthread_mutex_unlock) X(pthread_once) X(dlopen) X(setlocale) \
    X(accept) X(accept4) X(close) X(read) X(recv) X(recvmsg) X(writev) X(send) X(sendmsg) \
    X(pread) X(pread64) X(getrandom) X(ioctl)
/* clang-format on */

struct libc {
    bool ready;
#define MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    LIBC_FUNCTIONS(MEMBER)
    MEMBER(sem_clockwait) /* or NULL */
#undef MEMBER
};

extern struct libc libc_table;
/* Returns false on a nested call: an older dlsym allocates. */
bool libc_resolve(void);

static inline const struct libc *libc(void)
{
    if (!LIKELY(libc_table.ready))
        libc_resolve();
    return &libc_table;
}

/* The C library's own dlsym, and a call of it that leaves no error behind. */
void *libc_dlsym_address(void);
void *libc_lookup(void *handle, const char *name);

/* Zeroed memory that no hook sees, or NULL. */
void *libc_map(size_t size, int protection);
/* For the page that holds `address`. */
bool libc_protect_page(uintptr_t address, int protection);
/* The start of a file as a string, which is empty where it can't be read. */
char *libc_read_text(const char *path, char *text, size_t capacity);

/* Sleeps while `*word` is `value`, for at most `seconds` (0: no limit). */
void futex_wait(uint32_t *word, uint32_t value, double seconds);
void futex_wake(uint32_t *word);
/* A gate counts the threads that have come to it. */
void gate_arrive(uint32_t *gate);
void gate_await(uint32_t *gate, int count);

#endif
