#include "core/allocator.h"

#include <pthread.h>
#include <stdlib.h>

/* Four bins to each doubling, from 512 bytes to 1.75 TiB: at most a fifth of a block is wasted. */
enum { BIN_COUNT = 128, SMALLEST_BIN = 512 };

struct allocator {
    pthread_mutex_t lock;
    struct block *bins[BIN_COUNT];
    struct allocator_stats stats;
};

static struct allocator allocators[DEVICE_COUNT] = {
    [DEVICE_CPU] = {.lock = PTHREAD_MUTEX_INITIALIZER},
    [DEVICE_CUDA] = {.lock = PTHREAD_MUTEX_INITIALIZER},
};

static size_t bin_size(int bin)
{
    return (size_t)SMALLEST_BIN / 4 * (size_t)(4 + bin % 4) << bin / 4;
}

static int bin_for(size_t bytes)
{
    int bin = 0;
    while (bin < BIN_COUNT && bin_size(bin) < bytes)
        bin++;
    return bin;
}

static void release_cache(enum device device)
{
    struct allocator *allocator = &allocators[device];
    for (int bin = 0; bin < BIN_COUNT; bin++)
        for (struct block *block; (block = allocator->bins[bin]);) {
            allocator->bins[bin] = block->next;
            backend_of(device)->release(block->data);
            free(block);
        }
    allocator->stats.cached = 0;
}

static struct block *new_block(enum device device, int bin, struct error *broken)
{
    const struct allocator_stats *stats = &allocators[device].stats;
    if (stats->capacity && stats->in_use + stats->cached + bin_size(bin) > stats->capacity)
        return NULL;
    struct block *block = malloc(sizeof *block);
    if (!block)
        return NULL;
    *block = (struct block){.data = backend_of(device)->allocate(bin_size(bin), broken), .bin = bin};
    if (block->data)
        return block;
    free(block);
    return NULL;
}

static struct block *find_block(enum device device, int bin, struct error *broken)
{
    struct allocator *allocator = &allocators[device];
    struct block *block = allocator->bins[bin];
    if (block) {
        allocator->bins[bin] = block->next;
        allocator->stats.cached -= bin_size(bin);
        return block;
    }
    block = new_block(device, bin, broken);
    if (block || broken->kind || allocator->stats.cached == 0)
        return block;
    release_cache(device);
    return new_block(device, bin, broken);
}

struct block *allocator_take(enum device device, size_t bytes, struct error *error)
{
    struct allocator *allocator = &allocators[device];
    int bin = bin_for(bytes);
    pthread_mutex_lock(&allocator->lock);
    struct error broken;
    broken.kind = ERROR_NONE;
    struct block *block = bin < BIN_COUNT ? find_block(device, bin, &broken) : NULL;
    if (block)
        allocator->stats.in_use += bin_size(bin);
    else if (broken.kind)
        *error = broken;
    else
        error_set(error, ERROR_MEMORY, "out of memory: cannot allocate %zu bytes on %s (%zu bytes in use)",
                  bytes, backend_of(device)->name, allocator->stats.in_use);
    pthread_mutex_unlock(&allocator->lock);
    return block;
}

void allocator_give(enum device device, struct block *block)
{
    if (!block)
        return;
    struct allocator *allocator = &allocators[device];
    pthread_mutex_lock(&allocator->lock);
    block->next = allocator->bins[block->bin];
    allocator->bins[block->bin] = block;
    allocator->stats.in_use -= bin_size(block->bin);
    allocator->stats.cached += bin_size(block->bin);
    pthread_mutex_unlock(&allocator->lock);
}

void allocator_empty_cache(enum device device)
{
    pthread_mutex_lock(&allocators[device].lock);
    release_cache(device);
    pthread_mutex_unlock(&allocators[device].lock);
}

void allocator_set_capacity(enum device device, size_t bytes)
{
    pthread_mutex_lock(&allocators[device].lock);
    release_cache(device); /* cached blocks are handed out unchecked */
    allocators[device].stats.capacity = bytes;
    pthread_mutex_unlock(&allocators[device].lock);
}

struct allocator_stats allocator_stats(enum device device)
{
    pthread_mutex_lock(&allocators[device].lock);
    struct allocator_stats stats = allocators[device].stats;
    pthread_mutex_unlock(&allocators[device].lock);
    return stats;
}

void allocator_before_fork(void)
{
    for (int device = 0; device < DEVICE_COUNT; device++)
        pthread_mutex_lock(&allocators[device].lock);
}

void allocator_after_fork(void)
{
    for (int device = 0; device < DEVICE_COUNT; device++)
        pthread_mutex_unlock(&allocators[device].lock);
}
