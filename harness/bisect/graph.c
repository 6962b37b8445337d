#include "bisect/graph.h"

size_t graph_add(struct graph *graph)
{
    graph->parents = g_renew(struct parents, graph->parents, graph->count + 1);
    graph->parents[graph->count] = (struct parents){0};
    return graph->count++;
}

void graph_link(struct graph *graph, size_t child, size_t parent)
{
    list_add(&graph->parents[child], parent);
}

void graph_free(struct graph *graph)
{
    for (size_t i = 0; i < graph->count; i++)
        free(graph->parents[i].items);
    free(graph->parents);
    *graph = (struct graph){0};
}

void graph_mark_ancestors(const struct graph *graph, size_t revision, bool *marks)
{
    memset(marks, 0, graph->count * sizeof *marks);
    marks[revision] = true;
    for (size_t i = revision; i > 0; i--)
        for (size_t p = 0; marks[i] && p < graph->parents[i].count; p++)
            marks[graph->parents[i].items[p]] = true;
}

void graph_mark_descendants(const struct graph *graph, size_t revision, bool *marks)
{
    memset(marks, 0, graph->count * sizeof *marks);
    marks[revision] = true;
    for (size_t i = revision + 1; i < graph->count; i++)
        list_foreach (parent, graph->parents[i])
            marks[i] |= marks[parent];
}

enum reach { UNREACHED, BY_SIDE_ONLY, BY_FIRST_PARENT };

/* The weight that a merge's other parents bring. The walk ends once they have nothing more of their own, so
 * it costs the branch's length and not the history's. `reach` is left as it was found: all UNREACHED. */
static double merged_weight(const struct graph *graph, size_t merge, const double *weights,
                            unsigned char *reach)
{
    size_t pending = 0, lowest = merge;
    double sum = 0;
    for (size_t i = merge + 1; i-- > 0 && (i == merge || pending);) {
        if (reach[i] == BY_SIDE_ONLY) {
            sum += weights[i];
            pending--;
        }
        for (size_t p = 0; (i == merge || reach[i]) && p < graph->parents[i].count; p++) {
            size_t parent = graph->parents[i].items[p];
            unsigned char how = i < merge ? reach[i] : p == 0 ? BY_FIRST_PARENT : BY_SIDE_ONLY;
            if (how <= reach[parent])
                continue;
            pending = pending + (how == BY_SIDE_ONLY) - (reach[parent] == BY_SIDE_ONLY);
            reach[parent] = how;
            lowest = MIN(lowest, parent);
        }
    }
    memset(reach + lowest, UNREACHED, merge - lowest);
    return sum;
}

void graph_sum_ancestors(const struct graph *graph, const double *weights, const bool *wanted, double *sums)
{
    g_autofree unsigned char *reach = g_malloc0(graph->count);
    for (size_t i = 0; i < graph->count; i++) {
        const struct parents *parents = &graph->parents[i];
        sums[i] = wanted[i] ? weights[i] + (parents->count ? sums[parents->items[0]] : 0) : 0;
        if (wanted[i] && parents->count > 1)
            sums[i] += merged_weight(graph, i, weights, reach);
    }
}
