/* Verifies the search on simulated histories. GILROY_HISTORIES sets how many the main simulation has. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bisect/choice.h"
#include "tests/unit/unit.h"
#include "util/seeds.h"
#include "util/text.h"

/* A history without merges. */
static struct graph graph_line(size_t count)
{
    struct graph graph = {0};
    for (size_t i = 0; i < count; i++)
        if (graph_add(&graph) > 0)
            graph_link(&graph, i, i - 1);
    return graph;
}

struct world {
    const struct graph *graph;
    size_t first_bad;
    double rate;
    size_t broken_from, broken_to; /* these do not build; the end is left out */
    double build_cost;             /* in trials */
    uint64_t random;
};

struct outcome {
    struct suspects suspects;
    bool right;
    int64_t trials, builds;
};

static struct outcome simulate(struct world *world, double confidence)
{
    size_t count = world->graph->count;
    bool *bad = g_malloc0_n(count, sizeof *bad), *ready = g_malloc0_n(count, sizeof *ready);
    graph_mark_descendants(world->graph, world->first_bad, bad);
    struct posterior *posterior = posterior_new(world->graph);
    struct costs costs = {.build = world->build_cost, .trial = 1, .ready = ready};
    struct outcome outcome = {0};
    for (;;) {
        outcome.suspects = posterior_likeliest(posterior);
        if (posterior->hits && outcome.suspects.probability >= confidence)
            break;
        free(outcome.suspects.items);
        struct choice batch = choice_next(posterior, &costs);
        if (batch.revision == NO_REVISION || posterior->untestable[batch.revision])
            ck_abort_msg("nothing testable was chosen");
        outcome.builds += !ready[batch.revision];
        memset(ready, 0, count);
        if (batch.revision >= world->broken_from && batch.revision < world->broken_to) {
            posterior_mark_untestable(posterior, batch.revision);
            continue;
        }
        ready[batch.revision] = true;
        int64_t hits = 0, clean = 0;
        while (!hits && clean < batch.trials)
            *(bad[batch.revision] && random_share(&world->random) < world->rate ? &hits : &clean) += 1;
        outcome.trials += hits + clean;
        posterior_record(posterior, batch.revision, hits, clean);
    }
    for (size_t i = 0; i < outcome.suspects.count; i++)
        outcome.right |= outcome.suspects.items[i] == world->first_bad;
    posterior_free(posterior);
    free(ready);
    free(bad);
    return outcome;
}

struct means {
    double right, trials, builds;
};

static struct means simulate_many(const struct graph *graph, double rate, double build_cost, long histories)
{
    struct means means = {0};
    for (long i = 0; i < histories; i++) {
        struct world world = {graph, .rate = rate, .build_cost = build_cost, .random = hash_mix(2, i)};
        world.first_bad = 1 + random_below(&world.random, graph->count - 1);
        struct outcome outcome = simulate(&world, 0.95);
        means.right += outcome.right && outcome.suspects.count == 1;
        means.trials += (double)outcome.trials;
        means.builds += (double)outcome.builds;
        free(outcome.suspects.items);
    }
    return (struct means){means.right / histories, means.trials / histories, means.builds / histories};
}

static struct graph random_graph(size_t count, uint64_t seed)
{
    struct graph graph = {0};
    bool *merged = g_malloc0_n(count, sizeof *merged);
    for (graph_add(&graph); graph.count < count;) {
        size_t child = graph_add(&graph);
        for (uint64_t left = random_below(&seed, 4) ? 1 : 2 + random_below(&seed, 2); left; left--) {
            size_t parent = child - 1 - random_below(&seed, child < 6 ? child : 6);
            graph_link(&graph, child, parent);
            merged[parent] = true;
        }
        for (size_t tip = 0; child == count - 1 && tip < child; tip++)
            if (!merged[tip])
                graph_link(&graph, child, tip);
    }
    free(merged);
    return graph;
}

START_TEST(search_of_1024_commits_meets_its_targets)
{
    static const struct {
        double rate, most_trials;
    } targets[] = {{0.1, 290}, {0.3, 90}};
    const char *asked = getenv("GILROY_HISTORIES");
    long histories = asked ? strtol(asked, NULL, 10) : 500;
    struct graph graph = graph_line(1 + 1024);
    struct means means = simulate_many(&graph, targets[_i].rate, 1, histories);
    printf("rate %.0f%%, %ld histories: %.1f%% right, %.1f trials, %.1f builds\n", 100 * targets[_i].rate,
           histories, 100 * means.right, means.trials, means.builds);
    fflush(stdout);
    ck_assert_double_ge(means.right, 0.94);
    ck_assert_double_le(means.trials, targets[_i].most_trials);
    ck_assert_double_le(means.builds, 25);
    graph_free(&graph);
}

START_TEST(costly_builds_are_traded_for_trials)
{
    struct graph graph = graph_line(1 + 1024);
    struct means cheap = simulate_many(&graph, 0.1, 1, 40), costly = simulate_many(&graph, 0.1, 1000, 40);
    ck_assert_double_le(costly.builds, 12.5);
    ck_assert_double_lt(costly.trials + 1000 * costly.builds, cheap.trials + 1000 * cheap.builds);
    ck_assert_double_ge(costly.right, 0.95);
    graph_free(&graph);
}

START_TEST(bug_that_always_shows_costs_about_a_plain_bisection)
{
    struct graph graph = graph_line(1 + 1024);
    struct means means = simulate_many(&graph, 1, 1, 50);
    ck_assert_double_eq(means.right, 1);
    ck_assert_double_le(means.builds, 13);
    ck_assert_double_le(means.trials, 25);
    graph_free(&graph);
}

START_TEST(histories_with_merges_are_searched_as_well)
{
    double right = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct graph graph = random_graph(100, seed);
        right += simulate_many(&graph, 0.3, 4, 10).right / 20;
        graph_free(&graph);
    }
    ck_assert_double_ge(right, 0.94);
}

START_TEST(sums_of_ancestors_count_each_one_once)
{
    enum { COUNT = 60 };
    struct graph graph = random_graph(COUNT, _i);
    bool wanted[COUNT], ancestor[COUNT], descendant[COUNT];
    double weights[COUNT], sums[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        weights[i] = (double)(hash_mix(_i, i) % 1000);
    graph_mark_ancestors(&graph, COUNT - 1 - _i % 5, wanted);
    graph_sum_ancestors(&graph, weights, wanted, sums);
    for (size_t i = 0; i < COUNT; i++) {
        double expected = 0;
        graph_mark_ancestors(&graph, i, ancestor);
        for (size_t j = 0; j < COUNT; j++) {
            graph_mark_descendants(&graph, j, descendant);
            expected += wanted[i] && descendant[i] ? weights[j] : 0;
            if (descendant[i] != ancestor[j])
                ck_abort_msg("%zu and %zu disagree on their relation", i, j);
        }
        ck_assert_double_eq(sums[i], expected);
    }
    graph_free(&graph);
}

START_TEST(posterior_is_the_integral_over_the_rate)
{
    struct graph graph = graph_line(3);
    struct posterior *posterior = posterior_new(&graph);
    posterior_record(posterior, 2, 2, 3);
    posterior_record(posterior, 1, 0, 5);
    /* The integral of p (1 - p)^n is 1 / ((n + 1) (n + 2)), with n = 3 for the last and 8 for the others. */
    ck_assert_double_eq_tol(posterior->probability[2], (1. / 20) / (1. / 20 + 2. / 90), 1e-12);
    ck_assert_double_eq_tol(rate_chance_of_missing((struct rate){1, 1}, 9), 0.1, 1e-12);
    posterior_record(posterior, 1, 1, 0);
    ck_assert_double_eq(posterior->probability[2], 0);
    ck_assert_double_eq_tol(posterior->probability[1], 0.5, 1e-12);
    posterior_free(posterior);
    graph_free(&graph);
}

START_TEST(good_end_that_is_bad_is_found_out)
{
    struct graph graph = random_graph(50, _i);
    struct outcome outcome = simulate(&(struct world){&graph, GOOD_END, 0.3, .build_cost = 4, _i}, 0.999);
    ck_assert_uint_eq(outcome.suspects.count, 1);
    ck_assert_uint_eq(outcome.suspects.items[0], GOOD_END);
    free(outcome.suspects.items);
    graph_free(&graph);
}

START_TEST(untestable_commits_widen_the_answer_only_beside_the_culprit)
{
    static const struct {
        size_t first_bad, broken_from, broken_to, first, count;
    } cases[] = {
        {42, 40, 45, 40, 6}, {45, 40, 45, 40, 6}, {46, 40, 45, 46, 1},
        {39, 40, 45, 39, 1}, {1, 0, 1, 1, 1},     {2, 0, 3, 1, 3},
    };
    struct graph graph = graph_line(100);
    struct world world = {&graph, cases[_i].first_bad, 0.5, cases[_i].broken_from, cases[_i].broken_to, 4, 1};
    struct outcome outcome = simulate(&world, 0.999);
    ck_assert_uint_eq(outcome.suspects.items[0], cases[_i].first);
    ck_assert_uint_eq(outcome.suspects.count, cases[_i].count);
    free(outcome.suspects.items);
    graph_free(&graph);
}

START_TEST(long_run_of_broken_commits_is_stepped_over)
{
    struct graph graph = graph_line(1000);
    struct outcome outcome = simulate(&(struct world){&graph, 800, 1, 300, 700, 4, 1}, 0.95);
    ck_assert(outcome.right);
    ck_assert_int_le(outcome.builds, 30);
    free(outcome.suspects.items);
    graph_free(&graph);
}

START_TEST(untestable_fork_is_told_apart_by_its_branches)
{
    struct graph graph = graph_line(3);
    graph_link(&graph, graph_add(&graph), 1);
    graph_link(&graph, graph_add(&graph), 2);
    graph_link(&graph, 4, 3);
    struct posterior *posterior = posterior_new(&graph);
    posterior_mark_untestable(posterior, 1);
    posterior_record(posterior, 4, 10, 0);
    posterior_record(posterior, 2, 0, 20);
    posterior_record(posterior, 3, 0, 20);
    struct suspects suspects = posterior_likeliest(posterior);
    ck_assert_uint_eq(suspects.count, 1);
    ck_assert_uint_eq(suspects.items[0], 4);
    free(suspects.items);
    posterior_free(posterior);
    graph_free(&graph);
}

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, search_of_1024_commits_meets_its_targets, 0, 2);
    tcase_add_test(tests, costly_builds_are_traded_for_trials);
    tcase_add_test(tests, bug_that_always_shows_costs_about_a_plain_bisection);
    tcase_add_test(tests, histories_with_merges_are_searched_as_well);
    tcase_add_loop_test(tests, sums_of_ancestors_count_each_one_once, 0, 20);
    tcase_add_test(tests, posterior_is_the_integral_over_the_rate);
    tcase_add_loop_test(tests, good_end_that_is_bad_is_found_out, 0, 5);
    tcase_add_loop_test(tests, untestable_commits_widen_the_answer_only_beside_the_culprit, 0, 6);
    tcase_add_test(tests, long_run_of_broken_commits_is_stepped_over);
    tcase_add_test(tests, untestable_fork_is_told_apart_by_its_branches);
}
