#include "probe/audit/fill.h"

#include "probe/features/driver.h"
#include "probe/features/origins.h"
#include "probe/races/watch.h"

/* Freed blocks wait here, or the next allocation would take their place. */
enum { WAITING_BLOCKS = 1 << 14, WAITING_BYTES = 64 << 20 };

static const struct fill_settings *const settings = &probe.instructions.fill;

static struct {
    uint32_t blocks;
    struct record *record;
    bool recorded;
} by_origin[MAX_ORIGINS + 1];

static bool is_within(enum fill_axis axis, uint64_t value)
{
    return value >= settings->ranges[axis].first && value <= settings->ranges[axis].last;
}

static void record_block(const struct block *block, size_t extent)
{
    if (!EXCHANGE(by_origin[block->origin].recorded, true))
        STORE(by_origin[block->origin].record,
              origins_record(
                  block->origin,
                  (struct evidence){RECORD_FILLED, .as.filled.origin = origins_get(block->origin)->hash}));
    struct record *record = LOAD(by_origin[block->origin].record);
    if (!record)
        return;
    record->as.filled.last_number = MAX(record->as.filled.last_number, block->number);
    record->as.filled.size = MAX(record->as.filled.size, block->size);
    record->as.filled.extent = MAX(record->as.filled.extent, extent);
}

static bool is_drivers(const struct block *block)
{
    return block->sort == BLOCK_DEVICE || block->sort == BLOCK_PINNED;
}

static void set_bytes(const struct block *block, uintptr_t start, uint8_t byte, size_t size)
{
    if (is_drivers(block))
        driver_set_bytes(start, byte, size);
    else
        memset((void *)start, byte, size);
}

/* From `from` to `end`, in the area that begins at `start`. */
static void fill(const struct block *block, enum fill_area area, uintptr_t start, size_t from, size_t end)
{
    static bool watching;
    end = probe_cap(end, MAX_FILLED_BYTES, LIMIT_FILLED_BYTES);
    if (from >= end)
        return;
    set_bytes(block, start + from, settings->narrowed ? 0 : settings->byte, end - from);
    if (!settings->narrowed || area != settings->area ||
        !is_within(FILL_BY_ORIGIN, origins_get(block->origin)->hash) ||
        !is_within(FILL_BY_NUMBER, block->number))
        return;
    size_t first = MAX(from, settings->ranges[FILL_BY_OFFSET].first),
           last = MIN(end - 1, settings->ranges[FILL_BY_OFFSET].last);
    if (first > last)
        return;
    set_bytes(block, start + first, settings->byte, last - first + 1);
    record_block(block, end);
    if (!settings->watched || is_drivers(block) || EXCHANGE(watching, true))
        return;
    if (area == FILL_FREED) {
        struct stack stack = stack_capture(MAX_FRAMES);
        evidence_write(RECORD_BLOCK, .stack = &stack, .with_python = true);
    }
    watch_begin(start + first, WATCH_ALL);
}

void fill_new(struct block block, size_t written)
{
    block.origin = settings->narrowed ? origins_here(ORIGIN_FRAMES) : 0;
    block.number = ADD(by_origin[block.origin].blocks, 1);
    ledger_add(block);
    if (!is_drivers(&block))
        fill(&block, FILL_BEYOND, block.start + block.size, 0, FILL_BEYOND_BYTES);
    fill(&block, FILL_NEW, block.start, written, block.size);
}

void fill_freed(struct block block)
{
    static void *waiting[WAITING_BLOCKS];
    static uint64_t added, removed, bytes;
    fill(&block, FILL_FREED, block.start, 0, block.size);
    ADD(bytes, libc()->malloc_usable_size((void *)block.start));
    void *oldest = EXCHANGE(waiting[(ADD(added, 1) - 1) % WAITING_BLOCKS], (void *)block.start);
    for (;;) {
        ADD(bytes, -(uint64_t)libc()->malloc_usable_size(oldest));
        libc()->free(oldest);
        if (LOAD(bytes) <= WAITING_BYTES || LOAD(removed) + 1 >= LOAD(added))
            return;
        oldest = EXCHANGE(waiting[(ADD(removed, 1) - 1) % WAITING_BLOCKS], NULL);
    }
}
