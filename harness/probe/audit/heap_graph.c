#include "probe/audit/heap_graph.h"

#include "probe/audit/counts.h"
#include "probe/recording/stack.h"

/* A larger block holds values, and would only take time. */
enum { LARGEST_HOLDER = 16 << 20, COLLECTOR_LINKS = 16, NODES = MAX_LEDGER_BLOCKS + MAX_CENSUS_OBJECTS };

static struct heap_graph graph;
static size_t block_capacity;
static struct census blockless; /* static objects, and those from before the ledger */
static uint32_t *pointers_to;   /* by block: from those that nothing leads to */
static size_t referents_done, pointers_done;

static void copy_block(const struct block *block, UNUSED void *argument)
{
    if (graph.block_count < block_capacity)
        graph.blocks[graph.block_count++] = *block;
}

static int compare_blocks(const void *left, const void *right)
{
    const struct block *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static struct block *block_holding(uintptr_t address)
{
    size_t low = 0;
    for (size_t high = graph.block_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (graph.blocks[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address - graph.blocks[low - 1].start < MAX(graph.blocks[low - 1].size, 1)
               ? &graph.blocks[low - 1]
               : NULL;
}

static struct node *add(struct node node)
{
    if (graph.node_count + 1 == NODES ||
        (node.block ? node.block->node : node.value && !census_add(&blockless, node.value, false)))
        return NULL;
    if (node.block)
        node.block->node = (uint32_t)graph.node_count;
    if (node.block && !node.value)
        node.value = objects_in(node.block);
    py.Py_IncRef(node.value);
    ADD(probe.state->header.beats, 1);
    graph.nodes[graph.node_count] = node;
    return &graph.nodes[graph.node_count++];
}

static void add_object(object *value, const struct node *parent, enum root root)
{
    struct block *block = block_holding((uintptr_t)value);
    add((struct node){parent, root, .value = value,
                      .block = block && block->sort <= BLOCK_OBJECT ? block : NULL});
}

struct scan {
    const struct block *block;
    void (*visit)(struct block *target, uintptr_t pointer, const void *argument);
    const void *argument;
};

static void scan_block(void *argument)
{
    const struct scan *scan = argument;
    const struct block *block = scan->block;
    uintptr_t value = (uintptr_t)objects_in(block);
    for (uintptr_t at = block->start; block->sort <= BLOCK_OBJECT && block->size <= LARGEST_HOLDER &&
                                      at + sizeof at <= block->start + block->size;
         at += sizeof at) {
        /* The collector links each object to its neighbours. */
        bool is_link = !py.free_threaded && at < value && at + COLLECTOR_LINKS >= value;
        struct block *target =
            is_link || !(*(const uintptr_t *)at >> 16) ? NULL : block_holding(*(const uintptr_t *)at);
        if (target && target != block)
            scan->visit(target, *(const uintptr_t *)at, scan->argument);
    }
}

static void add_pointed_to(struct block *target, UNUSED uintptr_t pointer, const void *parent)
{
    if (!target->node)
        add((struct node){parent, .by_pointer = true, .block = target});
}

static void follow_referents(void)
{
    for (; referents_done < graph.node_count; referents_done++) {
        const struct node *node = &graph.nodes[referents_done];
        OWNED object *referents = node->value ? objects_referents(node->value) : NULL;
        for (ssize_t i = 0, count = referents ? py.PySequence_Size(referents) : 0; i < count; i++)
            add_object(py.PyList_GetItem(referents, i), node, ROOT_NONE);
    }
}

static void follow_all(void)
{
    for (follow_referents(); pointers_done < graph.node_count; follow_referents()) {
        const struct node *node = &graph.nodes[pointers_done++];
        /* A free list may give a step an object that was allocated where the ledger did not look. */
        struct block unlisted = {(uintptr_t)node->value, .sort = BLOCK_OBJECT};
        if (!node->block && node->value && !modules_find(unlisted.start))
            unlisted.size = objects_basic_size(node->value);
        if (node->block || unlisted.size)
            stack_protect(scan_block,
                          &(struct scan){node->block ? node->block : &unlisted, add_pointed_to, node});
    }
}

static void add_static_holders(void)
{
    for (const struct module *module = NULL; (module = modules_next(module));) {
        for (const ElfW(Phdr) *part = module->parts;
             module->kind == MODULE_LIBRARY && part < module->parts + module->part_count; part++) {
            uintptr_t start = module->base + part->p_vaddr;
            for (uintptr_t at = start + -start % sizeof at;
                 part->p_type == PT_LOAD && part->p_flags & PF_W && at + sizeof at <= start + part->p_memsz;
                 at += sizeof at) {
                struct block *target = *(const uintptr_t *)at ? block_holding(*(const uintptr_t *)at) : NULL;
                if (target && !target->node)
                    add_pointed_to(target, 0, add((struct node){.root = ROOT_STATIC, .address = at}));
            }
        }
    }
}

/* A test's audit is forked, so its ledger lacks a list that only the interpreter holds, such as atexit's. */
static void add_unlisted_lists(const struct census *census)
{
    enum { GROWN = 16 };
    for (size_t at = 0; at < census->count; at++) {
        object *value = census->items[at];
        if (objects_type(value) == (uintptr_t)py.PyList_Type && !block_holding((uintptr_t)value) &&
            py.PySequence_Size(value) >= GROWN)
            add_object(value, NULL, ROOT_OLD);
    }
}

static void count_pointer(struct block *target, uintptr_t pointer, UNUSED const void *argument)
{
    object *value = objects_in(target);
    pointers_to[target - graph.blocks] += !value || pointer == (uintptr_t)value;
}

/* What is left is lost. Of each part of it, the root is what the rest does not account for. */
static void add_lost(void)
{
    for (const struct block *block = graph.blocks; block < graph.blocks + graph.block_count; block++)
        if (!block->node)
            stack_protect(scan_block, &(struct scan){block, count_pointer, NULL});
    for (size_t at = 0; at < graph.block_count; at++) {
        object *value = graph.blocks[at].node ? NULL : objects_in(&graph.blocks[at]);
        if (value ? (uint32_t)objects_count(value) > pointers_to[at] : !pointers_to[at])
            add((struct node){.root = value ? ROOT_UNBALANCED : ROOT_LOST, .block = &graph.blocks[at]});
    }
    follow_all();
    for (struct block *block = graph.blocks; block < graph.blocks + graph.block_count; block++)
        if (add((struct node){.root = ROOT_LOST, .block = block}))
            follow_all();
}

struct heap_graph heap_graph_build(object *state, object *globals)
{
    const struct census *census = probe.instructions.is_test ? counts_census() : NULL;
    block_capacity = ledger_count() + 1;
    graph = (struct heap_graph){libc_map(block_capacity * sizeof *graph.blocks, PROT_READ | PROT_WRITE),
                                .nodes = libc_map(NODES * sizeof *graph.nodes, PROT_READ | PROT_WRITE),
                                .node_count = 1};
    pointers_to = libc_map(block_capacity * sizeof *pointers_to, PROT_READ | PROT_WRITE);
    if (!graph.blocks || !graph.nodes || !pointers_to)
        return (struct heap_graph){0};
    objects_learn_types();
    ledger_each(copy_block, NULL);
    qsort(graph.blocks, graph.block_count, sizeof *graph.blocks, compare_blocks);

    add_object(state, NULL, ROOT_STATE);
    add_object(globals, NULL, ROOT_GLOBALS);
    object *module;
    for (ssize_t at = 0; py.PyDict_Next(py.PySys_GetObject("modules"), &at, NULL, &module);)
        add_object(module, NULL, ROOT_MODULE);
    follow_all();
    add_static_holders();
    follow_all();
    for (struct block *block = graph.blocks; block < graph.blocks + graph.block_count; block++)
        if (!block->number)
            add((struct node){.root = ROOT_OLD, .block = block});
    if (census)
        add_unlisted_lists(census);
    follow_all();
    add_lost();
    return graph;
}

void heap_graph_release(const struct heap_graph *built)
{
    for (size_t at = 1; at < built->node_count; at++)
        py.Py_DecRef(built->nodes[at].value);
}
