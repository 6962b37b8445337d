#include "finding/identity.h"
#include "results/merge.h"
#include "tests/unit/results_helpers.h"
#include "util/seeds.h"

/* Shard `index` of 3, with ten trials of the scenario "s", to which `members` are added. */
static json_t *shard(int index, const char *members)
{
    json_t *run =
        sample("{'path': 'p%d', 'summary': {'run_id': 'r%d', 'seed': 7, 'campaign': 'c', 'complete': true,"
               " 'shard': {'index': %d, 'count': 3}, 'scenarios': [{'name': 's', 'verdict': 'pass',"
               " 'complete': true, 'trials': 10, 'steps': 100}]}}",
               index, index, index);
    json_object_update(member(run, "summary.scenarios.0"), sample("{%s}", members));
    return run;
}

static json_t *changed(json_t *run, const char *members)
{
    json_object_update(member(run, "summary"), sample("{%s}", members));
    return run;
}

static enum exit_status exit_status(const json_t *summary)
{
    return verdict_exit_status(held_object(object_from_json(&summary_shape, summary)));
}

/* Each finding is given "from", the path of its origin. */
static json_t *merged(json_t *const *runs, bool one_campaign)
{
    struct stored_run list[8];
    size_t count = 0;
    for (; runs[count]; count++)
        list[count] = (struct stored_run){
            json_get_text(runs[count], "path"),
            held_object(object_from_json(&summary_shape, member(runs[count], "summary")))};
    struct summary *summary = SAMPLE(summary, "{}");
    g_autoptr(GHashTable) origins = g_hash_table_new(NULL, NULL);
    ck_assert_int_eq(merge_runs(summary, list, count, NULL, origins), one_campaign);
    json_t *json = stored(summary);
    for (size_t i = 0; i < summary->scenarios.items[0]->findings.count; i++)
        json_object_set_new(
            json_array_get(member(json, "scenarios.0.findings"), i), "from",
            json_text(g_hash_table_lookup(origins, summary->scenarios.items[0]->findings.items[i])));
    return json;
}
#define MERGED(...) merged((json_t *const[]){__VA_ARGS__, NULL}, true)

START_TEST(work_adds_up_and_the_earliest_sighting_stands)
{
    json_t *summary =
        MERGED(shard(1, "'parts': {'calm': 1, 'threads': 9}, 'findings': [{'id': 'a', 'hits': 2, "
                        "'first_trial': 9, 'confirmed': true,"
                        " 'places': [{'function': 'f', 'hits': 2}]}]"),
               shard(2, "'parts': {'threads': 10}, 'findings': [{'id': 'a', 'hits': 3, 'first_trial': 4,"
                        " 'places': [{'function': 'f', 'hits': 1}, {'function': 'g', 'hits': 2}]}]"),
               shard(3, ""));
    assert_member(summary, "scenarios.0.trials", "30");
    assert_member(summary, "scenarios.0.steps", "300");
    assert_member(summary, "scenarios.0.parts", "{'calm': 1, 'threads': 19}");
    json_t *finding = stored(SAMPLE(
        finding,
        "{'id': 'a', 'hits': 5, 'first_trial': 4, 'confirmed': true, 'from': 'p2',"
        " 'expected': false, 'places': [{'function': 'f', 'hits': 3}, {'function': 'g', 'hits': 2}]}"));
    ck_assert(json_equal(member(summary, "scenarios.0.findings"), held(json_pack("[O]", finding))));
    assert_member(summary, "shard", NULL);
    ck_assert_int_eq(exit_status(summary), EXIT_FINDING);
}

START_TEST(alias_ties_together_findings_that_were_apart)
{
    json_t *summary =
        MERGED(shard(1, "'findings': [{'id': 'a', 'hits': 1, 'first_trial': 0}]"),
               shard(2, "'findings': [{'id': 'b', 'hits': 1, 'first_trial': 1}]"),
               shard(3, "'findings': [{'id': 'c', 'aliases': ['a', 'b'], 'hits': 1, 'first_trial': 2}]"));
    assert_member(summary, "scenarios.0.findings.0.hits", "3");
    assert_member(summary, "scenarios.0.findings.0.aliases", "['b', 'c']");
    assert_member(summary, "scenarios.0.findings.1", NULL);
}

/* A shard whose finding has as many aliases and places as a run keeps. Only the alias "all" is shared. */
static json_t *full_shard(int index, const char *outcome)
{
    g_autoptr(GString) aliases = g_string_new("'all'");
    g_autoptr(GString) places = g_string_new("");
    for (int i = 1; i < MAX_ALIASES; i++)
        g_string_append_printf(aliases, ", 'a%d-%d'", index, i);
    for (int i = 0; i < MAX_PLACES; i++)
        g_string_append_printf(places, "%s{'function': 'f%d-%d', 'hits': 1}", i ? ", " : "", index, i);
    g_autofree char *members = g_strdup_printf(
        "'findings': [{'id': 'id%d', 'fault': {'outcome': '%s'}, 'aliases': [%s], 'places': [%s]}]", index,
        outcome, aliases->str, places->str);
    return shard(index, members);
}

START_TEST(merge_keeps_more_aliases_and_places_than_a_run_does)
{
    json_t *summary = MERGED(full_shard(1, "hang"), full_shard(2, "crash"), full_shard(3, "hang"));
    json_t *finding = member(summary, "scenarios.0.findings.0");
    assert_member(finding, "id", "'id1'");
    /* Each shard's own, the shared one, and the two later ids. */
    ck_assert_int_eq(json_array_size(member(finding, "aliases")), 3 * (MAX_ALIASES - 1) + 1 + 2);
    ck_assert_int_eq(json_array_size(member(finding, "places")), 3L * MAX_PLACES);
}

START_TEST(aliases_and_places_stop_at_the_cap_that_is_given)
{
    struct finding *finding = SAMPLE(finding, "{'id': 'a', 'places': [{'function': 'f', 'hits': 1}]}");
    identity_absorb(finding, SAMPLE(finding, "{'id': 'b', 'aliases': ['c', 'd']}"), 2);
    finding_count_place(finding, SAMPLE(place, "{'function': 'g', 'hits': 1}"), 1);
    finding_count_place(finding, SAMPLE(place, "{'function': 'f', 'hits': 1}"), 1);
    assert_member(stored(finding), "aliases", "['b', 'c']");
    assert_member(stored(finding), "places", "[{'function': 'f', 'module': null, 'hits': 2}]");
}

START_TEST(serious_sighting_is_not_hidden_by_an_earlier_minor_one)
{
    json_t *summary =
        MERGED(shard(1, "'findings': [{'id': 'a', 'minor': true, 'first_trial': 0}]"),
               shard(2, "'findings': [{'id': 'a', 'minor': false, 'first_trial': 4}]"), shard(3, ""));
    assert_member(summary, "scenarios.0.findings.0.from", "'p2'");
    assert_member(summary, "scenarios.0.verdict", "'fail'");
}

START_TEST(worse_outcome_describes_the_bug_under_its_first_id)
{
    json_t *summary = MERGED(
        shard(1, "'findings': [{'id': 'a', 'first_trial': 0, 'fault': {'outcome': 'crash'}}]"),
        shard(2, "'findings': [{'id': 'b', 'aliases': ['c'], 'first_trial': 4, 'fault': {'outcome': "
                 "'wrong-answer'}}]"),
        shard(3,
              "'findings': [{'id': 'c', 'aliases': ['a'], 'first_trial': 5, 'fault': {'outcome': 'hang'}}]"));
    assert_member(summary, "scenarios.0.findings.0.id", "'a'");
    assert_member(summary, "scenarios.0.findings.0.first_trial", "0");
    assert_member(summary, "scenarios.0.findings.0.fault.outcome", "'wrong-answer'");
}

START_TEST(expectations_are_judged_over_the_whole)
{
#define EXPECT "'expect': [{'kind': ['crash']}]"
    json_t *found =
        MERGED(shard(1, EXPECT), shard(2, EXPECT ", 'findings': [{'kind': 'crash'}]"), shard(3, EXPECT));
    ck_assert_int_eq(exit_status(found), EXIT_AS_EXPECTED);
    ck_assert_int_eq(exit_status(MERGED(shard(1, EXPECT), shard(2, EXPECT), shard(3, EXPECT))), EXIT_FINDING);
    ck_assert_int_eq(exit_status(MERGED(shard(1, EXPECT), shard(2, EXPECT))), EXIT_UNTESTED);
}

START_TEST(sweeps_join_by_call_site)
{
#define SWEEP(covered, results)                                                                              \
    "'sweeps': [{'allocator': 'malloc', 'phase': 'warm', 'allocations': 9, 'sites': 3, 'covered': " #covered \
    ", 'results': [" results "]}]"
    json_t *summary =
        MERGED(shard(1, SWEEP(1, "{'site': 'x', 'outcome': 'exception'}")),
               shard(2, SWEEP(2, "{'site': 'x', 'outcome': 'crash'}, {'site': 'y', 'outcome': 'recovered'}")),
               shard(3, SWEEP(0, "{'site': 'y', 'outcome': 'not-reached'}")));
    json_t *joined = stored(
        SAMPLE(result,
               "{" SWEEP(2, "{'site': 'x', 'outcome': 'crash'}, {'site': 'y', 'outcome': 'recovered'}") "}"));
    ck_assert(json_equal(member(summary, "scenarios.0.sweeps"), member(joined, "sweeps")));
}

START_TEST(order_and_repeats_of_shards_do_not_matter)
{
    json_t *runs[] = {shard(1, "'findings': [{'id': 'a', 'hits': 1, 'first_trial': 3}]"),
                      shard(2, "'findings': [{'id': 'b', 'hits': 2, 'first_trial': 1}]"),
                      shard(3, "'findings': [{'id': 'a', 'hits': 4, 'first_trial': 2}]"),
                      shard(3, "'findings': [{'id': 'a', 'hits': 4, 'first_trial': 2}]"),
                      changed(shard(2, "'trials': 99"), "'complete': false, 'run_id': 'first attempt'"),
                      NULL};
    json_t *plain = MERGED(runs[0], runs[1], runs[2]);
    uint64_t state = (uint64_t)_i;
    for (size_t i = 1; runs[i]; i++) {
        size_t other = random_below(&state, i + 1);
        json_t *run = runs[i];
        runs[i] = runs[other];
        runs[other] = run;
    }
    json_t *shuffled = merged(runs, true);
    ck_assert_uint_eq(json_array_size(member(shuffled, "notes")), 2);
    json_object_del(shuffled, "notes");
    ck_assert(json_equal(plain, shuffled));
}

START_TEST(missing_or_unfinished_shard_keeps_the_merge_from_passing)
{
    json_t *summary = MERGED(shard(1, ""), changed(shard(3, ""), "'complete': false"));
    assert_member(summary, "notes", "['Shard 2 of 3 is missing.', 'Shard 3 of 3, in p3, did not finish.']");
    assert_member(summary, "scenarios.0.trials", "20");
    ck_assert_int_eq(exit_status(summary), EXIT_UNTESTED);
    assert_member(MERGED(changed(shard(1, ""), "'shard': {'index': 1, 'count': 100}")), "notes.10",
                  "'89 more shards are missing or did not finish.'");
}

START_TEST(run_of_another_campaign_is_left_out_even_when_given_first)
{
    static const char *const strays[][2] = {
        {"'seed': 8", "its seed differs"},
        {"'campaign': 'd'", "its scenarios or budget differ"},
        {"'shard': {'index': 1, 'count': 2}", "its number of shards differs"},
        {"'commit': 'other'", "it ran at another commit"},
    };
    json_t *summary = merged((json_t *const[]){changed(shard(1, ""), strays[_i][0]),
                                               changed(shard(2, ""), "'commit': 'one'"),
                                               changed(shard(3, ""), "'commit': 'one'"), NULL},
                             false);
    const char *note = json_string_value(member(summary, "notes.0"));
    assert_contains(note, "p1 is of another campaign than p2");
    assert_contains(note, strays[_i][1]);
    assert_member(summary, "scenarios.0.trials", "20");
    assert_member(summary, "complete", "false");
}

START_TEST(scenario_that_some_shards_could_not_run_does_not_pass)
{
#define SKIPPED "'verdict': 'skipped', 'reason': 'no GPU', 'trials': 0"
    json_t *partly = MERGED(shard(1, SKIPPED), shard(2, ""), shard(3, SKIPPED));
    ck_assert_int_eq(exit_status(partly), EXIT_UNTESTED);
    assert_member(partly, "scenarios.0.notes", "['Skipped in 2 of 3 shards, so their trials are missing.']");
    assert_member(MERGED(shard(1, SKIPPED), shard(2, SKIPPED), shard(3, SKIPPED)), "scenarios.0.verdict",
                  "'skipped'");
    json_t *broken =
        MERGED(shard(1, ""), shard(2, "'verdict': 'broken', 'reason': 'no import'"), shard(3, ""));
    assert_member(broken, "scenarios.0.verdict", "'broken'");
    assert_member(broken, "scenarios.0.reason", "'no import'");
}

START_TEST(scenarios_that_share_a_name_stay_apart)
{
    const char *two = "'scenarios': [{'name': 's', 'trials': 1}, {'name': 's', 'trials': 5}]";
    json_t *summary = MERGED(changed(shard(1, ""), two), changed(shard(2, ""), two));
    assert_member(summary, "scenarios.0.trials", "2");
    assert_member(summary, "scenarios.1.trials", "10");
}

#define HANG(id, trial, function, python)                                                                    \
    "'findings': [{'kind': 'hang', 'hits': 1, 'id': '" id "', 'first_trial': " #trial                        \
    ", 'culprit': {'module': "                                                                               \
    "'libx.so', 'function': '" function "'}, 'python': {'function': '" python "'}}]"

START_TEST(one_loop_sampled_in_two_functions_is_one_hang)
{
    json_t *summary = MERGED(shard(1, HANG("a", 3, "poll", "step")), shard(2, HANG("b", 1, "spin", "step")),
                             shard(3, HANG("c", 2, "wait", "setup")));
    assert_member(summary, "scenarios.0.findings.0.id", "'b'");
    assert_member(summary, "scenarios.0.findings.0.aliases", "['a']");
    assert_member(summary, "scenarios.0.findings.0.hits", "2");
    assert_member(summary, "scenarios.0.findings.1.id", "'c'");
    assert_member(summary, "scenarios.0.findings.2", NULL);
}

START_TEST(what_a_newer_version_wrote_in_any_shard_passes_through)
{
    json_t *summary = MERGED(shard(1, "'first': 1"),
                             changed(shard(2, "'first': 2, 'second': [2], 'sweeps': [{'pace': 3}],"
                                              " 'findings': [{'kind': 'lock-order', 'locks': ['m']}]"),
                                     "'host': {'cores': 4}"),
                             shard(3, ""));
    assert_member(summary, "host", "{'cores': 4}");
    assert_member(summary, "scenarios.0.first", "1");
    assert_member(summary, "scenarios.0.second", "[2]");
    assert_member(summary, "scenarios.0.sweeps.0.pace", "3");
    assert_member(summary, "scenarios.0.findings.0.kind", "'lock-order'");
    assert_member(summary, "scenarios.0.findings.0.locks", "['m']");
    ck_assert_int_eq(exit_status(summary), EXIT_FINDING);
}

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, one_loop_sampled_in_two_functions_is_one_hang);
    tcase_add_test(tests, what_a_newer_version_wrote_in_any_shard_passes_through);
    tcase_add_test(tests, work_adds_up_and_the_earliest_sighting_stands);
    tcase_add_test(tests, alias_ties_together_findings_that_were_apart);
    tcase_add_test(tests, merge_keeps_more_aliases_and_places_than_a_run_does);
    tcase_add_test(tests, aliases_and_places_stop_at_the_cap_that_is_given);
    tcase_add_test(tests, serious_sighting_is_not_hidden_by_an_earlier_minor_one);
    tcase_add_test(tests, worse_outcome_describes_the_bug_under_its_first_id);
    tcase_add_test(tests, expectations_are_judged_over_the_whole);
    tcase_add_test(tests, sweeps_join_by_call_site);
    tcase_add_loop_test(tests, order_and_repeats_of_shards_do_not_matter, 0, 10);
    tcase_add_test(tests, missing_or_unfinished_shard_keeps_the_merge_from_passing);
    tcase_add_loop_test(tests, run_of_another_campaign_is_left_out_even_when_given_first, 0, 4);
    tcase_add_test(tests, scenario_that_some_shards_could_not_run_does_not_pass);
    tcase_add_test(tests, scenarios_that_share_a_name_stay_apart);
}
