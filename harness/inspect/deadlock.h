/* deadlock.h: whether a still shows threads that can never run again, by the same graph as a trial's. */
#ifndef GILROY_INSPECT_DEADLOCK_H
#define GILROY_INSPECT_DEADLOCK_H

#include "evidence/evidence.h"
#include "inspect/still.h"

/* Fills `stall`, which is the caller's either way. Where the answer is no and might be wrong, it adds to
 * `unchecked`. */
bool deadlock_find(struct still *still, struct stall *stall);

#endif
