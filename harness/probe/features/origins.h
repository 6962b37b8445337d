/* origins.h: each place that allocates, by its native and Python stacks. Safe in hooks. */
#ifndef GILROY_PROBE_FEATURES_ORIGINS_H
#define GILROY_PROBE_FEATURES_ORIGINS_H

#include "probe/recording/evidence.h"

/* PyTorch allocates some ten frames beneath the operator, and twice as many beneath Python. */
enum { ORIGIN_FRAMES = 32 };

struct origin {
    uint64_t hash; /* the same in every process */
    uint32_t line;
    uintptr_t frames[ORIGIN_FRAMES];
};

/* The caller's, by that many frames. Origins are numbered from 1 to MAX_ORIGINS, and 0 is none. */
uint32_t origins_here(size_t frames);
/* Number 0 has no frames. */
const struct origin *origins_get(uint32_t number);
/* Writes the record with that origin's stacks. */
struct record *origins_record(uint32_t number, struct evidence evidence);

#endif
