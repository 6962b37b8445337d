/* python_locks.h: who holds each threading.Lock and RLock, and which lock or thread a thread waits for.
 *
 * Only a hold that no other thread may rightly end is published. An RLock's always is. Any thread may release
 * a Lock, so it counts only where holder and waiter both use `with`: each of those releases it once more, and
 * a release from elsewhere would make one of them raise. */
#ifndef GILROY_PROBE_HOOKS_PYTHON_LOCKS_H
#define GILROY_PROBE_HOOKS_PYTHON_LOCKS_H

#include <stdbool.h>

#include "protocol/state.h"

/* Both need the GIL. */
bool python_locks_can_be_hooked(void);
void python_locks_install(void);
/* For a thread that is about to sleep. Publishes its wait if it is for one of these, and says whether it is.
 */
bool python_locks_begin_wait(void);
/* Says what this thread's sleeps are for from now on, for another lock that the interpreter sleeps on. */
void python_locks_expect(enum wait_kind kind, const void *lock);

#endif
