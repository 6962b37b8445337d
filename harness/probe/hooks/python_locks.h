/* python_locks.h: who holds each threading.Lock and RLock, and which lock or thread a thread waits for.
 *
 * Only a hold that no other thread may rightly end is published. An RLock's always is. Any thread may release
 * a Lock, so it counts only where holder and waiter both use `with`: each of those releases it once more, and
 * a release from elsewhere would make one of them raise. */
#ifndef GILROY_PROBE_HOOKS_PYTHON_LOCKS_H
#define GILROY_PROBE_HOOKS_PYTHON_LOCKS_H

#include <stdbool.h>

/* Needs the GIL. */
void python_locks_install(void);
/* For a thread that is about to sleep. Publishes its wait if it is for one of these, and says whether it is.
 */
bool python_locks_begin_wait(void);

#endif
