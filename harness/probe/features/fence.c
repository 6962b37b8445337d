#include "probe/features/fence.h"

#include "probe/recording/evidence.h"

enum { MARGIN = 16, FRESH_BYTE = 0xcd, MARGIN_BYTE = 0xfd };

static const char *const family_names[] = {"malloc", "PyMem_Malloc", "PyObject_Malloc"};

struct block {
    unsigned char *first_page, *data, *fence;
    size_t size;
    enum family family;
    bool freed;
    uintptr_t history[2][MAX_BLOCK_FRAMES];
};

uintptr_t fence_arena = (uintptr_t)1 << 63;
bool fence_checking;

static struct block *blocks;
static uint32_t *block_of_page;
static uint32_t block_count, live_count;
static size_t pages_used, page_size;

static void map_arena(void)
{
    page_size = (size_t)getpagesize();
    blocks = libc_map((MAX_FENCES + 1) * sizeof *blocks, PROT_READ | PROT_WRITE);
    block_of_page = libc_map(FENCE_ARENA_SIZE / page_size * sizeof *block_of_page, PROT_READ | PROT_WRITE);
    void *arena = blocks && block_of_page ? libc_map(FENCE_ARENA_SIZE, PROT_READ) : NULL;
    if (arena)
        fence_arena = (uintptr_t)arena;
}

void fence_start(void)
{
    fence_checking = probe.instructions.memory_checks;
}

/* Without memory checks the fence only stands in for a locked allocator, and no check is lost. */
static void *refuse(enum limit limit)
{
    if (fence_checking)
        probe_note_limit(limit);
    return NULL;
}

void *fence_allocate(size_t size, size_t alignment, enum family family, bool zeroed)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, map_arena);
    alignment = alignment < MARGIN ? MARGIN : alignment;
    if (size > MAX_FENCED_SIZE || alignment > page_size)
        return refuse(LIMIT_FENCED_SIZE);
    /* Each takes up to three of the kernel's 65,530 mappings. */
    if (LOAD(live_count) >= MAX_LIVE_FENCES)
        return refuse(LIMIT_LIVE_FENCES);
    if (fence_arena >> 63 || LOAD(block_count) >= MAX_FENCES)
        return refuse(LIMIT_FENCES);
    size_t padded = ((size ? size : 1) + alignment - 1) & ~(alignment - 1);
    size_t pages = (padded + MARGIN + page_size - 1) / page_size, end = ADD(pages_used, pages + 1);
    uint32_t number = ADD(block_count, 1);
    unsigned char *first_page = (unsigned char *)fence_arena + (end - pages - 1) * page_size;
    if (number > MAX_FENCES || end > FENCE_ARENA_SIZE / page_size ||
        mprotect(first_page, pages * page_size, PROT_READ | PROT_WRITE) != 0)
        return refuse(LIMIT_FENCES);
    ADD(live_count, 1);
    unsigned char *fence = first_page + pages * page_size, *data = fence - padded;
    blocks[number] = (struct block){first_page, data, fence, size, family, false, {{0}}};
    stack_save(blocks[number].history[0], MAX_BLOCK_FRAMES);
    for (size_t page = end - pages - 1; page < end; page++)
        block_of_page[page] = number;
    memset(data - MARGIN, MARGIN_BYTE, MARGIN);
    memset(data + size, MARGIN_BYTE, padded - size);
    return zeroed ? data : memset(data, FRESH_BYTE, size);
}

static struct block *block_at(uintptr_t address)
{
    return &blocks[block_of_page[(address - fence_arena) / page_size]];
}

static void record_error(enum memory_error error, const struct block *block, uintptr_t address,
                         enum family used)
{
    for (uint64_t event = 0; event < 2; event++) {
        struct stack stack = stack_of_saved(block->history[event], MAX_BLOCK_FRAMES);
        if (stack.count)
            evidence_write(RECORD_BLOCK, .as.block.freed = event, .stack = &stack);
    }
    struct bad_memory_payload bad = {
        .memory_error = error, .block_size = block->size, .offset = address - (uintptr_t)block->data};
    evidence_write(RECORD_BAD_MEMORY, .as.bad_memory = bad,
                   .texts = TEXTS(family_names[block->family], family_names[used]));
}

/* The crash handler adds the stacks. */
static void stop_at(enum memory_error error, const struct block *block, const void *address, enum family used)
{
    record_error(error, block, (uintptr_t)address, used);
    abort();
}

void fence_free(void *data, enum family family)
{
    struct block *block = block_at((uintptr_t)data);
    /* PyMem_RawFree's debugging header, say, shifts a pointer that the wrong family frees. */
    if (block->data != data || block->family != family)
        stop_at(MEMORY_WRONG_FAMILY, block, data, family);
    if (EXCHANGE(block->freed, true))
        stop_at(MEMORY_DOUBLE_FREE, block, data, family);
    for (const unsigned char *at = block->data - MARGIN; at < block->data; at++)
        if (*at != MARGIN_BYTE)
            stop_at(MEMORY_UNDERRUN, block, at, family);
    for (const unsigned char *at = block->data + block->size; at < block->fence; at++)
        if (*at != MARGIN_BYTE)
            stop_at(MEMORY_OVERRUN, block, at, family);
    int saved = errno;
    stack_save(block->history[1], MAX_BLOCK_FRAMES);
    libc()->mmap(block->first_page, (size_t)(block->fence - block->first_page) + page_size, PROT_NONE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    ADD(live_count, -1U);
    errno = saved;
}

size_t fence_size(const void *data)
{
    return block_at((uintptr_t)data)->size;
}

void fence_move(void *old, void *block, size_t size, enum family family)
{
    memcpy(block, old, size < fence_size(old) ? size : fence_size(old));
    fence_free(old, family);
}

void fence_explain_fault(uintptr_t address)
{
    const struct block *block = fence_owns((void *)address) ? block_at(address) : NULL;
    if (block && block->data)
        record_error(block->freed ? MEMORY_USE_AFTER_FREE : MEMORY_OVERRUN, block, address, block->family);
}
