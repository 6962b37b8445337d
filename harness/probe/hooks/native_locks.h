/* native_locks.h: the locks that are neither pthreads' mutexes nor Python objects: pthread_once, C++'s guards
 * of static variables, the loader's lock, and those of Python's C API. */
#ifndef GILROY_PROBE_HOOKS_NATIVE_LOCKS_H
#define GILROY_PROBE_HOOKS_NATIVE_LOCKS_H

#include <stdbool.h>

#include "probe/hooks/api.h"

extern const struct hook lock_hooks[];
/* A process may have several C++ runtimes. These serve the first that is met. */
extern const struct hook guard_hooks[];

/* Whether any library can call PyMutex_Lock, and whether one has while locks were followed. */
bool native_locks_has_pymutex(void);
bool native_locks_met_pymutex(void);
/* Before a call that takes the loader's lock: waits, where the supervisor can see it, until that is free. */
void native_locks_await_loader(void);
/* The function that a call of dlopen goes on to. */
void *dlopen_choose(void);

#endif
