#include "probe/locks/edges.h"

#include "probe/recording/stack.h"
#include "util/seeds.h"

enum { PLACES = 2 * MAX_LOCK_EDGES };

static struct table {
    enum { TAKING_FIRST_CALLS = 1, TAKING_LATER_CALLS } taking;
    uint32_t count;
    struct edge *in_order[MAX_LOCK_EDGES];
    struct edge places[PLACES];
} * table;

bool edges_reset(void)
{
    if (table)
        madvise(table, sizeof *table, MADV_DONTNEED);
    else
        table = libc_map(sizeof *table, PROT_READ | PROT_WRITE);
    if (table)
        table->taking = TAKING_FIRST_CALLS;
    return table != NULL;
}

void edges_take_later_calls(void)
{
    STORE(table->taking, TAKING_LATER_CALLS);
}

void edges_close(void)
{
    STORE(table->taking, 0);
}

static uint64_t key_of(const struct want *want)
{
    uint64_t key = hash_mix(hash_mix(want->site.hash, (uintptr_t)want->wanted.address), want->wanted.sort);
    for (size_t i = 0; i < want->held_count; i++)
        key = hash_mix(hash_mix(key, (uintptr_t)want->held[i].address), want->held[i].sort);
    return key | 1;
}

static void fill(struct edge *edge, const struct want *want)
{
    uint32_t number = ADD(table->count, 1) - 1;
    edge->want = *want;
    stack_save(edge->frames, MAX_BLOCK_FRAMES);
    stack_python(edge->python_stack, sizeof edge->python_stack, false);
    if (number < MAX_LOCK_EDGES)
        STORE(table->in_order[number], edge);
    STORE(edge->is_whole, true);
}

/* NULL where the table is full. */
static struct edge *find_or_add(const struct want *want)
{
    uint64_t key = key_of(want);
    for (size_t at = key / 2 % PLACES;; at = (at + 1) % PLACES) {
        struct edge *edge = &table->places[at];
        if (!LOAD(edge->key) && !probe_within(LOAD(table->count) + 1, MAX_LOCK_EDGES, LIMIT_LOCK_EDGES))
            return NULL;
        if (SWAP_IF(edge->key, 0, key))
            fill(edge, want);
        if (LOAD(edge->key) == key)
            return edge;
    }
}

void edges_add(const struct want *want)
{
    int taking = table ? (int)LOAD(table->taking) : 0;
    struct edge *edge = taking ? find_or_add(want) : NULL;
    if (!edge || !LOAD(edge->is_whole))
        return;
    *(self.role == ROLE_INFERENCE ? &edge->by_steps : &edge->by_library) = true;
    /* First calls take locks that later ones do not. */
    if (taking == TAKING_LATER_CALLS && !EXCHANGE(edge->recurs, true))
        edge->want.rest = want->rest;
}

const struct edge *edges_get(size_t number)
{
    return number < MAX_LOCK_EDGES ? LOAD(table->in_order[number]) : NULL;
}
