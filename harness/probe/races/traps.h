/* traps.h: takes the faults and traps that the search for races causes, and passes on all others. */
#ifndef GILROY_PROBE_RACES_TRAPS_H
#define GILROY_PROBE_RACES_TRAPS_H

#include <ucontext.h>

#include "probe/base/probe.h"

/* Says whether the signal was its own, now dealt with. It runs with self.in_handler set, and may fault. */
typedef bool trap_handler(const siginfo_t *info, ucontext_t *context);

/* For SIGSEGV or SIGTRAP, and for the rest of the process's life: a signal may be on its way at any time. */
void traps_add(int signal_number, trap_handler *handler);

#endif
