/* seeds.h: hashing and seeded random numbers. Pure, so safe in hooks and signal handlers.
 * Finding ids and replay files depend on these exact functions. */
#ifndef GILROY_UTIL_SEEDS_H
#define GILROY_UTIL_SEEDS_H

#include <stdint.h>

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    uint64_t mixed = (hash ^ value) + 0x9e3779b97f4a7c15U + (hash << 6);
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return mixed ^ mixed >> 31;
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    return hash_mix(hash, 0);
}

/* The state is any number, and belongs to one thread. */
static inline uint64_t random_next(uint64_t *state)
{
    return hash_mix(0, *state += 0x9e3779b97f4a7c15U);
}

static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return bound ? random_next(state) % bound : 0;
}

/* In [0, 1). */
static inline double random_share(uint64_t *state)
{
    return (double)(random_next(state) >> 11) * 0x1p-53;
}

#endif
