/* thread_states.h: notices the use of a thread state that has been destroyed.
 * A destroyed state's memory is held back. Otherwise malloc gives the next state the same address, and a
 * stale pointer to the old one works by luck. */
#ifndef GILROY_PROBE_HOOKS_THREAD_STATES_H
#define GILROY_PROBE_HOOKS_THREAD_STATES_H

#include "probe/base/probe.h"
#include "probe/hooks/api.h"

extern const struct hook thread_state_hooks[];

/* The state that this thread may be about to destroy. */
extern _Thread_local uintptr_t thread_state_retiring;

/* For `free`: whether the block is that state, and is now held back. */
bool thread_states_keep(void *block);
/* PyGILState_Release, for gilroy's own threads. */
void thread_states_release(int state);
/* Frees what this thread held back. */
void thread_states_forget(void);

#endif
