#include "probe/audit/audit.h"

#include "probe/audit/fill.h"
#include "probe/audit/inquest.h"
#include "probe/audit/numpy_pool.h"
#include "probe/audit/remains.h"
#include "probe/features/lines.h"
#include "probe/features/origins.h"
#include "probe/features/serving.h"
#include "probe/races/watch.h"

enum { FRAMES_IN_IMPORT = 3 };

static const struct instructions *const instructions = &probe.instructions;

bool audit_on;

static bool seeks_leaks(void)
{
    return instructions->audit.task == AUDIT_SUSPECT || instructions->audit.task == AUDIT_LEAKS;
}

void audit_prepare_early(void)
{
    audit_on = (probe.root || serving) && (!instructions->service || instructions->is_test) &&
               (instructions->race.ledger || instructions->audit.task == AUDIT_LEAKS ||
                (serving && instructions->measure_memory));
}

void audit_prepare(void)
{
    /* Its imports are still to come, and would use up the Python lines that are told apart. */
    if (serving)
        return;
    audit_on = probe.root && (instructions->race.ledger || seeks_leaks() || instructions->fill.on);
    if (instructions->fill.watched)
        watch_prepare();
    audit_enter_thread();
}

void audit_enter_thread(void)
{
    self.busy++;
    if (instructions->fill.on || seeks_leaks())
        numpy_pool_bypass();
    if (instructions->fill.narrowed || instructions->audit.task == AUDIT_LEAKS ||
        instructions->audit.task == AUDIT_BORROWED)
        lines_follow();
    self.busy--;
}

/* Another thread may have had the ledger's lock. A server's workers are forked before it has any. */
void audit_after_fork(void)
{
    audit_on &= serving && !ledger_is_locked();
}

/* Python's allocator tells of its own blocks, and passes the large ones on to malloc. */
static bool is_followed(void)
{
    return audit_on && !self.busy && !self.beneath_python && !(instructions->fill.on && self.immune);
}

size_t audit_padded(size_t size)
{
    return is_followed() && instructions->fill.on && size < SIZE_MAX - FILL_BEYOND_BYTES
               ? size + FILL_BEYOND_BYTES
               : size;
}

bool audit_fills(void)
{
    return audit_on && instructions->fill.on && !self.busy && !self.immune;
}

size_t audit_usable(uintptr_t start, size_t room)
{
    if (!audit_on || !instructions->fill.on || self.busy)
        return room;
    self.busy++;
    struct block block = ledger_find(start);
    self.busy--;
    return block.start ? block.size : room;
}

/* An import allocates millions of blocks, nearly all for the interpreter, and each frame costs time. */
static void note_for_race(struct block block)
{
    bool in_import = probe.state->header.stage < STAGE_SETUP;
    if (block.sort == BLOCK_OBJECT || block.sort > BLOCK_MAPPING)
        return;
    block.origin = in_import && block.sort == BLOCK_PYMEM
                       ? 0
                       : origins_here(in_import ? FRAMES_IN_IMPORT : MAX_BLOCK_FRAMES);
    ledger_add(block);
}

void audit_note_block(uintptr_t start, size_t size, enum block_sort sort, size_t written)
{
    struct block block = {start, size, .sort = sort};
    if (!start || !is_followed())
        return;
    self.busy++;
    if (instructions->race.ledger)
        note_for_race(block);
    else if (serving && !instructions->audit.task)
        remains_note_block(block, written);
    else if (!instructions->fill.on)
        inquest_note_block(block, written);
    else if (sort != BLOCK_MAPPING && sort != BLOCK_THREAD)
        fill_new(block, written);
    self.busy--;
}

static struct block remove_block(uintptr_t start)
{
    self.busy++;
    struct block block = ledger_remove(start);
    self.busy--;
    return block;
}

/* Python's allocator tells of a large block before it passes that on to free. */
static _Thread_local struct block last_removed;

size_t audit_note_freeing(uintptr_t start)
{
    struct block block = audit_on && start ? remove_block(start) : (struct block){0};
    if (block.start)
        last_removed = block;
    return block.start ? block.size : SIZE_MAX;
}

bool audit_takes(void *start)
{
    struct block block = remove_block((uintptr_t)start);
    if (!instructions->fill.on || self.busy)
        return false;
    if (!block.start && last_removed.start == (uintptr_t)start &&
        last_removed.size <= libc()->malloc_usable_size(start))
        block = last_removed;
    last_removed.start = 0;
    self.busy++;
    fill_freed(block.start ? block
                           : (struct block){(uintptr_t)start, .size = libc()->malloc_usable_size(start)});
    self.busy--;
    return true;
}
