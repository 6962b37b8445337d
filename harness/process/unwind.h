/* unwind.h: stacks from outside, through ptrace, for threads that block the probe's signal. */
#ifndef GILROY_PROCESS_UNWIND_H
#define GILROY_PROCESS_UNWIND_H

#include "evidence/evidence.h"

/* Fills the stall's `traced` for these threads of its snapshot. Returns whether any could be traced. */
bool unwind_threads(struct stall *stall, const struct numbers *tids);

#endif
