#include "bisect/revisions.h"

size_t revisions_add(struct revisions *revisions, const char *name, const char *label, const char *title)
{
    size_t index = graph_add(&revisions->graph);
    revisions->items = g_renew(struct revision, revisions->items, index + 1);
    revisions->ready = g_renew(bool, revisions->ready, index + 1);
    revisions->items[index] = (struct revision){g_intern_string(name), g_intern_string(label),
                                                g_intern_string(title), revisions->range.python};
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
    graph_free(&revisions->graph);
    free(revisions->items);
    free(revisions->ready);
    free(revisions->tree);
    free(revisions->checkout);
    strings_free(&revisions->base_python);
    numbers_free(&revisions->installed);
}
