/* locks.h: what the hooks tell of each lock, while a trial follows them. A lock's sort is the wait that it
 * would cause. Safe in any hook. */
#ifndef GILROY_PROBE_LOCKS_LOCKS_H
#define GILROY_PROBE_LOCKS_LOCKS_H

#include "probe/base/probe.h"

enum following {
    FOLLOW_NOTHING,
    FOLLOW_HOLDERS, /* who holds what */
    FOLLOW_ORDER,   /* and what is wanted while it is held, with holds wherever traffic.h has a stop */
};
extern __attribute__((visibility("hidden"))) enum following locks_following;

void locks_follow(enum following following);
void locks_after_fork(void);
/* With the GIL, for each new thread state that takes steps. */
void locks_watch_calls(void);

/* Call the rest only while `locks_following`. The first comes before a wait with no time limit, so not before
 * a try-lock, and may stop the thread. The GIL's `lock` is NULL. It has no `caller`, nor has a Python lock.
 */
void locks_want(enum wait_kind sort, const void *lock, uintptr_t caller);
/* Before a try-lock. Code often tries first, and waits only if that fails, which no calm pass would show. */
void locks_try(enum wait_kind sort, const void *lock, uintptr_t caller);
void locks_take(enum wait_kind sort, const void *lock, uintptr_t caller);
void locks_release(const void *lock);

#endif
