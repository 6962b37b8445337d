/* running.h: a live process as a target. Opening it stops nothing. */
#ifndef GILROY_INSPECT_RUNNING_H
#define GILROY_INSPECT_RUNNING_H

#include "inspect/target.h"

/* `pid` may be that of any of its threads. The caller closes what is returned. */
struct target *running_open(int pid, struct refusal *refusal);

#endif
