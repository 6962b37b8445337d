/* audit.h: what the hooks and the inference thread tell a trial that follows its blocks: one that looks for
 * leaks or stray writes, that fills memory, or that is to name the block of a race. */
#ifndef GILROY_PROBE_AUDIT_AUDIT_H
#define GILROY_PROBE_AUDIT_AUDIT_H

#include "probe/features/ledger.h"

/* Whether this process is to tell of its blocks. */
extern bool audit_on;

/* These read the instructions. The first is for before the import, whose blocks may be wanted too. */
void audit_prepare_early(void);
void audit_prepare(void);
/* For each thread state that will run the workload's code. Needs the GIL. */
void audit_enter_thread(void);
void audit_after_fork(void);

/* The rest are safe in hooks. How much to allocate for that size. */
size_t audit_padded(size_t size);
/* How much of that room the program may use, which leaves out the padding. */
size_t audit_usable(uintptr_t start, size_t room);
/* For one of the padded size. Its first `written` bytes are set. */
void audit_note_block(uintptr_t start, size_t size, enum block_sort sort, size_t written);
/* Returns its size, or SIZE_MAX where it is not known. */
size_t audit_note_freeing(uintptr_t start);
/* In place of that, for `free`. Returns whether the block has been taken over. */
bool audit_takes(void *block);
/* Whether this thread's freed blocks are filled, so that realloc must leave the old one behind. */
bool audit_fills(void);

#endif
