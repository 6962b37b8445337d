/* watch.h: records the next access to one address, by a hardware watchpoint or else by protecting its page.
 * All but the first is safe in signal handlers. */
#ifndef GILROY_PROBE_RACES_WATCH_H
#define GILROY_PROBE_RACES_WATCH_H

#include "probe/base/probe.h"

void watch_prepare(void);
/* Whose accesses count. The last is for any thread's writes. */
enum watched { WATCH_OTHERS, WATCH_OWN, WATCH_ALL, WATCH_WRITES };

/* Ends any earlier watch. */
void watch_begin(uintptr_t address, enum watched watched);
void watch_end(void);

/* Apart from those: this thread gets a SIGTRAP with this code after each of its writes to the byte, until the
 * descriptor is closed. -1 where there are no watchpoints. */
enum { SIGNAL_FROM_PERF = 6 };
int watch_own_writes(uintptr_t address);

#endif
