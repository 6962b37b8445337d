/* lines.h: the Python stack that the steps are at, as a number that an allocator's hook can read for nothing.
 * A trace function keeps it. Number 0 is no stack. */
#ifndef GILROY_PROBE_FEATURES_LINES_H
#define GILROY_PROBE_FEATURES_LINES_H

#include "probe/base/probe.h"

/* For the calling thread, which has the GIL. */
void lines_follow(void);
/* `observer` is called with the GIL before each change, or is NULL. */
void lines_observe(void (*observer)(void));

/* The rest are safe in hooks and signal handlers. A library's own threads get the stepping thread's. */
uint32_t lines_current(void);
/* The same in every process. */
uint64_t lines_hash(uint32_t number);
/* In faulthandler's format. */
void lines_spell(uint32_t number, char *text, size_t capacity);

#endif
