/* blind.h: blind delays. Each thread has a timer, and sleeps wherever that finds it without the GIL.
 * The timers count a thread's own time and signal only on the way to user code, so no system call is cut
 * short. Safe in signal handlers. */
#ifndef GILROY_PROBE_FEATURES_BLIND_H
#define GILROY_PROBE_FEATURES_BLIND_H

#include <signal.h>

#include "probe/base/probe.h"

/* It is ignored by default and never queues, so a stray one harms neither an exec nor a blocked thread. */
#define BLIND_SIGNAL SIGURG

/* Under that schedule, for the calling thread and those that start from now on. */
void blind_begin(void);
/* Stops every timer, and gives the signal back. */
void blind_end(void);
void blind_after_fork(void);
/* False also in a child of vfork, which shares this memory. */
bool blind_is_on(void);

/* The calling thread's timer. It does not start while the thread blocks the signal. */
void blind_start_own(void);
void blind_stop_own(void);

#endif
