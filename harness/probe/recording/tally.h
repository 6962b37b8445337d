/* tally.h: counts hashes in a table of fixed size, to keep repeats out of the log. Safe in hooks. */
#ifndef GILROY_PROBE_RECORDING_TALLY_H
#define GILROY_PROBE_RECORDING_TALLY_H

#include "probe/base/probe.h"

struct tally {
    uint64_t key, count;
};

/* The key's entry, or NULL where it is not among the `tries` places that it may have. With `add`, a new key
 * takes the first of those that is free. `size` is a power of two. */
struct tally *tally_find(struct tally *table, size_t size, size_t tries, uint64_t key, bool add);
/* How often the key has come, this time included. 0 where it has no room, which is noted as `limit`. */
uint64_t tally_add(struct tally *table, size_t size, size_t tries, uint64_t key, enum limit limit);
#define tally_first_time(array, key, limit) (tally_add(array, COUNT_OF(array), 64, key, limit) == 1)

#endif
