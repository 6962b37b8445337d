/* open_files.h: counts descriptors, and finds where those that stay open come from. There are too many ways
 * to open one to stand in for each, so this looks for new ones at each Python line and around each native
 * call. */
#ifndef GILROY_PROBE_AUDIT_OPEN_FILES_H
#define GILROY_PROBE_AUDIT_OPEN_FILES_H

#include "probe/audit/leak.h"

int64_t open_files_count(void);
/* Adds a leak for each place, or one with no place. `all` has their growth. Needs the GIL, and takes passes.
 */
void open_files_find_leaks(struct leaks *leaks, struct leak_payload all, void (*take_pass)(void),
                           void (*collect)(void));

#endif
