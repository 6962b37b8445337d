/* threads.h: gives each thread a slot in the state, and a stack for its signal handlers. */
#ifndef GILROY_PROBE_HOOKS_THREADS_H
#define GILROY_PROBE_HOOKS_THREADS_H

#include "probe/base/probe.h"

void threads_start(void);
void threads_after_fork(void);
void threads_take_role(enum thread_role role, int index);

/* The rest are safe in hooks and signal handlers. */
int threads_own_id(void);
/* Never NULL: threads beyond the table share a slot that nothing reads. */
struct thread_slot *threads_own_slot(void);
void threads_own_name(char name[16]);

void threads_begin_wait(enum wait_kind kind, const void *object, int owner);
void threads_end_wait(void);

#endif
