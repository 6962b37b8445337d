/* loader.h: the lock that the dynamic loader holds through dlopen, dlsym and dlclose, and so through every
 * library's constructors. The C library takes it by no call that can be interposed. */
#ifndef GILROY_PROBE_BASE_LOADER_H
#define GILROY_PROBE_BASE_LOADER_H

#include "probe/base/libc.h"

/* A recursive mutex, or NULL where it was not found. */
extern __attribute__((visibility("hidden"))) pthread_mutex_t *loader_lock;

/* Once, before other threads start. */
void loader_find_lock(void);

/* The id of the thread that holds it, or 0. */
static inline int loader_owner(void)
{
    return loader_lock ? LOAD(loader_lock->__data.__owner) : 0;
}

#endif
