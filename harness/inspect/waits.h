/* waits.h: what each thread waits for, from its system call and glibc's lock words. glibc is seldom installed
 * with its symbols, so nothing here needs more than those that it exports. */
#ifndef GILROY_INSPECT_WAITS_H
#define GILROY_INSPECT_WAITS_H

#include "inspect/still.h"

/* Sets each thread's activity and wait, and the owner where the lock records one. */
void waits_read(struct still *still);
/* Whether a futex call with these arguments would sleep. */
bool waits_would_sleep(struct target *target, const uint64_t arguments[CPU_ARGUMENTS]);

#endif
