#include "bisect/choice.h"

#include <math.h>

enum { FIRST_BATCH = 20, LARGEST_BATCH = 2000, BATCH_SIZES = 20 };

static const int64_t batch_sizes[BATCH_SIZES] = {1,  2,  3,  4,   6,   8,   12,  16,  24,   32,
                                                 48, 64, 96, 128, 192, 256, 384, 512, 1000, LARGEST_BATCH};
/* The best place to split is the middle for a batch that is sure to show the bug, and earlier for one that
 * may miss it. Only the best revision for each of these chances of missing is weighed in full. */
static const double typical_misses[] = {0.02, 0.4, 0.85};
/* A batch that is cheap beside its build goes on until a miss is this unlikely. That costs little, and
 * guards against a bug that is rarer at some revisions than at others. */
static const double NEGLIGIBLE_MISS = 0.001, CHEAP_SHARE = 0.5;

static double entropy(double chance)
{
    return chance <= 0 || chance >= 1 ? 0 : -chance * log(chance) - (1 - chance) * log1p(-chance);
}

/* Revisions that don't build come in runs, so the next try should be about as far from a run as the run is
 * long. Scales each chance by the untestable revisions that lie before it in the direction of `step`. */
static void doubt_neighbours(const struct posterior *posterior, size_t from, size_t step, double *chances)
{
    double run = 0, distance = 0;
    for (size_t i = from; i <= posterior->earliest_hit; i += step) {
        distance++;
        if (posterior->untestable[i]) {
            run = run > 0 ? run + distance : 1;
            distance = chances[i] = 0;
        } else if (posterior->tested[i]) {
            run = 0;
        } else {
            chances[i] *= distance / (distance + run);
        }
    }
}

static double *chances_of_testing(const struct posterior *posterior)
{
    double *chances = g_new0(double, posterior->graph->count);
    for (size_t i = 0; i <= posterior->earliest_hit; i++)
        chances[i] = posterior->suspect[i];
    doubt_neighbours(posterior, 0, 1, chances);
    doubt_neighbours(posterior, posterior->earliest_hit, (size_t)-1, chances);
    return chances;
}

static size_t best_split(const struct posterior *posterior, const double *bad, const double *testable,
                         double miss)
{
    size_t best = posterior->earliest_hit;
    double most = 0, noise = entropy(miss);
    for (size_t i = 0; i < posterior->earliest_hit; i++) {
        double information = testable[i] * (entropy(bad[i] * (1 - miss)) - bad[i] * noise);
        if (information > most) {
            most = information;
            best = i;
        }
    }
    return best;
}

/* What a batch of each size would do, summed over the suspects that make its revision bad. */
struct forecast {
    double bad;
    double hit[BATCH_SIZES], noise[BATCH_SIZES], trials[BATCH_SIZES];
};

static void forecast_add(struct forecast *forecast, struct rate rate, double probability)
{
    double seen = rate.hits + rate.misses - 1, miss = 1;
    forecast->bad += probability;
    for (size_t i = 0; i < BATCH_SIZES; i++) {
        miss = miss > 1e-6 ? rate_chance_of_missing(rate, batch_sizes[i]) : 0;
        double trials_to_first_hit = (seen - (seen + (double)batch_sizes[i]) * miss) / (rate.hits - 1);
        forecast->hit[i] += probability * (1 - miss);
        forecast->noise[i] += probability * entropy(miss);
        forecast->trials[i] += probability * trials_to_first_hit;
    }
}

static struct forecast forecast_at(const struct posterior *posterior, size_t revision)
{
    struct forecast forecast = {0};
    g_autofree bool *ancestor = g_new(bool, posterior->graph->count);
    graph_mark_ancestors(posterior->graph, revision, ancestor);
    double alike = 0; /* neighbours mostly have the same evidence, and are forecast together */
    for (size_t i = 0; i <= revision; i++) {
        alike += ancestor[i] ? posterior->probability[i] : 0;
        if (alike > 0 && (i == revision || posterior->missed[i + 1] != posterior->missed[i])) {
            forecast_add(&forecast, posterior_rate(posterior, i), alike);
            alike = 0;
        }
    }
    return forecast;
}

static struct choice weigh(const struct posterior *posterior, const struct costs *costs, size_t revision,
                           double testable)
{
    struct forecast forecast = forecast_at(posterior, revision);
    double overhead = costs->start + (costs->ready[revision] ? 0 : costs->build), most = 0;
    size_t size = 0;
    for (size_t i = 0; i < BATCH_SIZES; i++) {
        double trials = forecast.trials[i] + (1 - forecast.bad) * (double)batch_sizes[i];
        double information = entropy(forecast.hit[i]) - forecast.noise[i];
        double worth = testable * information / (overhead + testable * trials * costs->trial);
        if (worth > most) {
            most = worth;
            size = i;
        }
    }
    while (size + 1 < BATCH_SIZES && forecast.hit[size] < forecast.bad * (1 - NEGLIGIBLE_MISS) &&
           (double)batch_sizes[size + 1] * costs->trial <= CHEAP_SHARE * overhead)
        size++;
    return (struct choice){revision, batch_sizes[size], most};
}

struct choice choice_next(const struct posterior *posterior, const struct costs *costs)
{
    size_t count = posterior->graph->count, last = posterior->earliest_hit;
    if (posterior->hits < OPENING_HITS)
        return (struct choice){last, .trials = MAX(posterior->missed[last], FIRST_BATCH)};
    g_autofree double *testable = chances_of_testing(posterior), *bad = g_new0(double, count);
    graph_sum_ancestors(posterior->graph, posterior->probability, posterior->suspect, bad);
    g_autofree bool *shortlisted = g_new0(bool, count);
    for (size_t i = 0; i < COUNT_OF(typical_misses); i++)
        shortlisted[best_split(posterior, bad, testable, typical_misses[i])] = true;
    /* Trials where the bug is known to be tell its rate, and so what the clean trials are worth. */
    shortlisted[last] = true;

    struct choice best = {.revision = NO_REVISION};
    for (size_t i = 0; i <= last; i++) {
        if (testable[i] == 0 || !(shortlisted[i] || costs->ready[i]))
            continue;
        struct choice offer = weigh(posterior, costs, i, testable[i]);
        if (offer.worth > best.worth)
            best = offer;
    }
    return best;
}
