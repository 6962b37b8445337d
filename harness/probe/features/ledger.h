/* ledger.h: the blocks that are in use, in a trial that follows them. Safe in hooks, and in the handler of a
 * signal that the thread's own code has caused. */
#ifndef GILROY_PROBE_FEATURES_LEDGER_H
#define GILROY_PROBE_FEATURES_LEDGER_H

#include "probe/base/probe.h"

/* The first three are as in enum family. A thread's start is only a number, with its top bit set. */
enum block_sort {
    BLOCK_MALLOC,
    BLOCK_PYMEM,
    BLOCK_OBJECT,
    BLOCK_MAPPING,
    BLOCK_DEVICE,
    BLOCK_PINNED,
    BLOCK_THREAD
};

struct block {
    uintptr_t start; /* 0 for none */
    size_t size;
    uint32_t origin;
    uint32_t number; /* whatever the trial counts: its stretch of steps, or its origin's blocks */
    enum block_sort sort;
    uint32_t node; /* for a copy's owner */
};

void ledger_add(struct block block);
struct block ledger_remove(uintptr_t start);
struct block ledger_find(uintptr_t start);
/* `visit` must not allocate. */
void ledger_each(void (*visit)(const struct block *block, void *argument), void *argument);
bool ledger_is_locked(void);
size_t ledger_count(void);
uint64_t ledger_bytes(void);

#endif
