#include "bisect/revisions.h"

size_t revisions_add(struct revisions *revisions, const char *name, const char *label, const char *title)
{
    size_t index = graph_add(&revisions->graph);
    revisions->items = g_renew(struct revision, revisions->items, index + 1);
    revisions->ready = g_renew(bool, revisions->ready, index + 1);
    revisions->items[index] = (struct revision){g_strdup(name), g_strdup(label), g_strdup(title), NULL};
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
    for (size_t i = 0; i < revisions->graph.count; i++) {
        free(revisions->items[i].name);
        free(revisions->items[i].label);
        free(revisions->items[i].title);
        free(revisions->items[i].python);
    }
    graph_free(&revisions->graph);
    free(revisions->items);
    free(revisions->ready);
    free(revisions->tree);
    free(revisions->checkout);
    g_strfreev(revisions->base_python);
    free(revisions->installed.items);
}
