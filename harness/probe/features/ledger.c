#include "probe/features/ledger.h"

#include <sched.h>

#include "util/seeds.h"

enum { FIRST_CAPACITY = 1 << 12 };

/* By open addressing, and at most half full. */
static struct block *table;
static size_t capacity, count;
static uint64_t bytes;
static bool locked;

static void lock(void)
{
    while (EXCHANGE(locked, true))
        sched_yield();
}

static void unlock(void)
{
    STORE(locked, false);
}

static size_t home_of(uintptr_t start)
{
    return hash_mix(0, start) & (capacity - 1);
}

/* Its place, or the empty one that it would take. */
static size_t place_of(uintptr_t start)
{
    size_t at = home_of(start);
    while (table[at].start && table[at].start != start)
        at = (at + 1) & (capacity - 1);
    return at;
}

static bool make_room(void)
{
    if (2 * count < capacity)
        return true;
    size_t old_capacity = capacity, wanted = capacity ? 2 * capacity : FIRST_CAPACITY;
    struct block *old = table, *larger = count < MAX_LEDGER_BLOCKS
                                             ? libc_map(wanted * sizeof *table, PROT_READ | PROT_WRITE)
                                             : NULL;
    if (!larger)
        return false;
    table = larger;
    capacity = wanted;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].start)
            table[place_of(old[i].start)] = old[i];
    if (old)
        libc()->munmap(old, old_capacity * sizeof *old);
    return true;
}

void ledger_add(struct block block)
{
    lock();
    if (make_room()) {
        struct block *place = &table[place_of(block.start)];
        count += !place->start;
        bytes += block.size - place->size;
        *place = block;
    } else {
        probe_note_limit(LIMIT_LEDGER_BLOCKS);
    }
    unlock();
}

struct block ledger_remove(uintptr_t start)
{
    lock();
    size_t gap = count ? place_of(start) : 0, mask = capacity - 1;
    struct block block = count ? table[gap] : (struct block){0};
    /* Each later one that could no longer be found moves into the gap. */
    for (size_t at = (gap + 1) & mask; block.start && table[at].start; at = (at + 1) & mask) {
        if (((at - home_of(table[at].start)) & mask) >= ((at - gap) & mask)) {
            table[gap] = table[at];
            gap = at;
        }
    }
    if (block.start) {
        table[gap] = (struct block){0};
        count--;
        bytes -= block.size;
    }
    unlock();
    return block;
}

struct block ledger_find(uintptr_t start)
{
    lock();
    struct block block = count ? table[place_of(start)] : (struct block){0};
    unlock();
    return block;
}

void ledger_each(void (*visit)(const struct block *block, void *argument), void *argument)
{
    lock();
    for (size_t i = 0; i < capacity; i++)
        if (table[i].start)
            visit(&table[i], argument);
    unlock();
}

bool ledger_is_locked(void)
{
    return LOAD(locked);
}

size_t ledger_count(void)
{
    return LOAD(count);
}

uint64_t ledger_bytes(void)
{
    return LOAD(bytes);
}
