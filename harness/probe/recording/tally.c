#include "probe/recording/tally.h"

struct tally *tally_find(struct tally *table, size_t size, size_t tries, uint64_t key, bool add)
{
    key |= 1;
    for (size_t tried = 0; tried < tries; tried++) {
        struct tally *entry = &table[((key >> 8) + tried) & (size - 1)];
        if (!LOAD(entry->key) && !add)
            return NULL;
        if (!LOAD(entry->key))
            SWAP_IF(entry->key, 0, key);
        if (LOAD(entry->key) == key)
            return entry;
    }
    return NULL;
}

uint64_t tally_add(struct tally *table, size_t size, size_t tries, uint64_t key, enum limit limit)
{
    struct tally *entry = tally_find(table, size, tries, key, true);
    if (!entry)
        probe_note_limit(limit);
    return entry ? ADD(entry->count, 1) : 0;
}
