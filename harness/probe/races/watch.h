/* watch.h: records the next access to one address, by a hardware watchpoint or else by protecting its page.
 * All but the first is safe in signal handlers. */
#ifndef GILROY_PROBE_RACES_WATCH_H
#define GILROY_PROBE_RACES_WATCH_H

#include "probe/base/probe.h"

void watch_prepare(void);
/* For any other thread's access; or if the caller has been `resumed`, for its own. Ends any earlier watch. */
void watch_begin(uintptr_t address, bool resumed);
void watch_end(void);

#endif
