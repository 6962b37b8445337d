/* A binned caching allocator for each device. Every function is safe on any thread. */
#ifndef REFERENCE_ALLOCATOR_H
#define REFERENCE_ALLOCATOR_H

#include "core/backend.h"

/* Kept apart from its data, which the host may be unable to read. */
struct block {
    void *data;
    int bin;
    struct block *next;
};

struct allocator_stats {
    size_t in_use, cached; /* bytes */
    size_t capacity;       /* the limit on their sum, or 0 */
};

/* The caller owns the block until allocator_give, which accepts NULL. */
struct block *allocator_take(enum device device, size_t bytes, struct error *error);
void allocator_give(enum device device, struct block *block);

void allocator_empty_cache(enum device device);
void allocator_set_capacity(enum device device, size_t bytes);
struct allocator_stats allocator_stats(enum device device);

void allocator_before_fork(void);
void allocator_after_fork(void);

#endif
