/* sources.h: records the modules and data near the workload that it reads, for its findings' folders.
 * "Near" is in the workload's own folder, or in one beside that. Both need the GIL. */
#ifndef GILROY_PROBE_WORKLOAD_SOURCES_H
#define GILROY_PROBE_WORKLOAD_SOURCES_H

#include "probe/base/python.h"

void sources_note_modules(void);
/* Takes the arguments of Python's "open" audit event. */
void sources_note_open(object *arguments);

#endif
