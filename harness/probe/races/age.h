/* age.h: which memory is older than the step, and so is what two steps would share. That is all private,
 * writable memory that was in use at the snapshot and has not been allocated anew, less threads' own.
 * All but the snapshot is safe in hooks and signal handlers. */
#ifndef GILROY_PROBE_RACES_AGE_H
#define GILROY_PROBE_RACES_AGE_H

#include "probe/base/probe.h"

enum { AGE_PAGE_SIZE = 4096, AGE_GRAIN = 16 };

struct page {
    bool old;        /* some of it still is */
    bool in_library; /* it has static variables, and not the interpreter's */
    /* These are for barrier.c and survey.c. */
    bool ever_closed, open;
    uint16_t steps, all_steps, closings;
    uint8_t young[AGE_PAGE_SIZE / AGE_GRAIN / 8];
};

/* For each thread as it starts, and as it gives up its signal stack. */
void age_note_thread(void *signal_stack, size_t size);
void age_note_thread_end(void);

/* False where the process's mappings can't be listed. */
bool age_take_snapshot(void);
/* Calls `visit` for each run of old pages, for as long as it returns true. Returns whether it always did. */
bool age_each_run(bool (*visit)(uintptr_t start, size_t size));

/* NULL outside the snapshot. */
struct page *age_page(uintptr_t address);
bool age_is_old(uintptr_t address);
/* For memory that is allocated or freed. `retire` is told of each page that is then old no longer. */
void age_make_young(uintptr_t start, size_t size, void (*retire)(uintptr_t address, struct page *page));

#endif
