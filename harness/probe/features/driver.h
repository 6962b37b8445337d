/* driver.h: what the probe knows of the CUDA driver, and asks of it. */
#ifndef GILROY_PROBE_FEATURES_DRIVER_H
#define GILROY_PROBE_FEATURES_DRIVER_H

#include "probe/base/probe.h"

enum { CUDA_SUCCESS = 0, CUDA_ERROR_OUT_OF_MEMORY = 2 };

/* Once it has started, it is of no use in a forked child. Safe in hooks, as are the next three. */
void driver_note_start(void);
bool driver_has_started(void);

/* The driver's own function of that name, or NULL. */
void *driver_function(const char *symbol);

/* How the block that this thread has just been given can be written. */
struct driver_access {
    enum { ACCESS_BY_HOST, ACCESS_AT_ONCE, ACCESS_IN_STREAM, ACCESS_NOT_YET } way;
    uintptr_t stream;
};
extern _Thread_local struct driver_access driver_access;
/* As memset, for a part of that block. The bytes are set before any later work on it. */
void driver_set_bytes(uintptr_t start, uint8_t byte, size_t size);

/* Has the caching allocators that it knows give their spare blocks back. Needs the GIL. */
void driver_empty_caches(void);

#endif
