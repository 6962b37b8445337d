#include "bisect/posterior.h"

#include <math.h>

#include "util/seeds.h"

/* Uniform in the rate's logarithm: 1 in 100 is as likely as 1 in 10. A prior that is uniform in the rate
 * trusts clean trials too soon, and is right about a 10% bug only 87% of the time. */
static const struct rate PRIOR = {0, 1};

static double log_gamma(double value)
{
    int sign;
    return lgamma_r(value, &sign);
}

double rate_chance_of_missing(struct rate rate, int64_t trials)
{
    double more = (double)trials, both = rate.hits + rate.misses;
    return exp(log_gamma(rate.misses + more) - log_gamma(rate.misses) + log_gamma(both) -
               log_gamma(both + more));
}

struct rate posterior_rate(const struct posterior *posterior, size_t first_bad)
{
    return (struct rate){PRIOR.hits + (double)posterior->hits,
                         PRIOR.misses + (double)posterior->missed[first_bad]};
}

/* With the rate integrated out. Every suspect explains every hit, so only the misses differ. */
static double log_likelihood(const struct posterior *posterior, size_t first_bad)
{
    struct rate rate = posterior_rate(posterior, first_bad);
    return log_gamma(rate.misses) - log_gamma(rate.hits + rate.misses);
}

static void update(struct posterior *posterior)
{
    /* No suspect has fewer misses than the last one, so no weight is above 1. */
    double best = log_likelihood(posterior, posterior->earliest_hit), weight = 0, total = 0;
    int64_t missed = -1;
    for (size_t i = 0; i < posterior->graph->count; i++) {
        bool taken_on_trust = i == GOOD_END && posterior->untestable[i] && posterior->earliest_hit != i;
        posterior->probability[i] = 0;
        if (!posterior->suspect[i] || taken_on_trust)
            continue;
        if (posterior->missed[i] != missed) {
            missed = posterior->missed[i];
            weight = exp(log_likelihood(posterior, i) - best);
        }
        total += posterior->probability[i] = weight;
    }
    for (size_t i = 0; i <= posterior->earliest_hit; i++)
        posterior->probability[i] /= total;
}

struct posterior *posterior_new(const struct graph *graph)
{
    struct posterior *posterior = g_new(struct posterior, 1);
    *posterior = (struct posterior){.graph = graph,
                                    .earliest_hit = graph->count - 1,
                                    .suspect = g_new0(bool, graph->count),
                                    .tested = g_new0(bool, graph->count),
                                    .untestable = g_new0(bool, graph->count),
                                    .missed = g_new0(int64_t, graph->count),
                                    .probability = g_new0(double, graph->count)};
    graph_mark_ancestors(graph, posterior->earliest_hit, posterior->suspect);
    update(posterior);
    return posterior;
}

void posterior_free(struct posterior *posterior)
{
    free(posterior->suspect);
    free(posterior->tested);
    free(posterior->untestable);
    free(posterior->missed);
    free(posterior->probability);
    free(posterior);
}

void posterior_record(struct posterior *posterior, size_t revision, int64_t hits, int64_t clean)
{
    g_autofree bool *ancestor = g_new(bool, posterior->graph->count);
    graph_mark_ancestors(posterior->graph, revision, ancestor);
    for (size_t i = 0; i <= posterior->earliest_hit; i++) {
        if (ancestor[i])
            posterior->missed[i] += clean;
        else if (hits)
            posterior->suspect[i] = false;
    }
    posterior->tested[revision] |= hits + clean > 0;
    posterior->hits += hits;
    if (hits)
        posterior->earliest_hit = revision;
    update(posterior);
}

void posterior_mark_untestable(struct posterior *posterior, size_t revision)
{
    posterior->untestable[revision] = true;
    update(posterior);
}

/* Hashes the testable suspects that would be bad if `first_bad` were, and gives the first of them. */
static uint64_t consequences(const struct posterior *posterior, size_t first_bad, size_t *first_testable)
{
    g_autofree bool *bad = g_new(bool, posterior->graph->count);
    graph_mark_descendants(posterior->graph, first_bad, bad);
    uint64_t hash = 0;
    for (size_t i = posterior->earliest_hit + 1; i-- > first_bad;) {
        if (bad[i] && posterior->suspect[i] && (!posterior->untestable[i] || i == posterior->earliest_hit)) {
            hash = hash_mix(hash, i);
            *first_testable = i;
        }
    }
    return hash;
}

/* Gives suspects with the same consequences the same leader. */
static size_t *find_leaders(const struct posterior *posterior, size_t count)
{
    size_t *leader = g_new0(size_t, count), unused;
    g_autofree uint64_t *hashes = g_new0(uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        leader[i] = i;
        if (!posterior->untestable[i] || !posterior->suspect[i])
            continue;
        size_t testable = i;
        hashes[i] = consequences(posterior, i, &testable);
        for (size_t earlier = 0; earlier < i && leader[i] == i; earlier++)
            if (hashes[earlier] == hashes[i])
                leader[i] = leader[earlier];
        if (leader[i] == i && consequences(posterior, testable, &unused) == hashes[i])
            leader[i] = testable;
    }
    return leader;
}

struct suspects posterior_likeliest(const struct posterior *posterior)
{
    size_t count = posterior->earliest_hit + 1, best = 0;
    g_autofree size_t *leader = find_leaders(posterior, count);
    g_autofree double *sums = g_new0(double, count);
    for (size_t i = 0; i < count; i++)
        if ((sums[leader[i]] += posterior->probability[i]) >= sums[best])
            best = leader[i];
    struct suspects suspects = {.items = g_new0(size_t, count), .probability = fmin(sums[best], 1)};
    for (size_t i = 0; i < count; i++)
        if (leader[i] == best && posterior->probability[i] > 0)
            suspects.items[suspects.count++] = i;
    return suspects;
}
