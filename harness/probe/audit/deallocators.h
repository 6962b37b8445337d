/* deallocators.h: finds the types whose count climbs because their instances are freed without giving back
 * the reference that each holds, as those of a heap type must. */
#ifndef GILROY_PROBE_AUDIT_DEALLOCATORS_H
#define GILROY_PROBE_AUDIT_DEALLOCATORS_H

#include "probe/audit/leak.h"

/* Takes a pass for each such leak, and sets its `deallocator` if that accounts for all of it. Needs the GIL.
 */
void deallocators_find(struct leaks *leaks, void (*take_pass)(void), void (*collect)(void));

#endif
