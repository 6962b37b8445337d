/* reads.h: learns what setup takes from its `ctx`, and so which other trials it could serve. Needs the GIL.
 */
#ifndef GILROY_PROBE_WORKLOAD_READS_H
#define GILROY_PROBE_WORKLOAD_READS_H

#include "probe/base/python.h"

/* A new, empty namespace. Until reads_end, what is read of it is noted in the header. */
object *reads_begin(void);
void reads_end(object *context);

#endif
