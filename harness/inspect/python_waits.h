/* python_waits.h: what a wait of the interpreter's on a semaphore stands for: a lock, a join, or news. */
#ifndef GILROY_INSPECT_PYTHON_WAITS_H
#define GILROY_INSPECT_PYTHON_WAITS_H

#include "inspect/still.h"

/* The thread's `object` is the semaphore. */
void python_waits_read(const struct still *still, struct still_thread *thread);

#endif
