/* heap_graph.h: what leads to each block in use, by the shortest way that has a name: through what Python's
 * collector sees, and then through any word that points into a block. All of it needs the GIL, and self.busy.
 */
#ifndef GILROY_PROBE_AUDIT_HEAP_GRAPH_H
#define GILROY_PROBE_AUDIT_HEAP_GRAPH_H

#include "probe/audit/objects.h"

enum root {
    ROOT_NONE, /* it has a parent */
    ROOT_STATE,
    ROOT_GLOBALS,
    ROOT_MODULE,
    ROOT_STATIC,     /* a library's variable, at `address` */
    ROOT_OLD,        /* a block from before the steps, to which no way is known */
    ROOT_LOST,       /* nothing points to it */
    ROOT_UNBALANCED, /* an object whose count is more than the pointers to it */
};

struct node {
    const struct node *parent;
    enum root root;
    bool by_pointer;     /* the collector does not see its parent refer to it */
    object *value;       /* or NULL */
    struct block *block; /* or NULL */
    uintptr_t address;
};

struct heap_graph {
    struct block *blocks; /* by address; each has its `node` */
    size_t block_count;
    struct node *nodes; /* from 1, and parents first */
    size_t node_count;
};

/* Blocks whose `number` is 0 are from before the steps. It keeps the objects alive until released. */
struct heap_graph heap_graph_build(object *state, object *globals);
void heap_graph_release(const struct heap_graph *built);

#endif
