/* Compiles a graph once, and shares the result between input shapes. Safe on any thread. */
#ifndef REFERENCE_CACHE_H
#define REFERENCE_CACHE_H

#include "graph/graph.h"

/* Starts as zeros. */
struct graph_cache {
    struct graph *_Atomic compiled;
};

/* Turns a fresh trace into the compiled graph for the trace's shapes. The first call compiles, and
 * waits for the scheduler. The graph then borrows weights from the cache. */
bool graph_cache_apply(struct graph_cache *cache, struct graph *graph, struct error *error);

void graph_cache_clear(struct graph_cache *cache);

#endif
