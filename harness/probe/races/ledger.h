/* ledger.h: the size of each block, and who allocated it, in a trial that is to name a race. A freed block
 * stays until another takes its place. Safe in hooks and signal handlers. */
#ifndef GILROY_PROBE_RACES_LEDGER_H
#define GILROY_PROBE_RACES_LEDGER_H

#include "probe/recording/stack.h"

struct ledger_entry {
    uintptr_t start;
    size_t size;
    uint64_t number; /* later blocks have higher ones */
    uintptr_t frames[MAX_BLOCK_FRAMES];
};

/* Before the first block. */
void ledger_open(void);
void ledger_add(uintptr_t start, size_t size, size_t frames);
/* These give NULL for none. The second is slow. */
const struct ledger_entry *ledger_starting_at(uintptr_t address);
const struct ledger_entry *ledger_holding(uintptr_t address);

#endif
