/* holders.h: words for what holds a leak. Needs the GIL, and self.busy. */
#ifndef GILROY_PROBE_AUDIT_HOLDERS_H
#define GILROY_PROBE_AUDIT_HOLDERS_H

#include "probe/audit/heap_graph.h"
#include "probe/audit/leak.h"

/* Sets the leak's holding, path and holder. `first` is its outermost node, which `holder` leads to. */
void holders_describe(struct leak *leak, const struct node *holder, const struct node *first);
/* For an object that has been in the graph from the start: its path, if it has one. */
void holders_name(struct leak *leak, const struct heap_graph *graph, const object *value);

#endif
