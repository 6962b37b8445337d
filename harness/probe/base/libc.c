#include "probe/base/libc.h"

#include <gnu/libc-version.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "probe/base/cpu.h"
#include "util/clock.h"

struct libc libc_table;

void *libc_dlsym_address(void)
{
    static void *address;
    if (!address)
        address = dlvsym(RTLD_NEXT, "dlsym", CPU_OLDEST_GLIBC);
    return address;
}

void *libc_lookup(void *handle, const char *name)
{
    void *(*lookup)(void *, const char *) = libc_dlsym_address();
    void *found = lookup(handle, name);
    if (!found)
        dlerror();
    return found;
}

bool libc_resolve(void)
{
    static _Thread_local bool resolving;
    if (resolving)
        return false;
    resolving = true;
#define RESOLVE(name) libc_table.name = libc_lookup(RTLD_NEXT, #name);
    LIBC_FUNCTIONS(RESOLVE)
    /* A look-up that fails formats a message, which AddressSanitizer does not survive while it starts. */
    if (strverscmp(gnu_get_libc_version(), "2.30") >= 0)
        RESOLVE(sem_clockwait)
#ifdef CPU_CONDITION_GLIBC
    /* An unversioned look-up may give the condition variables of before glibc 2.3.2. */
    libc_table.pthread_cond_wait = dlvsym(RTLD_NEXT, "pthread_cond_wait", CPU_CONDITION_GLIBC);
    libc_table.pthread_cond_timedwait = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", CPU_CONDITION_GLIBC);
    libc_table.pthread_cond_signal = dlvsym(RTLD_NEXT, "pthread_cond_signal", CPU_CONDITION_GLIBC);
#endif
    STORE(libc_table.ready, true);
    resolving = false;
    return true;
}

void *libc_map(size_t size, int protection)
{
    void *memory = libc()->mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

bool libc_protect_page(uintptr_t address, int protection)
{
    size_t page_size = (size_t)getpagesize();
    return mprotect((void *)(address & ~(page_size - 1)), page_size, protection) == 0;
}

char *libc_read_text(const char *path, char *text, size_t capacity)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t used = 0;
    for (ssize_t got; fd >= 0 && (got = read(fd, text + used, capacity - 1 - used)) > 0;)
        used += (size_t)got;
    if (fd >= 0)
        close(fd);
    text[used] = '\0';
    return text;
}

void futex_wait(uint32_t *word, uint32_t value, double seconds)
{
    int saved = errno;
    struct timespec span = clock_span(seconds);
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, seconds > 0 ? &span : NULL, NULL, 0);
    errno = saved;
}

void futex_wake(uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

void gate_arrive(uint32_t *gate)
{
    ADD(*gate, 1);
    futex_wake(gate);
}

void gate_await(uint32_t *gate, int count)
{
    for (uint32_t arrived; (arrived = LOAD(*gate)) < (uint32_t)count;)
        futex_wait(gate, arrived, 0);
}
