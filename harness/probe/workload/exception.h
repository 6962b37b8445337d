/* exception.h: records the exception that is set, and clears it. Needs the GIL. */
#ifndef GILROY_PROBE_WORKLOAD_EXCEPTION_H
#define GILROY_PROBE_WORKLOAD_EXCEPTION_H

#include "probe/base/python.h"
#include "probe/features/fault.h"

void exception_record(const struct step *step);
/* For one that is not set, and reached no step. See uncaught.h. */
void exception_record_uncaught(object *value, const char *origin, bool ignored);
/* While that is on, neither records anything. */
void exception_mute(bool muted);
/* How many steps have raised, muted or not. */
uint32_t exception_count(void);
/* Passes on the result of a call. Where that is NULL, gives up, with the traceback as the reason. */
object *required(object *result);

/* Before another trial in the same process. */
void exception_forget(void);

#endif
