/* completion.h: finishes a call of the workload's that has only been begun, as that of an `async def` has.
 * Needs the GIL. */
#ifndef GILROY_PROBE_WORKLOAD_COMPLETION_H
#define GILROY_PROBE_WORKLOAD_COMPLETION_H

#include "probe/base/python.h"

/* Takes what `function` returned, or NULL, and awaits it for as long as it is awaitable. Returns the last
 * result, or NULL with an exception set. Ends the process, with a RECORD_BROKEN, for a generator. */
object *completion_finish(object *result, const char *function, int thread);

#endif
