/* graph.h: revisions and their parents. Parents come before their children, so the good end is revision 0
 * and the bad end is the last. Pure. */
#ifndef GILROY_BISECT_GRAPH_H
#define GILROY_BISECT_GRAPH_H

#include "util/text.h"

enum { GOOD_END = 0 };
#define NO_REVISION ((size_t)-1)

LIST_TYPE(parents, size_t);

/* Zeroed means empty. */
struct graph {
    struct parents *parents;
    size_t count;
};

/* Returns the new revision, which has no parents yet. */
size_t graph_add(struct graph *graph);
/* `parent` is less than `child`. */
void graph_link(struct graph *graph, size_t child, size_t parent);
void graph_free(struct graph *graph);

/* Each of these fills an array of `graph->count`. A revision is its own ancestor and its own descendant. */
void graph_mark_ancestors(const struct graph *graph, size_t revision, bool *marks);
void graph_mark_descendants(const struct graph *graph, size_t revision, bool *marks);
/* For each revision that is `wanted`, the sum of its ancestors' weights. Those ancestors are wanted too. */
void graph_sum_ancestors(const struct graph *graph, const double *weights, const bool *wanted, double *sums);

#endif
