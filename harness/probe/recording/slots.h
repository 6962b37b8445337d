/* slots.h: each thread's slot in the state, which says who it is and what it waits for.
 * Safe in hooks and signal handlers. */
#ifndef GILROY_PROBE_RECORDING_SLOTS_H
#define GILROY_PROBE_RECORDING_SLOTS_H

#include "probe/base/probe.h"

void slots_claim(void);
/* Never NULL: threads beyond the table share a slot that nothing reads. */
struct thread_slot *slots_own(void);
int slots_own_id(void);
/* For any thread of this process, by the kernel's word. Not for a signal handler. */
bool slots_is_asleep(int tid);
/* The kernel's name for the thread. */
const char *slots_own_name(void);

void slots_begin_wait(enum wait_kind kind, const void *awaited, int owner);
void slots_end_wait(void);

#endif
