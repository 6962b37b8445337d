#include "probe/features/fence.h"

#include "probe/recording/evidence.h"

/* Past the last beat of a step, a loop that allocates for ever counts as a hang again. */
enum { BLOCKS_PER_BEAT = 1 << 12, BLOCKS_WITH_BEATS = 1 << 23 };
enum { MARGIN = 16, FRESH_BYTE = 0xcd, MARGIN_BYTE = 0xfd };

static const char *const family_names[] = {"malloc", "PyMem_Malloc", "PyObject_Malloc"};

/* Set beside a block's number in `block_of_page`, until its pages may serve another. */
#define PAGE_TAKEN (UINT32_C(1) << 31)

struct block {
    bool taken; /* as PAGE_TAKEN, for this description */
    bool freed;
    enum family family;
    unsigned char *first_page, *data, *fence;
    size_t size;
    uintptr_t history[2][MAX_BLOCK_FRAMES];
};

uintptr_t fence_arena = (uintptr_t)1 << 63;
bool fence_checking;

/* Descriptions and pages are each handed out round a ring, so the one freed longest ago is used again first.
 */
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

/* A fence makes an allocation hundreds of times slower, and the supervisor must not take that for a hang. */
static bool step_can_afford(void)
{
    static uint64_t step, fenced;
    if (!fence_checking || probe.instructions.program)
        return true;
    uint64_t now = LOAD(probe.state->header.steps);
    if (EXCHANGE(step, now) != now)
        STORE(fenced, 0);
    uint64_t count = ADD(fenced, 1);
    if (probe.instructions.brief_checks && count > MAX_STEP_FENCES)
        return false;
    if (count % BLOCKS_PER_BEAT == 0 && count <= BLOCKS_WITH_BEATS)
        ADD(probe.state->header.beats, 1);
    return true;
}

/* Far fewer blocks are live than there are descriptions, so this ends. */
static uint32_t take_description(void)
{
    for (;;) {
        uint32_t number = ADD(block_count, 1) % MAX_FENCES + 1;
        if (!EXCHANGE(blocks[number].taken, true))
            return number;
    }
}

static void release_pages(size_t first, size_t count, uint32_t number)
{
    for (size_t page = first; page < first + count; page++)
        STORE(block_of_page[page], number);
}

static bool take_pages(size_t first, size_t count, uint32_t number)
{
    for (size_t page = first; page < first + count; page++)
        if (LOAD(block_of_page[page]) & PAGE_TAKEN)
            return false;
    for (size_t page = first; page < first + count; page++) {
        uint32_t old = LOAD(block_of_page[page]) & ~PAGE_TAKEN;
        if (!SWAP_IF(block_of_page[page], old, number | PAGE_TAKEN)) {
            release_pages(first, page - first, 0);
            return false;
        }
    }
    return true;
}

/* Writable pages, and a fence after them. NULL where a whole lap of the arena has no such gap. */
static unsigned char *open_pages(size_t pages, uint32_t number)
{
    size_t all = FENCE_ARENA_SIZE / page_size, span = pages + 1;
    for (size_t passed = 0; passed < all; passed += span) {
        size_t end = ADD(pages_used, span), first = (end - span) % all;
        if (first + span > all || !take_pages(first, span, number))
            continue;
        unsigned char *start = (unsigned char *)fence_arena + first * page_size;
        /* Only on the first lap is the fence readable already. */
        if ((end <= all || mprotect(start, span * page_size, PROT_READ) == 0) &&
            mprotect(start, pages * page_size, PROT_READ | PROT_WRITE) == 0)
            return start;
        release_pages(first, span, 0);
        break;
    }
    return NULL;
}

/* Pages that could not be emptied stay taken, since a new block counts on zeros. */
static void close_pages(struct block *block)
{
    size_t size = (size_t)(block->fence - block->first_page) + page_size;
    if (libc()->mmap(block->first_page, size, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED)
        release_pages(((uintptr_t)block->first_page - fence_arena) / page_size, size / page_size,
                      (uint32_t)(block - blocks));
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
    if (fence_arena >> 63)
        return refuse(LIMIT_FENCED_GIB);
    if (!step_can_afford())
        return refuse(LIMIT_STEP_FENCES);
    size_t padded = ((size ? size : 1) + alignment - 1) & ~(alignment - 1);
    size_t pages = (padded + MARGIN + page_size - 1) / page_size;
    uint32_t number = take_description();
    unsigned char *first_page = open_pages(pages, number);
    if (!first_page) {
        STORE(blocks[number].taken, false);
        return refuse(LIMIT_FENCED_GIB);
    }
    ADD(live_count, 1);
    unsigned char *fence = first_page + pages * page_size, *data = fence - padded;
    blocks[number] = (struct block){true, false, family, first_page, data, fence, size, {{0}}};
    stack_save(blocks[number].history[0], MAX_BLOCK_FRAMES);
    memset(data - MARGIN, MARGIN_BYTE, MARGIN);
    memset(data + size, MARGIN_BYTE, padded - size);
    return zeroed ? data : memset(data, FRESH_BYTE, size);
}

/* NULL where no block has been, or its description has since gone to another. */
static struct block *block_at(uintptr_t address)
{
    struct block *block = &blocks[LOAD(block_of_page[(address - fence_arena) / page_size]) & ~PAGE_TAKEN];
    return address >= (uintptr_t)block->first_page && address < (uintptr_t)block->fence + page_size ? block
                                                                                                    : NULL;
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
    if (!block)
        abort();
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
    close_pages(block);
    STORE(block->taken, false);
    ADD(live_count, -1U);
    errno = saved;
}

size_t fence_size(const void *data)
{
    const struct block *block = block_at((uintptr_t)data);
    return block ? block->size : 0;
}

void fence_move(void *old, void *block, size_t size, enum family family)
{
    memcpy(block, old, size < fence_size(old) ? size : fence_size(old));
    fence_free(old, family);
}

void fence_explain_fault(uintptr_t address)
{
    const struct block *block = fence_owns((void *)address) ? block_at(address) : NULL;
    if (block)
        record_error(block->freed ? MEMORY_USE_AFTER_FREE : MEMORY_OVERRUN, block, address, block->family);
}
