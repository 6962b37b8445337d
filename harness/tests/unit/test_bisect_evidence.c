/* Verifies what counts as evidence in a bisection, and what is concluded from it. */
#include <stdlib.h>
#include <string.h>

#include "bisect/conclusion.h"
#include "bisect/quarry.h"
#include "bisect/version.h"
#include "tests/unit/unit.h"
#include "util/seeds.h"

/* JSON with ' for ". */
static json_t *parse(const char *text)
{
    char *copy = g_strdup(text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    json_error_t problem;
    json_t *value = json_loads(copy, 0, &problem);
    ck_assert_msg(value, "%s in %s", problem.text, copy);
    free(copy);
    return value;
}

#define CRASH(id, module, function, line)                                                                    \
    "{'id': '" id "', 'kind': 'crash', 'signal': 'SIGSEGV', 'python': {'function': 'step', 'line': " #line   \
    "}, 'culprit': {'module': '" module "', 'function': '" function "'}}"

START_TEST(renamed_finding_is_the_same_bug_only_with_a_reason)
{
    static const struct {
        const char *finding;
        bool by_id, by_function, by_place;
    } cases[] = {
        {"{'id': 'b', 'aliases': ['a'], 'kind': 'oom'}", true, true, true},
        {CRASH("b", "libnew.so", "void drop(long)", 9), false, true, true},
        {CRASH("b", "core.cpython-312.so", "release", 3), false, false, true},
        {CRASH("b", "core.cpython-312.so", "release", 4), false, false, false},
        {CRASH("b", "core2.so", "release", 3), false, false, false},
        {CRASH("neighbour", "core.so", "drop", 3), false, false, false},
        {"{'id': 'b', 'kind': 'deadlock', 'culprit': {'function': 'drop'}}", false, false, false},
    };
    json_t *hunted = parse(CRASH("a", "core.cpython-310.so", "drop(int)", 3));
    json_t *beside = parse("[{'id': 'a'}, {'id': 'neighbour'}]"), *finding = parse(cases[_i].finding);
    ck_assert_int_eq(hunt_matches(&(struct hunt){hunted, beside, LIKE_BY_ID}, finding), cases[_i].by_id);
    ck_assert_int_eq(hunt_matches(&(struct hunt){hunted, beside, LIKE_BY_FUNCTION}, finding),
                     cases[_i].by_function);
    ck_assert_int_eq(hunt_matches(&(struct hunt){hunted, beside, LIKE_BY_PLACE}, finding),
                     cases[_i].by_place);
    json_decref(finding);
    json_decref(beside);
    json_decref(hunted);
}

START_TEST(trial_that_ends_in_another_failure_is_neither_hit_nor_clean)
{
    static const struct {
        const char *findings;
        int clean_trials;
        bool as_one;
        int tries, hits, clean;
    } cases[] = {
        {"[]", 10, false, 10, 0, 10},
        {"[{'id': 'a', 'hits': 3}]", 7, false, 10, 3, 7},
        {"[{'id': 'a', 'hits': 3}, {'id': 'b', 'kind': 'crash', 'hits': 4}]", 3, false, 10, 3, 3},
        {"[{'id': 'a', 'hits': 8}, {'id': 'b', 'kind': 'crash', 'hits': 8}]", 1, false, 10, 8, 1},
        {"[{'id': 'b', 'kind': 'hang', 'hits': 10}]", 0, false, 10, 0, 0},
        {"[{'id': 'b', 'kind': 'gil-violation', 'hits': 10}]", 0, false, 10, 0, 10},
        {"[{'id': 'b', 'kind': 'gil-violation', 'signal': 'SIGSEGV', 'hits': 10}]", 0, false, 10, 0, 0},
        {"[{'id': 'a', 'hits': 3}]", 7, true, 1, 1, 0},
        {"[{'id': 'b', 'kind': 'oom', 'hits': 4}]", 6, true, 1, 0, 1},
        {"[{'id': 'b', 'kind': 'crash', 'hits': 10}]", 0, true, 1, 0, 0},
    };
    json_t *hunted = parse("{'id': 'a', 'kind': 'exception'}"), *batch = json_object();
    json_t *result = json_pack("{s:i, s:i, s:o}", "trials", 10, "clean_trials", cases[_i].clean_trials,
                               "findings", parse(cases[_i].findings));
    hunt_tally(&(struct hunt){hunted, NULL, LIKE_BY_ID}, result, cases[_i].as_one, batch);
    ck_assert_int_eq(json_get_integer(batch, "tries"), cases[_i].tries);
    ck_assert_int_eq(json_get_integer(batch, "hits"), cases[_i].hits);
    ck_assert_int_eq(json_get_integer(batch, "clean"), cases[_i].clean);
    json_decref(result);
    json_decref(batch);
    json_decref(hunted);
}

static const char *chosen_id(const struct wish *wish, const json_t *result, const json_t *good_result)
{
    json_t *candidates = quarry_candidates(wish, result);
    const char *id = json_get_text(quarry_first_new(candidates, good_result, LIKE_BY_ID), "id");
    json_decref(candidates);
    return id;
}

START_TEST(quarry_is_what_was_asked_for_or_else_what_is_new)
{
    json_t *result = parse("{'findings': [{'id': 'a', 'kind': 'crash'}, {'id': 'b', 'kind': 'hang'},"
                           "{'id': 'c', 'kind': 'leak', 'minor': true}]}");
    json_t *old = parse("{'findings': [{'id': 'a'}]}"), *expect = parse("[{'kind': ['leak']}]");
    json_t *stored = parse("{'id': 'old', 'aliases': ['b']}");
    ck_assert_str_eq(chosen_id(&(struct wish){0}, result, NULL), "a");
    ck_assert_str_eq(chosen_id(&(struct wish){0}, result, old), "b");
    ck_assert_str_eq(chosen_id(&(struct wish){0}, result, result), "");
    ck_assert_str_eq(chosen_id(&(struct wish){.expect = expect}, result, NULL), "c");
    ck_assert_str_eq(chosen_id(&(struct wish){.finding = stored, .expect = expect}, result, NULL), "b");
    ck_assert_str_eq(chosen_id(&(struct wish){.id = "old", .finding = stored}, result, NULL), "b");
    ck_assert_str_eq(chosen_id(&(struct wish){.id = "a", .finding = stored}, result, NULL), "a");
    ck_assert_str_eq(chosen_id(&(struct wish){.id = "z"}, result, NULL), "");
    json_decref(stored);
    json_decref(expect);
    json_decref(old);
    json_decref(result);
}

START_TEST(one_failed_allocation_is_hunted_with_a_sweep)
{
    struct scenario *scenario = scenario_new("one");
    scenario->oom = (struct fault_settings){.mode = FAULT_NTH, .nth = 1, .site = 77, .min_size = 64};
    scenario->trials = 1;
    quarry_adapt_scenario(scenario, NULL);
    ck_assert(quarry_needs_whole_campaigns(scenario));
    ck_assert(!scenario->oom.nth && !scenario->oom.site && !scenario->trials);
    ck_assert_uint_eq(scenario->oom.min_size, 64);
    scenario_free(scenario);
}

START_TEST(batch_holds_every_schedule_that_a_scenario_mixes)
{
    struct scenario *scenario = scenario_new("race");
    ck_assert_int_eq(quarry_round_up(scenario, 1), 1);
    scenario->churn_threads = 1;
    ck_assert_int_eq(quarry_round_up(scenario, 1), 3);
    ck_assert_int_eq(quarry_round_up(scenario, 6), 6);
    scenario->schedule = SCHEDULE_DELAYS;
    ck_assert_int_eq(quarry_round_up(scenario, 4), 4);
    scenario_free(scenario);
}

START_TEST(hang_is_the_same_wherever_its_loop_is_sampled)
{
    json_t *hunted = parse("{'id': 'a', 'kind': 'hang', 'culprit': {'module': 'm.so', 'function': 'f'}}");
    json_t *finding = parse("{'id': 'b', 'kind': 'hang', 'culprit': {'module': 'm.so', 'function': 'g'}}");
    ck_assert(hunt_matches(&(struct hunt){hunted, NULL, LIKE_BY_FUNCTION}, finding));
    json_object_set_new(finding, "python", parse("{'function': 'elsewhere'}"));
    ck_assert(!hunt_matches(&(struct hunt){hunted, NULL, LIKE_BY_FUNCTION}, finding));
    json_decref(finding);
    json_decref(hunted);
}

START_TEST(versions_match_as_people_type_them)
{
    ck_assert(version_matches("2.1.0", "v2.1") && version_matches("2.1", "2.1.0"));
    ck_assert(version_matches("2.1.0+cpu", "2.1") && version_matches("2.0.0rc1", "2.0RC1"));
    ck_assert(!version_matches("2.10", "2.1") && !version_matches("20", "2") && !version_matches("2", ""));
    ck_assert(!version_matches("2.1+cpu", "2.1+cu118") && !version_matches("2.1.post1", "2.1"));
    ck_assert(version_is_prerelease("2.0rc1") && version_is_prerelease("2.0.dev3"));
    ck_assert(!version_is_prerelease("2.0.post1") && !version_is_prerelease("2.0+cuda"));
}

static const struct revisions_kind numbered = {.noun = "release", .free_state = free};

/* "0" is the good end. */
static struct revisions *numbered_revisions(size_t count, bool finds_fix)
{
    struct revisions *revisions = revisions_new(&numbered, NULL);
    for (size_t i = 0; i < count; i++)
        if (revisions_add(revisions,
                          (struct revision){.name = g_strdup_printf("%zu", i), g_strdup_printf("%zu", i)}))
            graph_link(&revisions->graph, i, i - 1);
    revisions->finds_fix = finds_fix;
    return revisions;
}

/* A letter for each revision: Clean, Bad, Untestable, Masked by another failure, or clean with anOther. */
static json_t *batches_for(const char *letters)
{
    json_t *batches = json_array();
    for (size_t i = strlen(letters); i-- > 0;) {
        json_t *batch = parse(letters[i] == 'C'   ? "{'tries': 50, 'clean': 50}"
                              : letters[i] == 'B' ? "{'tries': 50, 'hits': 50}"
                              : letters[i] == 'U' ? "{'untestable': 'no wheel'}"
                              : letters[i] == 'M' ? "{'tries': 50, 'others': [{'id': 'x'}]}"
                                                  : "{'tries': 50, 'clean': 30, 'others': [{'id': 'x'}]}");
        json_object_set_new(batch, "revision", json_textf("%zu", i));
        json_array_append_new(batches, batch);
    }
    return batches;
}

START_TEST(conclusion_follows_from_what_each_revision_did)
{
    static const struct {
        const char *letters;
        bool finds_fix;
        int status;
        const char *fields, *words;
    } cases[] = {
        {"CCBB", false, 0, "{'outcome': 'found', 'first_bad': '2', 'turned_from': null}",
         "first bad release is 2"},
        {"CUUBB", false, 125, "{'first_bad': null, 'candidates': ['1', '2', '3']}", "one of these 3"},
        {"CUUUUUUUUUUUUUUUB", false, 125, "{'outcome': 'range'}", "and 4 more"},
        {"UBB", false, 0, "{'first_bad': '1'}", "taken on trust"},
        {"BBB", false, 2, "{'outcome': 'good-end-fails', 'first_bad': null}", "an earlier --good"},
        {"COB", false, 0, "{'first_bad': '2', 'turned_from': {'id': 'x'}}", "turned into another"},
        {"CCBB", true, 0, "{'first_bad': '1', 'fixed_in': '1', 'last_bad': '2'}", "Fixed in 1"},
        {"CCUUB", true, 125, "{'fixed_in': null, 'candidates': ['3', '2', '1']}", "fixing release is one of"},
        {"CCMMB", true, 0, "{'outcome': 'turned', 'first_bad': '3', 'fixed_in': '1'}", "3 is no fix"},
        {"MMB", true, 0, "{'outcome': 'turned', 'first_bad': '1', 'fixed_in': null}", "again with --bad 1"},
        {"COB", true, 0, "{'outcome': 'turned', 'turned_into': {'id': 'x'}, 'fixed_in': null}", "is no fix"},
    };
    struct revisions *revisions = numbered_revisions(strlen(cases[_i].letters), cases[_i].finds_fix);
    json_t *batches = batches_for(cases[_i].letters), *bisect = json_object(), *sentences = json_array();
    struct journal *journal = journal_open(revisions, batches);
    ck_assert_int_eq(conclusion_draw(journal, ENDED_SURE, bisect, sentences), cases[_i].status);
    json_t *fields = parse(cases[_i].fields), *value;
    const char *key;
    json_object_foreach (fields, key, value)
        ck_assert_msg(json_equal(value, json_object_get(bisect, key)), "%s", json_dumps(bisect, 0));
    char *said = json_dumps(sentences, 0);
    ck_assert_msg(strstr(said, cases[_i].words), "%s", said);
    free(said);
    journal_free(journal);
    json_decref(fields);
    json_decref(sentences);
    json_decref(bisect);
    json_decref(batches);
    revisions_free(revisions);
}

START_TEST(another_failure_does_not_inflate_the_rate)
{
    struct revisions *revisions = numbered_revisions(3, false);
    /* A bug in 20% of trials, and a later crash in 90% of them. */
    json_t *batches = parse("[{'revision': '2', 'tries': 1000, 'hits': 200, 'clean': 80}]");
    struct journal *journal = journal_open(revisions, batches);
    ck_assert_int_eq(journal->posterior->hits, 20);
    ck_assert_int_eq(journal->posterior->missed[2], 80);
    journal_free(journal);
    json_decref(batches);
    revisions_free(revisions);
}

START_TEST(costs_are_measured_from_the_batches)
{
    struct revisions *revisions = numbered_revisions(3, false);
    json_t *batches =
        parse("[{'revision': '2', 'tries': 1, 'hits': 1, 'seconds': 2.1, 'build_seconds': 30},"
              "{'revision': '1', 'tries': 100, 'clean': 100, 'seconds': 12, 'build_seconds': 10}]");
    struct journal *journal = journal_open(revisions, batches);
    struct costs costs = journal_costs(journal);
    ck_assert_double_eq_tol(costs.build, 20, 1e-9);
    ck_assert_double_eq_tol(costs.start, 2, 0.2);
    ck_assert_double_eq_tol(costs.trial, 0.1, 0.01);
    ck_assert_int_eq(journal->builds, 2);
    journal_free(journal);
    json_decref(batches);
    revisions_free(revisions);
}

START_TEST(damaged_batches_still_give_a_probability_and_a_choice)
{
    static const int64_t counts[] = {INT64_MIN, -1, 0, 0, 0, 1, 5, 40, INT64_MAX};
    uint64_t seed = _i;
    struct revisions *revisions = numbered_revisions(8, _i % 2);
    json_t *batches = json_array(), *bisect = json_object(), *sentences = json_array();
    for (int i = 0; i < 6; i++) {
        json_t *batch = json_pack("{s:o}", "revision", json_textf("%d", (int)random_below(&seed, 9)));
        for (const char *const *key = WORDS("trials", "tries", "hits", "clean", "seconds"); *key; key++)
            json_object_set_new(batch, *key, json_integer(counts[random_below(&seed, COUNT_OF(counts))]));
        json_array_append_new(batches, batch);
    }
    struct journal *journal = journal_open(revisions, batches);
    struct costs costs = journal_costs(journal);
    size_t next = choice_next(journal->posterior, &costs).revision;
    ck_assert(next == NO_REVISION || journal->posterior->suspect[next]);
    conclusion_draw(journal, ENDED_EARLY, bisect, sentences);
    ck_assert(json_is_real(json_object_get(bisect, "confidence")) &&
              json_get_number(bisect, "confidence") <= 1);
    journal_free(journal);
    json_decref(sentences);
    json_decref(bisect);
    json_decref(batches);
    revisions_free(revisions);
}

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, renamed_finding_is_the_same_bug_only_with_a_reason, 0, 7);
    tcase_add_loop_test(tests, trial_that_ends_in_another_failure_is_neither_hit_nor_clean, 0, 10);
    tcase_add_test(tests, quarry_is_what_was_asked_for_or_else_what_is_new);
    tcase_add_test(tests, one_failed_allocation_is_hunted_with_a_sweep);
    tcase_add_test(tests, batch_holds_every_schedule_that_a_scenario_mixes);
    tcase_add_test(tests, hang_is_the_same_wherever_its_loop_is_sampled);
    tcase_add_test(tests, versions_match_as_people_type_them);
    tcase_add_loop_test(tests, conclusion_follows_from_what_each_revision_did, 0, 11);
    tcase_add_test(tests, another_failure_does_not_inflate_the_rate);
    tcase_add_test(tests, costs_are_measured_from_the_batches);
    tcase_add_loop_test(tests, damaged_batches_still_give_a_probability_and_a_choice, 0, 60);
}
