/* exception.h: records the exception that is set, and clears it. Needs the GIL. */
#ifndef GILROY_PROBE_WORKLOAD_EXCEPTION_H
#define GILROY_PROBE_WORKLOAD_EXCEPTION_H

#include "probe/base/python.h"
#include "probe/features/fault.h"

void exception_record(const struct step *step);
/* Passes on the result of a call. Where that is NULL, gives up, with the traceback as the reason. */
object *required(object *result);

#endif
