#include "probe/recording/holds.h"

#include "probe/recording/slots.h"

static struct hold *bucket_of(const void *lock)
{
    return &probe.state->holds[hold_bucket((uintptr_t)lock)];
}

static struct hold *find(const void *lock)
{
    struct hold *bucket = bucket_of(lock);
    for (size_t i = 0; i < HOLDS_PER_BUCKET; i++)
        if (LOAD(bucket[i].lock) == (uintptr_t)lock)
            return &bucket[i];
    return NULL;
}

static void vacate(struct hold *hold)
{
    STORE(hold->tid, 0);
    STORE(hold->lock, 0);
}

void holds_add(const void *lock)
{
    struct hold *hold = find(lock), *bucket = bucket_of(lock);
    for (size_t i = 0; !hold && i < HOLDS_PER_BUCKET; i++)
        if (!LOAD(bucket[i].lock) && SWAP_IF(bucket[i].lock, 0, (uintptr_t)lock))
            hold = &bucket[i];
    if (!hold) {
        probe_note_limit(LIMIT_HELD_LOCKS);
        return;
    }
    hold->depth = hold->tid == slots_own_id() ? hold->depth + 1 : 1;
    STORE(hold->tid, self.tid);
}

void holds_drop(const void *lock)
{
    struct hold *hold = find(lock);
    if (hold && LOAD(hold->tid) == slots_own_id() && --hold->depth == 0)
        vacate(hold);
}

void holds_clear(const void *lock)
{
    struct hold *hold = find(lock);
    if (hold)
        vacate(hold);
}
