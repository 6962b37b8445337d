/* waits.h: publishes each wait that has no time limit, with its owner where there is one. */
#ifndef GILROY_PROBE_HOOKS_WAITS_H
#define GILROY_PROBE_HOOKS_WAITS_H

#include "protocol/state.h"

/* Takes a mutex or a read-write lock that was found taken, and returns what pthreads would. */
int waits_for_lock(enum wait_kind kind, void *lock);

#endif
