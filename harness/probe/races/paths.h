/* paths.h: names memory by the way to it from ctx.state or from the workload's globals: through containers,
 * attributes and buffers, and then through the pointers of native blocks. */
#ifndef GILROY_PROBE_RACES_PATHS_H
#define GILROY_PROBE_RACES_PATHS_H

#include "probe/base/python.h"

/* Needs the GIL, and no step under way. Both are dictionaries. */
void paths_walk(object *state, object *globals);
/* Writes a RECORD_VARIABLE with all that is known of the address. Safe in signal handlers. */
void paths_record(uintptr_t address);

#endif
