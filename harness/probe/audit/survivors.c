#include "probe/audit/survivors.h"

#include "probe/audit/holders.h"

/* A vector that doubles does so this often in a run, and last in its second half. */
enum { ENLARGEMENTS = 4, GROUPS = 1024 };
#define EARLY_QUARTERS (((1U << QUARTERS) - 1) << PERIOD_EARLY)
#define LATE_QUARTERS (((1U << QUARTERS) - 1) << PERIOD_LATE)

static struct {
    uint32_t periods; /* a bit for each that has left blocks */
    uint32_t enlargements;
    uint64_t largest, enlarged_in;
    bool leaks, swells;
} origins[MAX_ORIGINS + 1];
static uint64_t all_passes;

void survivors_note_block(const struct block *block, uint64_t pass)
{
    if (block->size <= origins[block->origin].largest)
        return;
    origins[block->origin].enlargements += origins[block->origin].enlarged_in != pass;
    origins[block->origin].largest = block->size;
    origins[block->origin].enlarged_in = pass;
}

static void count_in_period(const struct block *block, void *counts)
{
    ((uint64_t *)counts)[block->number]++;
}

uint64_t survivors_count_early(void)
{
    uint64_t counts[PERIOD_AFTER + 1] = {0}, fewest = UINT64_MAX;
    ledger_each(count_in_period, counts);
    for (size_t quarter = 0; quarter < QUARTERS; quarter++)
        fewest = MIN(fewest, counts[PERIOD_EARLY + quarter]);
    return fewest;
}

static void note_survivor(const struct block *block, void *any)
{
    __typeof__(*origins) *origin = &origins[block->origin];
    if (!block->origin)
        return;
    origin->periods |= 1U << block->number;
    origin->leaks = (~origin->periods & (EARLY_QUARTERS | LATE_QUARTERS)) == 0;
    origin->swells |= block->size == origin->largest && block->size >= MAX(SWELLING_BYTES, all_passes) &&
                      origin->enlargements >= ENLARGEMENTS && 5 * origin->enlarged_in > 2 * all_passes;
    *(bool *)any |= origin->leaks || origin->swells;
}

bool survivors_judge(uint64_t passes)
{
    bool any = false;
    all_passes = passes;
    ledger_each(note_survivor, &any);
    return any;
}

static bool swells(const struct block *block)
{
    return origins[block->origin].swells && !origins[block->origin].leaks &&
           block->size == origins[block->origin].largest;
}

static bool is_leaked(const struct block *block)
{
    return block && (origins[block->origin].leaks || swells(block) || block->number == PERIOD_MIDDLE);
}

static struct group {
    const struct node *holder,
        *first; /* the first is the outermost that has leaked; a lost one has no holder */
    const struct block *largest;
    const struct node *object; /* the outermost */
    int64_t amounts[RESOURCE_COUNT][QUARTERS];
    uint64_t blocks;
    bool has_lasted; /* something that it took in an early quarter is still there */
} groups[GROUPS];
static size_t group_count;

/* The nearest that has a name to give. */
static const struct node *holder_of(const struct node *first)
{
    const struct node *holder = first->parent;
    while (holder && !holder->value && holder->parent)
        holder = holder->parent;
    return holder;
}

static struct group *group_of(const struct node *node, const struct node *first)
{
    const struct node *holder = holder_of(first), *root = first;
    while (root->parent)
        root = root->parent;
    if (root->root >= ROOT_LOST) {
        first = root;
        holder = NULL;
    }
    /* Those from between the quarters have no origin to tell them apart. */
    if (!holder && !first->block->origin)
        return NULL;
    struct group *group = groups;
    while (group < groups + group_count &&
           (group->holder != holder || (!holder && (group->first->block->origin != first->block->origin ||
                                                    group->first->root != first->root))))
        group++;
    if (group == groups + group_count && group_count < GROUPS)
        groups[group_count++] = (struct group){holder, first, .largest = node->block};
    return group < groups + group_count ? group : NULL;
}

static void add_to_group(struct group *group, const struct node *node, const struct leak_payload *blank)
{
    const struct block *block = node->block;
    enum resource resource = block->sort == BLOCK_THREAD   ? RESOURCE_THREADS
                             : block->sort == BLOCK_DEVICE ? RESOURCE_DEVICE
                                                           : RESOURCE_MEMORY;
    if (swells(block)) {
        group->has_lasted = true;
        for (size_t quarter = 0; quarter < QUARTERS; quarter++)
            group->amounts[resource][quarter] += (int64_t)(block->size * blank->passes / all_passes);
    } else {
        group->amounts[resource][block->number - PERIOD_LATE] += (int64_t)block->size;
        group->blocks++;
    }
    /* A container's own growth says least about what is in it. */
    if (swells(block) == swells(group->largest)
            ? block->sort == BLOCK_DEVICE ||
                  (block->size > group->largest->size && group->largest->sort != BLOCK_DEVICE)
            : !swells(block))
        group->largest = block;
    if (!group->object && node->value)
        group->object = node;
}

/* An origin may serve several holders, of which only some keep what they get. */
static void note_early_block(const struct block *block, const struct node *first)
{
    if (!block || !origins[block->origin].leaks || !(EARLY_QUARTERS >> block->number & 1))
        return;
    const struct node *holder = holder_of(first);
    for (struct group *group = groups; group < groups + group_count; group++)
        group->has_lasted |= group->holder == holder;
}

/* A stale pointer may have led a block or two to the wrong group, so one quarter may be empty. */
static bool grows(const int64_t *amounts)
{
    size_t empty = 0;
    for (size_t quarter = 0; quarter < QUARTERS; quarter++)
        empty += !amounts[quarter];
    return empty <= 1;
}

static void add_leak(struct leaks *leaks, const struct group *group, struct leak_payload blank)
{
    enum resource resource = grows(group->amounts[RESOURCE_THREADS])  ? RESOURCE_THREADS
                             : grows(group->amounts[RESOURCE_DEVICE]) ? RESOURCE_DEVICE
                                                                      : RESOURCE_MEMORY;
    bool evicts = group->holder && !group->has_lasted;
    struct leak *leak = grows(group->amounts[resource]) && !evicts ? leaks_add(leaks) : NULL;
    if (!leak)
        return;
    leak->is = blank;
    leak->is.resource = resource;
    leak->is.blocks = group->blocks;
    memcpy(leak->is.amounts, group->amounts[resource], sizeof leak->is.amounts);
    leak->origin = group->largest->origin;
    OWNED_TEXT char *type = group->object ? python_type_name(group->object->value) : NULL;
    snprintf(leak->what, sizeof leak->what, "%s", type ? type : "");
    if (group->holder) {
        holders_describe(leak, group->holder, group->first);
    } else if (group->first->root == ROOT_UNBALANCED) {
        leak->is.holding = HOLDING_UNBALANCED;
        leak->object_origin = group->first->block->origin;
        leak->object_offset = (uintptr_t)group->first->value - group->first->block->start;
    }
}

void survivors_gather(struct leaks *leaks, const struct heap_graph *graph, struct leak_payload blank)
{
    /* By node: the outermost on the way to it that has leaked, or 0. */
    uint32_t *firsts = libc_map((graph->node_count + 1) * sizeof *firsts, PROT_READ | PROT_WRITE);
    for (uint32_t at = 1; firsts && at < graph->node_count; at++) {
        const struct node *node = &graph->nodes[at];
        const struct block *block = node->block;
        firsts[at] = node->parent && firsts[node->parent - graph->nodes] ? firsts[node->parent - graph->nodes]
                     : is_leaked(block)                                  ? at
                                                                         : 0;
        bool counts =
            block && (swells(block) || (origins[block->origin].leaks && block->number >= PERIOD_LATE &&
                                        block->number < PERIOD_AFTER));
        struct group *group = counts ? group_of(node, &graph->nodes[firsts[at]]) : NULL;
        if (group)
            add_to_group(group, node, &blank);
    }
    for (uint32_t at = 1; firsts && at < graph->node_count; at++)
        note_early_block(graph->nodes[at].block, &graph->nodes[firsts[at]]);
    for (size_t i = 0; i < group_count; i++)
        add_leak(leaks, &groups[i], blank);
}
