/* writes.h: notes whether the import or setup writes a file. Two processes of such a workload must not load
 * at once, since one would write it while the other reads. */
#ifndef GILROY_PROBE_WORKLOAD_WRITES_H
#define GILROY_PROBE_WORKLOAD_WRITES_H

#include "probe/base/python.h"

/* Around either. They see what native code and children write, though not to a file system in memory. */
void writes_begin(void);
void writes_end(void);
/* For each of Python's audit events. */
void writes_note_event(const char *event, object *arguments);

#endif
