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

bool tally_first_time(struct tally seen[static MAX_SEEN], uint64_t key, enum limit limit)
{
    struct tally *entry = tally_find(seen, MAX_SEEN, 64, key, true);
    if (!entry)
        probe_note_limit(limit);
    return entry && ADD(entry->count, 1) == 1;
}
