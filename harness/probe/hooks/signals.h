/* signals.h: keeps the signal of blind delays out of a program that handles it, blocks it or waits for it,
 * keeps a workload from blocking those of the search for races, and sees what libraries do about SIGINT. */
#ifndef GILROY_PROBE_HOOKS_SIGNALS_H
#define GILROY_PROBE_HOOKS_SIGNALS_H

#include "probe/hooks/api.h"

extern const struct hook signal_hooks[];

#endif
