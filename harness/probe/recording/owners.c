#include "probe/recording/owners.h"

#include "probe/recording/slots.h"

static struct owned_lock *bucket_of(const void *lock)
{
    return &probe.state->owners[owners_bucket((uintptr_t)lock)];
}

static struct owned_lock *find(const void *lock)
{
    struct owned_lock *bucket = bucket_of(lock);
    for (size_t i = 0; i < OWNERS_PER_BUCKET; i++)
        if (LOAD(bucket[i].lock) == (uintptr_t)lock)
            return &bucket[i];
    return NULL;
}

static void vacate(struct owned_lock *entry)
{
    STORE(entry->tid, 0);
    STORE(entry->lock, 0);
}

void owners_add(const void *lock)
{
    struct owned_lock *entry = find(lock), *bucket = bucket_of(lock);
    for (size_t i = 0; !entry && i < OWNERS_PER_BUCKET; i++)
        if (!LOAD(bucket[i].lock) && SWAP_IF(bucket[i].lock, 0, (uintptr_t)lock))
            entry = &bucket[i];
    if (!entry) {
        probe_note_limit(LIMIT_HELD_LOCKS);
        return;
    }
    entry->depth = entry->tid == slots_own_id() ? entry->depth + 1 : 1;
    STORE(entry->tid, self.tid);
}

void owners_drop(const void *lock)
{
    struct owned_lock *entry = find(lock);
    if (entry && LOAD(entry->tid) == slots_own_id() && --entry->depth == 0)
        vacate(entry);
}

void owners_clear(const void *lock)
{
    struct owned_lock *entry = find(lock);
    if (entry)
        vacate(entry);
}
