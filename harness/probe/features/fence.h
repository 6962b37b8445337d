/* fence.h: an allocator that stops a memory error at the instruction that makes it.
 * Each block ends at a page that can't be written, and a freed block's pages can't be touched until the rest
 * of the arena has had its turn. Reading past the end is allowed, since vectorised kernels do so on purpose.
 * It needs no lock, so it also serves allocations made without the GIL. Safe in hooks. */
#ifndef GILROY_PROBE_FEATURES_FENCE_H
#define GILROY_PROBE_FEATURES_FENCE_H

#include "probe/base/probe.h"

enum family { FAMILY_MALLOC, FAMILY_PYMEM, FAMILY_PYOBJECT };

#define FENCE_ARENA_SIZE ((uintptr_t)MAX_FENCED_GIB << 30)

/* Until it is mapped, the arena lies where no block can. */
extern uintptr_t fence_arena;
extern bool fence_checking;

static inline bool fence_owns(const void *block)
{
    return (uintptr_t)block - fence_arena < FENCE_ARENA_SIZE;
}

/* Whether an ordinary allocation should come from here. */
static inline bool fence_wanted(void)
{
    return fence_checking && !self.busy && !self.immune && !self.beneath_python;
}

/* Turns checking on, if the instructions ask for it. */
void fence_start(void);

/* NULL where the block is too large or too many are live: the caller then uses the real allocator. */
void *fence_allocate(size_t size, size_t alignment, enum family family, bool zeroed);
void fence_free(void *block, enum family family);
size_t fence_size(const void *block);
/* Copies a fenced block into a new one of `size` bytes, and frees it. */
void fence_move(void *old, void *block, size_t size, enum family family);

/* For the crash handler: records which block a fault at `address` touched, if any. */
void fence_explain_fault(uintptr_t address);

#endif
