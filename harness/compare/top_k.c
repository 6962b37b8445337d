/* top_k.c: for logits. In each row along the last axis, the k highest must be the same, in the same order.
 * Expected scores that are too close for their type to order are tied, and may swap. So for each place up to
 * k: as many of those that may hold it must still be ahead of all that may not. */
#include "compare/bounds.h"
#include "compare/stretch.h"

struct score {
    double expected, actual;
    size_t index;
};

static size_t span(const struct tensor *tensor, const struct element *element)
{
    return element_is_real_float(element) ? tensor_row_length(tensor) : 0;
}

/* A NaN, which both sides have, ranks last. */
static struct score score_at(const struct stretch *row, size_t index)
{
    struct value_pair pair = stretch_at(row, index);
    return isnan(pair.expected) ? (struct score){-INFINITY, -INFINITY, index}
                                : (struct score){(double)pair.expected, (double)pair.actual, index};
}

static int by_expected(const void *left, const void *right)
{
    const struct score *one = left, *other = right;
    return (one->expected < other->expected) - (one->expected > other->expected);
}

static int by_actual(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
    const struct score *one = left, *other = right;
    return (one->actual < other->actual) - (one->actual > other->actual);
}

/* Without sorting a whole vocabulary: a buffer of twice that many is halved whenever it fills. */
static double kth_highest(const struct stretch *row, size_t k)
{
    g_autofree struct score *kept = g_new(struct score, 2 * k);
    size_t count = 0;
    double bar = NAN;
    for (size_t i = 0; i < row->count; i++) {
        kept[count] = score_at(row, i);
        count += isnan(bar) || kept[count].expected > bar;
        if (count == 2 * k) {
            qsort(kept, count, sizeof *kept, by_expected);
            count = k;
            bar = kept[k - 1].expected;
        }
    }
    qsort(kept, count, sizeof *kept, by_expected);
    return kept[k - 1].expected;
}

static double lowest_tied_with(double score, const struct stretch *row)
{
    double rtol = bounds_default_rtol(row->expected->element, row->actual->element);
    return isfinite(score) ? score - rtol * fabs(score) - 2 * row->rounding : score;
}

/* Those that may hold one of the first k places, highest first. Two more follow, where there are others: the
 * highest of those as expected, and as it is. No other can matter. */
static GArray *contenders_of(const struct stretch *row, size_t k)
{
    GArray *contenders = g_array_new(false, false, sizeof(struct score));
    double bar = lowest_tied_with(kth_highest(row, k), row);
    struct score best[2] = {{0}};
    size_t others = 0;
    for (size_t i = 0; i < row->count; i++) {
        struct score score = score_at(row, i);
        if (score.expected >= bar) {
            g_array_append_val(contenders, score);
            continue;
        }
        best[0] = !others || score.expected > best[0].expected ? score : best[0];
        best[1] = !others || score.actual > best[1].actual ? score : best[1];
        others++;
    }
    g_array_append_vals(contenders, best, others ? 2 : 0);
    g_array_sort(contenders, by_expected);
    return contenders;
}

static struct reading overtaken(const struct score *leader, const struct score *rival, size_t place, size_t k)
{
    struct reading reading = {.used = 1, .value = -1};
    snprintf(reading.words, sizeof reading.words,
             "the top %zu change%s at place %zu: index %zu led index %zu by %.3g, and now %s by %.3g", k,
             k == 1 ? "s" : "", place + 1, leader->index, rival->index, leader->expected - rival->expected,
             leader->actual < rival->actual ? "trails it" : "leads it", fabs(leader->actual - rival->actual));
    return reading;
}

static struct reading take(const struct stretch *row, double wanted)
{
    size_t k = wanted < (double)row->count ? (size_t)wanted : row->count;
    g_autoptr(GArray) contenders = contenders_of(row, k);
    struct score *scores = &g_array_index(contenders, struct score, 0);
    size_t count = contenders->len, entitled = 0;
    /* From each on, the one that is now highest. */
    g_autofree size_t *rivals = g_new(size_t, count);
    for (size_t i = count; i-- > 0;)
        rivals[i] = i + 1 < count && scores[rivals[i + 1]].actual > scores[i].actual ? rivals[i + 1] : i;
    g_autoptr(GSequence) ranking = g_sequence_new(NULL);
    struct reading reading = {.within = true, .value = -1};
    for (size_t place = 0; place < k; place++) {
        double bar = lowest_tied_with(scores[place].expected, row);
        for (; entitled < count && scores[entitled].expected >= bar; entitled++)
            g_sequence_insert_sorted(ranking, &scores[entitled], by_actual, NULL);
        if (entitled == count)
            break;
        const struct score *leader = g_sequence_get(g_sequence_get_iter_at_pos(ranking, (int)place));
        const struct score *rival = &scores[rivals[entitled]];
        /* What is used up is the lead. An infinite one is never used, and fmax passes over its NaN. */
        double lead = scores[place].expected - scores[entitled].expected;
        if (leader->actual <= rival->actual)
            reading = overtaken(leader, rival, place, k);
        reading.used = fmax(reading.used, 1 - (leader->actual - rival->actual) / lead);
        if (!reading.within)
            break;
    }
    return reading;
}

const struct measure_kind top_k_kind = {
    .measure = MEASURE_TOP_K,
    .limit_at = offsetof(struct tolerance, top_k),
    .flawless = -1,
    .unit = "row",
    .needs = "top_k needs rows of floats",
    .span = span,
    .take = take,
};
