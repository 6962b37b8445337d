/* cycles.h: the deadlocks that the edges predict, and the other places worth a hold. Not for hooks. */
#ifndef GILROY_PROBE_LOCKS_CYCLES_H
#define GILROY_PROBE_LOCKS_CYCLES_H

#include "probe/locks/edges.h"

/* Each edge wants a lock that the next holds, and the last one that the first holds. Only the last may hold
 * the GIL. A single edge predicts nothing: its thread may hold a lock that no hook sees. */
struct lock_cycle {
    size_t length;
    const struct edge *edges[MAX_CYCLE_LENGTH];
    unsigned tier; /* the likeliest have 0 */
    uint64_t rank; /* within it */
};

/* The likeliest first, and equals in the seed's order. The list lasts until the next call. */
const struct lock_cycle *cycles_find(uint64_t seed, size_t *count);

/* Whether each edge is a wait, and its locks outlast every step, so that all are surely about the same ones.
 */
bool cycle_is_worth_reporting(const struct lock_cycle *cycle);
/* Writes a RECORD_EDGE for each edge. */
void cycle_record(const struct lock_cycle *cycle);

#endif
