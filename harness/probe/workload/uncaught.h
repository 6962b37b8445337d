/* uncaught.h: a workload's exceptions that reach no step, and that Python would only print. Needs the GIL. */
#ifndef GILROY_PROBE_WORKLOAD_UNCAUGHT_H
#define GILROY_PROBE_WORKLOAD_UNCAUGHT_H

#include "probe/base/python.h"

/* Before the import, so that a workload which sets hooks of its own takes such exceptions on itself. */
void uncaught_watch(void);
/* `origin` says what raised it. One that is `ignored` ended no thread or task. */
void uncaught_record(object *exception, const char *origin, bool ignored);

#endif
