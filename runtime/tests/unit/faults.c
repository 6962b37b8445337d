/* The linker's --wrap sends the runtime's calls here. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "tests/unit/support.h"

static atomic_long calls, first = LONG_MAX, last, live;

void faults_arm(long nth, bool lasting)
{
    calls = 0;
    last = lasting ? LONG_MAX : nth;
    first = nth;
}

bool faults_disarm(void)
{
    return atomic_exchange(&first, LONG_MAX) < calls;
}

long faults_live_allocations(void)
{
    return live;
}

static bool should_fail(void)
{
    long call = calls++;
    return call >= first && call <= last;
}

static void *counted(void *data)
{
    live += data != NULL;
    return data;
}

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *data, size_t size);
int __real_posix_memalign(void **data, size_t alignment, size_t size);
void __real_free(void *data);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*run)(void *),
                          void *argument);

void *__wrap_malloc(size_t size)
{
    return should_fail() ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return should_fail() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *data, size_t size)
{
    if (should_fail())
        return NULL;
    live += data == NULL;
    return __real_realloc(data, size);
}

int __wrap_posix_memalign(void **data, size_t alignment, size_t size)
{
    int code = should_fail() ? ENOMEM : __real_posix_memalign(data, alignment, size);
    live += code == 0;
    return code;
}

void __wrap_free(void *data)
{
    live -= data != NULL;
    __real_free(data);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*run)(void *), void *argument)
{
    return should_fail() ? EAGAIN : __real_pthread_create(thread, attr, run, argument);
}
