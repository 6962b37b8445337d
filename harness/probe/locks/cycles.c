#include "probe/locks/cycles.h"

#include "probe/locks/holdings.h"
#include "probe/recording/evidence.h"
#include "util/seeds.h"

/* A library's many objects give one cycle each, at the same places. */
enum { ALIKE_CYCLES = 4, SEARCH_STEPS = 20 << 20 };
/* A callback is likelier to run under a lock than the end of a function that let go of the GIL itself. It is
 * known by the libraries that its stack crosses. */
enum tier { TIER_PREDICTED, TIER_CALLBACK, TIER_ONE_CROSSING, TIER_NO_CROSSING };

static struct {
    struct lock_cycle found[MAX_LOCK_CYCLES + MAX_LOCK_EDGES];
    size_t count, steps;
    uint64_t seed;
} search;

static bool excludes(struct lock one, struct lock other)
{
    return one.address == other.address && (one.sort != WAIT_READ_LOCK || other.sort != WAIT_READ_LOCK);
}

static bool keeps_out(const struct edge *edge, struct lock lock)
{
    for (size_t i = 0; i < edge->want.held_count; i++)
        if (excludes(edge->want.held[i], lock))
            return true;
    return false;
}

/* Under a common outer lock, two threads can't be at both. */
static bool can_join(const struct lock_cycle *cycle, const struct edge *edge)
{
    for (size_t at = 0; at < cycle->length; at++)
        for (size_t i = 0; i < edge->want.held_count; i++)
            if (edge == cycle->edges[at] || keeps_out(cycle->edges[at], edge->want.held[i]))
                return false;
    return true;
}

static uint64_t place_of(const struct edge *edge)
{
    const struct module *module = modules_find(edge->want.caller);
    return edge->want.site.hash ? edge->want.site.hash : edge->want.caller - (module ? module->base : 0);
}

static void rank(struct lock_cycle *cycle)
{
    cycle->rank = search.seed;
    for (size_t i = 0; i < cycle->length; i++)
        cycle->rank = hash_mix(cycle->rank, place_of(cycle->edges[i]));
    const struct edge *first = cycle->edges[0];
    unsigned crossings = first->by_library ? 2 : MIN(first->want.site.crossings, 2);
    cycle->tier = cycle->length > 1 ? TIER_PREDICTED : TIER_NO_CROSSING - crossings;
}

static void keep(struct lock_cycle cycle)
{
    rank(&cycle);
    size_t alike = 0;
    for (size_t i = 0; i < search.count; i++)
        alike += search.found[i].rank == cycle.rank;
    if (cycle.length == 1
            ? !alike
            : alike < ALIKE_CYCLES && probe_within(search.count + 1, MAX_LOCK_CYCLES, LIMIT_LOCK_CYCLES))
        search.found[search.count++] = cycle;
}

static void extend(struct lock_cycle *cycle, size_t length)
{
    const struct edge *last = cycle->edges[cycle->length - 1], *next;
    bool is_closed = keeps_out(cycle->edges[0], last->want.wanted);
    if (cycle->length == length && is_closed)
        keep(*cycle);
    /* No thread can be stopped at an edge that has no site. */
    if ((cycle->length == length && (is_closed || length < MAX_CYCLE_LENGTH)) || !last->want.site.hash)
        return;
    for (size_t i = 0; (next = edges_get(i)) && probe_within(++search.steps, SEARCH_STEPS, LIMIT_LOCK_CYCLES);
         i++) {
        if (!keeps_out(next, last->want.wanted) || !can_join(cycle, next))
            continue;
        if (!probe_within(cycle->length + 1, MAX_CYCLE_LENGTH, LIMIT_CYCLE_LENGTH))
            return;
        cycle->edges[cycle->length++] = next;
        extend(cycle, length);
        cycle->length--;
    }
}

static int compare_ranks(const void *left, const void *right)
{
    const struct lock_cycle *ours = left, *theirs = right;
    if (ours->tier != theirs->tier)
        return (int)ours->tier - (int)theirs->tier;
    return (ours->rank > theirs->rank) - (ours->rank < theirs->rank);
}

const struct lock_cycle *cycles_find(uint64_t seed, size_t *count)
{
    const struct edge *edge;
    search.count = search.steps = 0;
    search.seed = seed;
    for (size_t i = 0; (edge = edges_get(i)); i++) {
        size_t before = search.count;
        for (size_t length = 2; edge->want.held_count && length <= MAX_CYCLE_LENGTH && search.count == before;
             length++)
            extend(&(struct lock_cycle){1, .edges = {edge}}, length);
    }
    for (size_t i = 0; (edge = edges_get(i)); i++)
        if (edge->want.site.hash && edge->recurs && !edge->want.is_try)
            keep((struct lock_cycle){1, .edges = {edge}});
    qsort(search.found, search.count, sizeof *search.found, compare_ranks);
    *count = search.count;
    return search.found;
}

bool cycle_is_worth_reporting(const struct lock_cycle *cycle)
{
    for (size_t i = 0; i < cycle->length; i++) {
        struct lock lock = cycle->edges[i]->want.wanted;
        if (cycle->edges[i]->want.is_try || lock.sort == WAIT_ONCE || lock.sort == WAIT_GUARD ||
            (lock.address && !modules_find_loaded((uintptr_t)lock.address)))
            return false;
    }
    return true;
}

void cycle_record(const struct lock_cycle *cycle)
{
    for (size_t i = 0; i < cycle->length; i++) {
        const struct edge *edge = cycle->edges[i];
        struct stack stack = stack_of_saved(edge->frames, MAX_BLOCK_FRAMES);
        holdings_record_name(edge->want.wanted.address);
        evidence_write(RECORD_EDGE, .as.edge = {i, cycle->length, edge->want.wanted.sort, edge->recurs},
                       .stack = &stack, .python_stack = edge->python_stack);
    }
}
