/* pause.h: holds a live process's threads still, in such a way that it never knows. No signal is sent, so if
 * gilroy dies meanwhile the kernel lets them go on as they were. */
#ifndef GILROY_INSPECT_PAUSE_H
#define GILROY_INSPECT_PAUSE_H

#include "inspect/target.h"

/* As a target's `hold`. */
bool pause_and_read(struct target *target, void (*reader)(void *), void *context, struct refusal *refusal);
/* Says why the process can't be traced, and how to allow it. Returns false. */
bool pause_explain_denial(int pid, struct refusal *refusal);

#endif
