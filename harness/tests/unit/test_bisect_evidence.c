/* Verifies what counts as evidence in a bisection, and what is concluded from it. */
#include "bisect/conclusion.h"
#include "bisect/package.h"
#include "bisect/sought.h"
#include "tests/unit/unit.h"
#include "util/object_json.h"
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

static void *parse_object(const struct shape *shape, const char *format, ...) PRINTF_LIKE(2);

static void *parse_object(const struct shape *shape, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    json_auto_t *json = parse(text);
    return object_from_json(shape, json);
}

#define PARSE(type, ...) ((struct type *)parse_object(&type##_shape, __VA_ARGS__))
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
    AUTO_OBJECT struct finding *sought = PARSE(finding, CRASH("a", "core.cpython-310.so", "drop(int)", 3));
    AUTO_OBJECT struct finding *finding = PARSE(finding, "%s", cases[_i].finding);
    AUTO_OBJECT struct result *first = PARSE(result, "{'findings': [{'id': 'a'}, {'id': 'neighbour'}]}");
    struct findings beside = first->findings;
    ck_assert_int_eq(sought_matches(&(struct sought){sought, beside, SAME_ID}, finding), cases[_i].by_id);
    ck_assert_int_eq(sought_matches(&(struct sought){sought, beside, SAME_FUNCTION}, finding),
                     cases[_i].by_function);
    ck_assert_int_eq(sought_matches(&(struct sought){sought, beside, SAME_PLACE}, finding),
                     cases[_i].by_place);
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
    AUTO_OBJECT struct finding *sought = PARSE(finding, "{'id': 'a', 'kind': 'exception'}");
    AUTO_OBJECT struct result *result = PARSE(result, "{'trials': 10, 'clean_trials': %d, 'findings': %s}",
                                              cases[_i].clean_trials, cases[_i].findings);
    AUTO_OBJECT struct batch *batch = PARSE(batch, "{}");
    sought_tally(&(struct sought){.finding = sought}, result, cases[_i].as_one, batch);
    ck_assert_int_eq(batch->tries, cases[_i].tries);
    ck_assert_int_eq(batch->hits, cases[_i].hits);
    ck_assert_int_eq(batch->clean, cases[_i].clean);
}

START_TEST(broken_campaign_proves_the_bug_but_not_its_absence)
{
    AUTO_OBJECT struct result *result =
        PARSE(result, "{'trials': 10, 'clean_trials': 9, 'findings': [{'id': 'a', 'hits': 1}]}");
    AUTO_OBJECT struct batch *batch = PARSE(batch, "{'untestable': 'broken'}");
    sought_tally(&(struct sought){0}, result, false, batch);
    ck_assert(batch->untestable && !batch->hits && !batch->clean);
    sought_tally(&(struct sought){.finding = result->findings.items[0]}, result, false, batch);
    ck_assert(!batch->untestable && batch->hits == 1 && batch->clean == 9);
}

static const char *chosen_id(struct criteria criteria, const struct result *result, const struct result *good)
{
    struct findings candidates = sought_candidates(&criteria, &result->findings);
    const struct finding *chosen = sought_first_new(&candidates, good, SAME_ID);
    free(candidates.items);
    return chosen ? chosen->id : "";
}

START_TEST(sought_finding_is_what_was_asked_for_or_else_what_is_new)
{
    AUTO_OBJECT struct result *result =
        PARSE(result, "{'findings': [{'id': 'a', 'kind': 'crash'}, {'id': 'b', 'kind': 'hang'},"
                      "{'id': 'c', 'kind': 'leak', 'minor': true}], 'expect': [{'kind': ['leak']}]}");
    AUTO_OBJECT struct result *old = PARSE(result, "{'findings': [{'id': 'a'}]}");
    AUTO_OBJECT struct finding *stored = PARSE(finding, "{'id': 'old', 'aliases': ['b']}");
    struct expectations expect = result->expect;
    ck_assert_str_eq(chosen_id((struct criteria){0}, result, NULL), "a");
    ck_assert_str_eq(chosen_id((struct criteria){0}, result, old), "b");
    ck_assert_str_eq(chosen_id((struct criteria){0}, result, result), "");
    ck_assert_str_eq(chosen_id((struct criteria){.expect = expect}, result, NULL), "c");
    ck_assert_str_eq(chosen_id((struct criteria){.finding = stored, .expect = expect}, result, NULL), "b");
    ck_assert_str_eq(chosen_id((struct criteria){.id = "old", .finding = stored}, result, NULL), "b");
    ck_assert_str_eq(chosen_id((struct criteria){.id = "a", .finding = stored}, result, NULL), "a");
    ck_assert_str_eq(chosen_id((struct criteria){.id = "z"}, result, NULL), "");
}

START_TEST(one_failed_allocation_is_sought_with_a_sweep)
{
    struct scenario *scenario = scenario_new("one");
    scenario->oom = (struct fault_settings){.mode = FAULT_NTH, .nth = 1, .site = 77, .min_size = 64};
    scenario->trials = 1;
    sought_adapt_scenario(scenario, &(struct finding){.kind = &finding_kinds[KIND_OOM]});
    ck_assert(sought_needs_whole_campaigns(scenario));
    ck_assert(!scenario->oom.nth && !scenario->oom.site && !scenario->trials);
    ck_assert_uint_eq(scenario->oom.min_size, 64);
    object_free(scenario);
}

START_TEST(batch_holds_every_schedule_that_a_scenario_mixes)
{
    struct scenario *scenario = scenario_new("race");
    ck_assert_int_eq(sought_round_up(scenario, 1), 1);
    scenario->churn_threads = 1;
    ck_assert_int_eq(sought_round_up(scenario, 1), 3);
    ck_assert_int_eq(sought_round_up(scenario, 6), 6);
    scenario->schedule = SCHEDULE_DELAYS;
    ck_assert_int_eq(sought_round_up(scenario, 4), 4);
    object_free(scenario);
}

START_TEST(hang_is_the_same_wherever_its_loop_is_sampled)
{
    AUTO_OBJECT struct finding *sought =
        PARSE(finding, "{'id': 'a', 'kind': 'hang', 'culprit': {'module': 'm.so', 'function': 'f'}}");
    AUTO_OBJECT struct finding *finding =
        PARSE(finding, "{'id': 'b', 'kind': 'hang', 'culprit': {'module': 'm.so', 'function': 'g'}}");
    ck_assert(sought_matches(&(struct sought){sought, .likeness = SAME_FUNCTION}, finding));
    finding->python = NEW(python_frame, .function = "elsewhere");
    ck_assert(!sought_matches(&(struct sought){sought, .likeness = SAME_FUNCTION}, finding));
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

/* "0" is the good end. */
static struct revisions numbered_revisions(size_t count, bool finds_fix)
{
    struct revisions revisions = {.noun = "release", .finds_fix = finds_fix};
    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("%zu", i);
        if (revisions_add(&revisions, name, name, NULL))
            graph_link(&revisions.graph, i, i - 1);
    }
    return revisions;
}

#define OTHER "{'id': 'x', 'kind': 'crash', 'title': 'Another'}"

/* A letter for each revision: Clean, Bad, Untestable, Masked by another failure, or clean with anOther. */
static struct bisection *bisection_for(const char *letters)
{
    struct bisection *bisection = PARSE(bisection, "{}");
    for (size_t i = strlen(letters); i-- > 0;) {
        const char *counts = letters[i] == 'C'   ? "'tries': 50, 'clean': 50"
                             : letters[i] == 'B' ? "'tries': 50, 'hits': 50"
                             : letters[i] == 'U' ? "'untestable': 'no wheel'"
                             : letters[i] == 'M' ? "'tries': 50, 'others': [" OTHER "]"
                                                 : "'tries': 50, 'clean': 30, 'others': [" OTHER "]";
        list_add(&bisection->batches, PARSE(batch, "{'revision': '%zu', %s}", i, counts));
    }
    return bisection;
}

START_TEST(conclusion_follows_from_what_each_revision_did)
{
    _Static_assert(MAX_BISECT_LINES + 4 == 16, "a case below has 16 candidates, of which 4 are not listed");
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
        {"COB", false, 0, "{'first_bad': '2', 'turned_from': " OTHER "}", "turned into another"},
        {"CCBB", true, 0, "{'first_bad': '1', 'fixed_in': '1', 'last_bad': '2'}", "Fixed in 1"},
        {"CCUUB", true, 125, "{'fixed_in': null, 'candidates': ['3', '2', '1']}", "fixing release is one of"},
        {"CCMMB", true, 0, "{'outcome': 'turned', 'first_bad': '3', 'fixed_in': '1'}", "3 is no fix"},
        {"MMB", true, 0, "{'outcome': 'turned', 'first_bad': '1', 'fixed_in': null}", "again with --bad 1"},
        {"COB", true, 0, "{'outcome': 'turned', 'turned_into': " OTHER ", 'fixed_in': null}", "is no fix"},
    };
    AUTO(revisions) revisions = numbered_revisions(strlen(cases[_i].letters), cases[_i].finds_fix);
    AUTO_OBJECT struct bisection *bisection = bisection_for(cases[_i].letters);
    AUTO(journal) journal = journal_open(&revisions, bisection);
    AUTO(strings) sentences = {0};
    ck_assert_int_eq(conclusion_draw(&journal, BISECT_FOUND, &sentences), cases[_i].status);
    json_auto_t *fields = parse(cases[_i].fields), *stored = object_to_json(bisection);
    json_t *value;
    const char *key;
    json_object_foreach (fields, key, value)
        ck_assert_msg(json_equal(value, json_object_get(stored, key)), "%s", json_dumps(stored, 0));
    g_autofree char *said = g_strjoinv("\n", sentences.items);
    ck_assert_msg(strstr(said, cases[_i].words), "%s", said);
}

START_TEST(another_failure_does_not_inflate_the_rate)
{
    AUTO(revisions) revisions = numbered_revisions(3, false);
    /* A bug in 20% of trials, and a later crash in 90% of them. */
    AUTO_OBJECT struct bisection *bisection =
        PARSE(bisection, "{'batches': [{'revision': '2', 'tries': 1000, 'hits': 200, 'clean': 80}]}");
    AUTO(journal) journal = journal_open(&revisions, bisection);
    ck_assert_int_eq(journal.posterior->hits, 20);
    ck_assert_int_eq(journal.posterior->missed[2], 80);
}

START_TEST(costs_are_measured_from_the_batches)
{
    AUTO(revisions) revisions = numbered_revisions(3, false);
    AUTO_OBJECT struct bisection *bisection =
        PARSE(bisection,
              "{'batches': [{'revision': '2', 'tries': 1, 'hits': 1, 'seconds': 2.1, 'build_seconds': 30},"
              "{'revision': '1', 'tries': 100, 'clean': 100, 'seconds': 12, 'build_seconds': 10}]}");
    AUTO(journal) journal = journal_open(&revisions, bisection);
    struct costs costs = journal_costs(&journal);
    ck_assert_double_eq_tol(costs.build, 20, 1e-9);
    ck_assert_double_eq_tol(costs.start, 2, 0.2);
    ck_assert_double_eq_tol(costs.trial, 0.1, 0.01);
    ck_assert_int_eq(bisection->builds, 2);
}

START_TEST(damaged_batches_still_give_a_probability_and_a_choice)
{
    static const int64_t counts[] = {INT64_MIN, -1, 0, 0, 0, 1, 5, 40, INT64_MAX};
    uint64_t seed = _i;
    AUTO(revisions) revisions = numbered_revisions(8, _i % 2);
    AUTO_OBJECT struct bisection *bisection = PARSE(bisection, "{}");
    for (int i = 0; i < 6; i++) {
        json_auto_t *batch = json_pack("{s:o}", "revision", json_textf("%d", (int)random_below(&seed, 9)));
        for (const char *const *key = WORDS("trials", "tries", "hits", "clean", "seconds"); *key; key++)
            json_object_set_new(batch, *key, json_integer(counts[random_below(&seed, COUNT_OF(counts))]));
        list_add(&bisection->batches, object_from_json(&batch_shape, batch));
    }
    AUTO(journal) journal = journal_open(&revisions, bisection);
    struct costs costs = journal_costs(&journal);
    size_t next = choice_next(journal.posterior, &costs).revision;
    ck_assert(next == NO_REVISION || journal.posterior->suspect[next]);
    AUTO(strings) sentences = {0};
    conclusion_draw(&journal, BISECT_UNDECIDED, &sentences);
    ck_assert(bisection->confidence >= 0 && bisection->confidence <= 1);
}

START_TEST(batch_is_stored_with_only_the_fields_that_it_has)
{
    static const char *const batches[] = {
        "{'revision': '1', 'seed': 0, 'build_seconds': 0.0, 'untestable': 'no wheel'}",
        "{'revision': '1', 'seed': 7, 'seconds': 4.5, 'trials': 9, 'others': [" OTHER "]}",
        "{'revision': '1', 'seed': 7, 'seconds': 0.5, 'trials': 0, 'tries': 0, 'hits': 0, 'clean': 0}",
    };
    AUTO_OBJECT struct batch *batch = PARSE(batch, "%s", batches[_i]);
    json_auto_t *given = parse(batches[_i]), *stored = object_to_json(batch);
    ck_assert(json_equal(given, stored));
}

START_TEST(changed_request_is_named_by_its_option)
{
    AUTO_OBJECT struct bisect_request *before = NEW(bisect_request, .good = "1", .target_hash = "a");
    AUTO_OBJECT struct bisect_request *now = object_copy(before);
    ck_assert_ptr_null(bisect_request_difference(before, now));
    text_set(&now->target_hash, "b");
    ck_assert_str_eq(bisect_request_difference(before, now), "scenario or workload");
    now->exact = true;
    ck_assert_str_eq(bisect_request_difference(before, now), "--exact");
    text_set(&now->python, "python3");
    ck_assert_str_eq(bisect_request_difference(before, now), "--python");
}

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, renamed_finding_is_the_same_bug_only_with_a_reason, 0, 7);
    tcase_add_loop_test(tests, trial_that_ends_in_another_failure_is_neither_hit_nor_clean, 0, 10);
    tcase_add_test(tests, sought_finding_is_what_was_asked_for_or_else_what_is_new);
    tcase_add_test(tests, one_failed_allocation_is_sought_with_a_sweep);
    tcase_add_test(tests, batch_holds_every_schedule_that_a_scenario_mixes);
    tcase_add_test(tests, hang_is_the_same_wherever_its_loop_is_sampled);
    tcase_add_test(tests, versions_match_as_people_type_them);
    tcase_add_loop_test(tests, conclusion_follows_from_what_each_revision_did, 0, 11);
    tcase_add_test(tests, another_failure_does_not_inflate_the_rate);
    tcase_add_test(tests, costs_are_measured_from_the_batches);
    tcase_add_loop_test(tests, damaged_batches_still_give_a_probability_and_a_choice, 0, 60);
    tcase_add_test(tests, broken_campaign_proves_the_bug_but_not_its_absence);
    tcase_add_loop_test(tests, batch_is_stored_with_only_the_fields_that_it_has, 0, 3);
    tcase_add_test(tests, changed_request_is_named_by_its_option);
}
