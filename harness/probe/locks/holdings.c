#include "probe/locks/holdings.h"

#include "probe/base/loader.h"
#include "probe/recording/evidence.h"
#include "probe/recording/slots.h"
#include "util/seeds.h"

/* By slot. */
static struct holdings *all;
static size_t used;
static bool keeps_stacks;

void holdings_keep_stacks(bool keeps)
{
    STORE(keeps_stacks, keeps);
}

bool holdings_reset(void)
{
    if (!all)
        all = libc_map(MAX_SLOTS * sizeof *all, PROT_READ | PROT_WRITE);
    for (size_t i = 0; all && i < used; i++)
        all[i].tid = 0;
    holdings_keep_stacks(true);
    return all != NULL;
}

bool holdings_recall(struct holdings *own, uint64_t place, struct remembered_place **entry)
{
    uint64_t key = hash_mix(hash_mix(0, place), (uintptr_t)__builtin_frame_address(0));
    *entry = &own->places[key % REMEMBERED_PLACES];
    return EXCHANGE((*entry)->key, key) == key;
}

bool holdings_have(const struct holdings *holdings, const void *lock)
{
    for (size_t i = 0; i < holdings->count; i++)
        if (holdings->items[i].lock == lock)
            return true;
    return false;
}

static struct held_lock *append(struct holdings *holdings, enum wait_kind sort, const void *lock)
{
    if (!probe_within(holdings->count + 1, MAX_NESTED_LOCKS, LIMIT_NESTED_LOCKS))
        return NULL;
    struct held_lock *holding = &holdings->items[holdings->count];
    holding->lock = lock;
    holding->sort = sort;
    holding->depth = (uintptr_t)__builtin_frame_address(0);
    holding->taken.python_stack[0] = '\0';
    holding->taken.frames[0] = 0;
    STORE(holdings->count, holdings->count + 1);
    return holding;
}

/* No hook sees the loader let go, nor an exception leave a routine that pthread_once has called. */
static bool is_still_held(const struct held_lock *holding)
{
    enum { HOOK_FRAMES = 512 };
    if (holding->sort == WAIT_LOADER)
        return loader_owner() == slots_own_id();
    if (holding->sort == WAIT_ONCE && (uintptr_t)__builtin_frame_address(0) > holding->depth + HOOK_FRAMES)
        return false;
    return LOAD(holding->lock) != NULL;
}

static void drop(struct holdings *holdings, size_t at)
{
    holdings->count--;
    memmove(&holdings->items[at], &holdings->items[at + 1], (holdings->count - at) * sizeof *holdings->items);
}

struct holdings *holdings_own(void)
{
    if (!all || !self.slot)
        return NULL;
    size_t number = (size_t)(self.slot - probe.state->slots);
    struct holdings *own = &all[number];
    if (own->tid != slots_own_id()) {
        own->count = 0;
        own->tid = self.tid;
        for (size_t seen; (seen = LOAD(used)) <= number;)
            SWAP_IF(used, seen, number + 1);
    }
    own->role = self.role;
    own->index = self.index;
    for (size_t i = own->count; i-- > 0;)
        if (!is_still_held(&own->items[i]))
            drop(own, i);
    if (loader_owner() == self.tid && !holdings_have(own, loader_lock))
        append(own, WAIT_LOADER, loader_lock);
    return own;
}

void holdings_add(enum wait_kind sort, const void *lock, uintptr_t place)
{
    struct holdings *own = holdings_own();
    struct held_lock *holding = own ? append(own, sort, lock) : NULL;
    if (!holding)
        return;
    bool is_python = sort == WAIT_PYTHON_LOCK || sort == WAIT_PYTHON_RLOCK;
    struct remembered_place *known;
    if (!is_python && !LOAD(keeps_stacks)) {
        holding->taken.frames[0] = modules_pin(place - 1);
        holding->taken.frames[1] = 0;
        return;
    }
    if (!holdings_recall(own, hash_mix(place, (uintptr_t)lock), &known)) {
        known->acquisition = (struct acquisition){0};
        if (is_python)
            stack_python(known->acquisition.python_stack, MAX_KEPT_PYTHON_STACK, false);
        else
            stack_save(known->acquisition.frames, MAX_BLOCK_FRAMES);
    }
    holding->taken = known->acquisition;
}

void holdings_remove(const void *lock)
{
    struct holdings *own = holdings_own();
    for (size_t i = own ? own->count : 0; i-- > 0;) {
        if (own->items[i].lock == lock) {
            drop(own, i);
            return;
        }
    }
    /* A lock with no owner may be released by any thread. */
    for (struct holdings *other = all; own && other < all + LOAD(used); other++)
        for (size_t i = 0; i < LOAD(other->count); i++)
            SWAP_IF(other->items[i].lock, lock, NULL);
}

void holdings_record_name(const void *lock)
{
    if (modules_find_loaded((uintptr_t)lock))
        evidence_write(RECORD_VARIABLE, .as.variable.is_static = true,
                       .stack = &(struct stack){1, .frames = {(uintptr_t)lock}});
}

static void record(const struct holdings *holdings)
{
    for (size_t i = 0; i < holdings->count; i++) {
        const struct held_lock *holding = &holdings->items[i];
        struct stack stack = stack_of_saved(holding->taken.frames, MAX_BLOCK_FRAMES);
        struct thread_payload holder = {(uint64_t)holdings->tid, holdings->role, holdings->index};
        if (!holding->lock)
            continue;
        holdings_record_name(holding->lock);
        evidence_write(RECORD_ACQUIRED, .as.acquired = {holder, (uintptr_t)holding->lock, holding->sort},
                       .stack = &stack, .python_stack = holding->taken.python_stack);
    }
}

void holdings_record_own(void)
{
    const struct holdings *own = all && self.slot ? &all[self.slot - probe.state->slots] : NULL;
    if (own && own->tid == self.tid)
        record(own);
}

void holdings_record_inherited(int forking_tid)
{
    for (size_t i = 0; i < used; i++)
        if (all[i].tid && all[i].tid != forking_tid)
            record(&all[i]);
}
