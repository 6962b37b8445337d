/* races.h: what the hooks and the inference threads tell the search for races. */
#ifndef GILROY_PROBE_RACES_RACES_H
#define GILROY_PROBE_RACES_RACES_H

#include "probe/base/python.h"

/* Whether this process is to tell of its blocks and of the GIL. */
extern bool races_on;

/* Reads the instructions. */
void races_prepare(void);

/* These need the GIL. The first is for each inference thread, and the others go around the first's pass. */
void races_watch_calls(void);
void races_begin(void);
void races_end(void);

/* For one that has been allocated, or is about to be freed. Safe in hooks. */
void races_note_block(const void *block, size_t size);

/* Before a system call fills it, which would fail on a protected page. Safe in hooks. */
void races_open_buffer(void *buffer, size_t size);

/* Just after `caller` has released the GIL, and just before it is taken. */
void races_after_release(uintptr_t caller);
void races_before_gil(void);

void races_after_fork(void);

#endif
