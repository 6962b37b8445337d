#include "probe/hooks/heap.h"

#include "probe/audit/audit.h"
#include "probe/features/fault.h"
#include "probe/features/fence.h"
#include "probe/hooks/thread_states.h"
#include "probe/races/races.h"
#include "probe/recording/modules.h"

enum { SMALLEST_MAPPED = 64 << 10 };

static bool watching;

/* For dlsym's own allocations, while the real functions are being looked up. */
static _Alignas(16) char early[4096];
static size_t early_used;

static bool is_early(const void *block)
{
    return (uintptr_t)block - (uintptr_t)early < sizeof early;
}

static void *allocate_early(size_t size)
{
    size_t end = ADD(early_used, (size + 15) & ~(size_t)15);
    return end <= sizeof early ? early + end - ((size + 15) & ~(size_t)15) : NULL;
}

void heap_watch_import(void)
{
    watching = audit_on;
}

void heap_watch(void)
{
    const struct instructions *instructions = &probe.instructions;
    watching = instructions->memory_checks ||
               (instructions->faults.mode && instructions->faults.allocator != ALLOCATOR_DEVICE);
    if (watching && modules_kind_at((uintptr_t)libc_lookup(RTLD_DEFAULT, "malloc")) == MODULE_SYSTEM)
        probe_note_limit(LIMIT_MALLOC_UNSEEN);
    watching |= races_on || audit_on;
}

static void *failed(size_t size, const char *function)
{
    if (size && probe.state)
        fault_note_real(ALLOCATOR_MALLOC, size, function);
    errno = ENOMEM;
    return NULL;
}

static inline bool is_struck(size_t size, const char *function)
{
    if (!watching || !fault_strikes(ALLOCATOR_MALLOC, size, function))
        return false;
    errno = ENOMEM;
    return true;
}

static void account(void *block, int64_t sign)
{
    if (block && probe.instructions.faults.mode == FAULT_BUDGET)
        fault_account(ALLOCATOR_MALLOC, sign * (int64_t)libc()->malloc_usable_size(block));
}

__attribute__((noinline)) static void *allocate(size_t size, size_t alignment, bool zeroed,
                                                const char *function)
{
    if (!libc_table.ready && !libc_resolve())
        return allocate_early(size);
    if (is_struck(size, function))
        return NULL;
    void *block = fence_wanted() ? fence_allocate(size, alignment, FAMILY_MALLOC, zeroed) : NULL;
    if (block)
        return block;
    size_t padded = audit_on ? audit_padded(size) : size;
    block = alignment ? libc_table.memalign(alignment, padded)
            : zeroed  ? libc_table.calloc(1, padded)
                      : libc_table.malloc(padded);
    if (!block)
        return failed(size, function);
    if (!watching)
        return block;
    if (!zeroed)
        fault_poison(block, size);
    account(block, 1);
    races_note_block(block, size);
    audit_note_block((uintptr_t)block, size, BLOCK_MALLOC, zeroed ? size : 0);
    return block;
}

INTERPOSER void *malloc(size_t size)
{
    if (!LIKELY(libc_table.ready && !watching))
        return allocate(size, 0, false, "malloc");
    void *block = libc_table.malloc(size);
    return LIKELY(block) ? block : failed(size, "malloc");
}

INTERPOSER void *calloc(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return failed(SIZE_MAX, "calloc");
    return allocate(total, 0, true, "calloc");
}

INTERPOSER void free(void *block)
{
    if (!block || is_early(block))
        return;
    if (thread_state_retiring && thread_states_keep(block)) {
        audit_note_freeing((uintptr_t)block);
        return;
    }
    if (fence_owns(block)) {
        fence_free(block, FAMILY_MALLOC);
        return;
    }
    if (watching) {
        account(block, -1);
        races_note_block(block, libc()->malloc_usable_size(block));
        if (audit_on && audit_takes(block))
            return;
    }
    libc()->free(block);
}

/* It always moves, so that the old block is filled. */
static void *move_for_fills(void *old, size_t size)
{
    void *block = allocate(size, 0, false, "realloc");
    if (block) {
        memcpy(block, old, MIN(size, audit_usable((uintptr_t)old, libc()->malloc_usable_size(old))));
        free(old);
    }
    return block;
}

static void *resize(void *old, size_t size)
{
    size_t room = watching ? libc()->malloc_usable_size(old) : 0,
           old_size = MIN(audit_note_freeing((uintptr_t)old), room);
    /* A block that stays where it is stays shared. One with pages of its own must be writable to be moved. */
    if (room >= SMALLEST_MAPPED && size > room)
        races_note_block(old, room);
    account(old, -1);
    void *block = libc()->realloc(old, size);
    account(block ? block : old, 1);
    if (block != old && block) {
        races_note_block(old, room);
        races_note_block(block, size);
    }
    audit_note_block((uintptr_t)(block ? block : old), block ? size : old_size, BLOCK_MALLOC, old_size);
    return block ? block : failed(size, "realloc");
}

INTERPOSER void *realloc(void *old, size_t size)
{
    if (old && !size) {
        free(old);
        return NULL;
    }
    if (!old || is_early(old) || fence_owns(old)) {
        void *block = allocate(size, 0, false, "realloc");
        size_t left = (size_t)(early + sizeof early - (char *)old);
        if (block && fence_owns(old))
            fence_move(old, block, size, FAMILY_MALLOC);
        else if (block && old)
            memcpy(block, old, size < left ? size : left);
        return block;
    }
    if (audit_on && audit_fills())
        return move_for_fills(old, size);
    return is_struck(size, "realloc") ? NULL : resize(old, size);
}

INTERPOSER int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    void *block = allocate(size, alignment, false, "posix_memalign");
    if (block)
        *result = block;
    return block ? 0 : ENOMEM;
}

static void *allocate_aligned(size_t alignment, size_t size, const char *function)
{
    return alignment & (alignment - 1) ? libc()->memalign(alignment, size)
                                       : allocate(size, alignment, false, function);
}

INTERPOSER void *memalign(size_t alignment, size_t size)
{
    return allocate_aligned(alignment, size, "memalign");
}

INTERPOSER void *aligned_alloc(size_t alignment, size_t size)
{
    return allocate_aligned(alignment, size, "aligned_alloc");
}

INTERPOSER void *valloc(size_t size)
{
    return allocate_aligned((size_t)getpagesize(), size, "valloc");
}

INTERPOSER size_t malloc_usable_size(void *block)
{
    return fence_owns(block) ? fence_size(block)
                             : audit_usable((uintptr_t)block, libc()->malloc_usable_size(block));
}

INTERPOSER void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    /* Reserving addresses takes no memory, and a mapping at a fixed place reuses what was reserved. */
    bool takes_memory = flags & MAP_ANONYMOUS && protection & PROT_WRITE && !(flags & MAP_FIXED);
    if (takes_memory && is_struck(size, "mmap"))
        return MAP_FAILED;
    void *memory = libc()->mmap(address, size, protection, flags, fd, offset);
    if (takes_memory && memory == MAP_FAILED && errno == ENOMEM && !(flags & MAP_HUGETLB))
        failed(size, "mmap");
    else if (watching && takes_memory && memory != MAP_FAILED)
        fault_remember_block(ALLOCATOR_MALLOC, (uintptr_t)memory, size);
    if (races_on && memory != MAP_FAILED)
        races_note_block(memory, size);
    if (takes_memory && memory != MAP_FAILED)
        audit_note_block((uintptr_t)memory, size, BLOCK_MAPPING, size);
    return memory;
}

INTERPOSER void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
    __attribute__((alias("mmap")));

INTERPOSER int munmap(void *address, size_t size)
{
    if (watching)
        fault_forget_block(ALLOCATOR_MALLOC, (uintptr_t)address);
    if (races_on)
        races_note_block(address, size);
    audit_note_freeing((uintptr_t)address);
    return libc()->munmap(address, size);
}
