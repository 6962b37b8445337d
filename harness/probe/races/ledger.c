#include "probe/races/ledger.h"

#include "probe/recording/tally.h"
#include "util/seeds.h"

enum { PLACES = 2 * MAX_LEDGER_BLOCKS, TRIES = 64 };

static struct tally *places; /* each counts up to its entry */
static struct ledger_entry *entries;
static uint64_t entry_count, block_count;

void ledger_open(void)
{
    if (!entries)
        entries = libc_map(MAX_LEDGER_BLOCKS * sizeof *entries, PROT_READ | PROT_WRITE);
    if (entries && !places)
        places = libc_map(PLACES * sizeof *places, PROT_READ | PROT_WRITE);
}

void ledger_add(uintptr_t start, size_t size, size_t frames)
{
    struct tally *place =
        places ? tally_find(places, PLACES, TRIES, hash_mix(0, start), LOAD(entry_count) < MAX_LEDGER_BLOCKS)
               : NULL;
    if (place && !place->count)
        place->count = ADD(entry_count, 1);
    if (!place || place->count > MAX_LEDGER_BLOCKS)
        return;
    struct ledger_entry *entry = &entries[place->count - 1];
    *entry = (struct ledger_entry){start, size, .number = ADD(block_count, 1)};
    if (frames)
        stack_save(entry->frames, frames);
}

const struct ledger_entry *ledger_starting_at(uintptr_t address)
{
    const struct tally *place =
        places ? tally_find(places, PLACES, TRIES, hash_mix(0, address), false) : NULL;
    return place && place->count - 1 < MAX_LEDGER_BLOCKS ? &entries[place->count - 1] : NULL;
}

const struct ledger_entry *ledger_holding(uintptr_t address)
{
    const struct ledger_entry *newest = NULL;
    for (uint64_t i = 0; i < LOAD(entry_count) && i < MAX_LEDGER_BLOCKS; i++)
        if (address - entries[i].start < entries[i].size && (!newest || entries[i].number > newest->number))
            newest = &entries[i];
    return newest;
}
