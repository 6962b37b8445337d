#include "bisect/revisions.h"

#include <stdlib.h>
#include <string.h>

struct revisions *revisions_new(const struct revisions_kind *kind, void *state)
{
    struct revisions *revisions = xcalloc(1, sizeof *revisions);
    *revisions = (struct revisions){.kind = kind, .state = state};
    return revisions;
}

size_t revisions_add(struct revisions *revisions, struct revision revision)
{
    size_t index = graph_add(&revisions->graph);
    if ((index & (index + 1)) == 0) {
        revisions->items = g_realloc_n(revisions->items, 2 * index + 1, sizeof *revisions->items);
        revisions->ready = g_realloc_n(revisions->ready, 2 * index + 1, sizeof *revisions->ready);
    }
    revisions->items[index] = revision;
    revisions->ready[index] = false;
    return index;
}

size_t revisions_find(const struct revisions *revisions, const char *name)
{
    /* From the end, where a commit's parents mostly are while the list is being read. */
    for (size_t i = revisions->graph.count; i-- > 0;)
        if (strcmp(revisions->items[i].name, name) == 0)
            return i;
    return NO_REVISION;
}

void revisions_free(struct revisions *revisions)
{
    if (!revisions)
        return;
    for (size_t i = 0; i < revisions->graph.count; i++) {
        free(revisions->items[i].name);
        free(revisions->items[i].label);
        free(revisions->items[i].title);
    }
    revisions->kind->free_state(revisions->state);
    graph_free(&revisions->graph);
    free(revisions->items);
    free(revisions->ready);
    free(revisions);
}
