#include <math.h>

#include "finding/likeness.h"
#include "finding/rank.h"
#include "results/rate.h"
#include "results/verdict.h"
#include "tests/unit/results_helpers.h"
#include "util/seeds.h"

static const struct expectations none;

static const struct {
    const char *function, *expectation;
    bool met;
} expectations[] = {
    {"drop", "{}", true},
    {"drop", "{'kind': ['crash', 'gil-violation']}", true},
    {"drop", "{'kind': ['crash', 'hang']}", false},
    {"drop", "{'kind': 'gil-violation'}", true},
    {"drop", "{'culprit': 'drop'}", true},
    {"drop_all", "{'culprit': 'drop'}", false},
    {"ns::backdrop", "{'culprit': 'drop'}", false},
    {"drop::inner()", "{'culprit': 'drop'}", false},
    {"other(ns::drop)", "{'culprit': 'drop'}", false},
    {"ns::Box::drop", "{'culprit': 'Box::drop'}", true},
    {"void ns::drop<std::pair<int, int> >(char const*) const [clone .cold]", "{'culprit': 'drop'}", true},
    {"(anonymous namespace)::drop(int)", "{'culprit': 'drop'}", true},
    {"drop.isra.0", "{'culprit': 'drop'}", true},
    {"ns::Box::operator()(int)", "{'culprit': 'operator()'}", true},
    {"ns::operator<<(int, int)", "{'culprit': 'operator<<'}", true},
    {"operator new(unsigned long)", "{'culprit': 'operator new'}", true},
    {"drop", "{'culprit': 'tensor'}", true},
    {"drop", "{'module': 'libtensor'}", true},
    {"drop", "{'module': 'drop'}", false},
    {"drop", "{'title': 'frees', 'culprit': 'drop'}", true},
    {"drop", "{'title': 'makes', 'culprit': 'drop'}", false},
};

START_TEST(expectation_matches_kind_culprit_module_and_title)
{
    struct finding *finding = SAMPLE(finding,
                                     "{'kind': 'gil-violation', 'title': 'it frees', 'culprit': {'module': "
                                     "'libtensor.so', 'function': '%s'}}",
                                     expectations[_i].function);
    ck_assert_int_eq(expectation_is_met(SAMPLE(expectation, "%s", expectations[_i].expectation), finding),
                     expectations[_i].met);
}

START_TEST(finding_without_a_culprit_meets_no_named_one)
{
    struct finding *finding = SAMPLE(finding, "{'kind': 'hang', 'culprit': null}");
    ck_assert(expectation_is_met(SAMPLE(expectation, "{'kind': ['hang']}"), finding));
    ck_assert(!expectation_is_met(SAMPLE(expectation, "{'culprit': 'f'}"), finding));
}

START_TEST(findings_are_the_same_by_id_or_alias)
{
    ck_assert(finding_is_same(SAMPLE(finding, "{'id': 'a'}"),
                              SAMPLE(finding, "{'id': 'b', 'aliases': ['a']}"), SAME_ID));
    ck_assert(finding_is_same(SAMPLE(finding, "{'id': 'a', 'aliases': ['c']}"),
                              SAMPLE(finding, "{'id': 'b', 'aliases': ['c']}"), SAME_ID));
    ck_assert(!finding_is_same(SAMPLE(finding, "{'id': 'a', 'aliases': [1]}"),
                               SAMPLE(finding, "{'id': 'b', 'aliases': [1]}"), SAME_ID));
    ck_assert(!finding_is_same(SAMPLE(finding, "{}"), SAMPLE(finding, "{}"), SAME_ID));
}

static const struct {
    const char *scenario, *verdict;
    bool partial;
    size_t missing;
} judgements[] = {
    {"{}", "pass", false, 0},
    {"{'findings': [{'kind': 'crash'}]}", "fail", false, 0},
    {"{'findings': [{'kind': 'oom', 'minor': true}]}", "pass", false, 0},
    {"{'findings': [{'kind': 'oom', 'minor': true}], 'expect': [{'kind': ['oom']}]}", "pass", false, 0},
    {"{'findings': [{'kind': 'crash'}], 'expect': [{'kind': ['crash']}, {'kind': ['hang']}]}", "fail", false,
     1},
    {"{'expect': [{'kind': ['crash']}]}", "pass", true, 0},
    {"{'expect': [{'kind': ['crash']}], 'complete': false}", "broken", false, 0},
    {"{'expect': [{'kind': ['crash']}], 'verdict': 'skipped'}", "skipped", false, 0},
    {"{'expect': [{'kind': ['crash']}], 'verdict': 'broken'}", "broken", false, 0},
    {"{'findings': [{'kind': 'crash'}], 'verdict': 'broken'}", "fail", false, 0},
    {"{'findings': [{'kind': 'crash', 'known': 'old'}], 'missing': [{}], 'verdict': 'fail'}", "pass", false,
     0},
};

START_TEST(scenario_is_judged_by_its_findings_and_expectations)
{
    struct result *result = SAMPLE(result, "%s", judgements[_i].scenario);
    /* A campaign starts from a pass. */
    if (!strstr(judgements[_i].scenario, "'verdict'"))
        result->verdict = VERDICT_PASS;
    verdict_judge(result, NULL, judgements[_i].partial);
    ck_assert_str_eq(json_get_text(stored(result), "verdict"), judgements[_i].verdict);
    ck_assert_uint_eq(result->missing.count, judgements[_i].missing);
}

START_TEST(expected_leak_is_not_minor)
{
    struct finding *leak = SAMPLE(finding, "{'kind': 'leak', 'minor': true}");
    ck_assert(!verdict_mark_finding(leak, &SAMPLE(result, "{'expect': [{'kind': ['leak']}]}")->expect, NULL));
    ck_assert(!leak->minor);
}

START_TEST(findings_rank_by_likelihood_and_then_harm_from_any_order)
{
    json_t *ranked = sample(
        "[{'kind': 'crash'}, {'kind': 'deadlock', 'provocation': 'locks'}, {'kind': 'exception'},"
        " {'kind': 'crash', 'provocation': 'gc'},"
        " {'kind': 'oom', 'fault': {'outcome': 'crash', 'size': 1048576, 'injected': true}},"
        " {'kind': 'oom', 'fault': {'outcome': 'crash', 'size': 24, 'injected': false}},"
        " {'kind': 'oom', 'fault': {'outcome': 'wrong-answer', 'size': 4096, 'injected': true}},"
        " {'kind': 'oom', 'fault': {'outcome': 'hang', 'size': 65536, 'injected': true}},"
        " {'kind': 'oom', 'fault': {'outcome': 'crash', 'size': 4096, 'injected': true}, 'id': 'a'},"
        " {'kind': 'oom', 'fault': {'outcome': 'crash', 'size': 4096, 'injected': true}, 'id': 'b'},"
        " {'kind': 'oom', 'fault': {'outcome': 'wrong-answer', 'size': 8, 'injected': true}},"
        " {'kind': 'oom', 'fault': {'outcome': 'lasting-damage', 'size': 16, 'injected': true}},"
        " {'kind': 'crash', 'known': 'old'}, {'kind': 'crash', 'expected': true},"
        " {'kind': 'crash', 'minor': true}, {'kind': 'leak', 'minor': true},"
        " {'kind': 'oom', 'minor': true, 'fault': {'outcome': 'crash', 'size': 8, 'injected': true}}]");
    uint64_t state = (uint64_t)_i;
    json_t *shuffled = held(json_array());
    for (size_t i = 0; i < json_array_size(ranked); i++)
        json_array_insert(shuffled, random_below(&state, i + 1), json_array_get(ranked, i));
    struct result *result = SAMPLE(result, "{'findings': %s}", held_text(json_dumps(shuffled, 0)));
    findings_rank(&result->findings);
    ck_assert(json_equal(stored(result),
                         stored(SAMPLE(result, "{'findings': %s}", held_text(json_dumps(ranked, 0))))));
}

static const struct {
    const char *summary;
    int status;
} statuses[] = {
    {"{'scenarios': [{'verdict': 'pass'}, {'verdict': 'skipped'}]}", 0},
    {"{'scenarios': [{'verdict': 'broken'}, {'verdict': 'fail'}], 'complete': false}", 1},
    {"{'scenarios': [{'verdict': 'fail'}, {'verdict': 'broken', 'bad_input': true}]}", 2},
    {"{'scenarios': [{'verdict': 'pass'}, {'verdict': 'broken'}]}", 125},
    {"{'scenarios': [{'verdict': 'pass'}], 'complete': false}", 125},
    {"{'scenarios': [{'verdict': 'pass', 'complete': false}]}", 125},
    {"{'scenarios': [{'verdict': 'skipped'}]}", 125},
    {"{'scenarios': [{}]}", 125},
    {"{}", 125},
};

START_TEST(exit_status_follows_the_worst_verdict)
{
    ck_assert_int_eq(verdict_exit_status(SAMPLE(summary, "%s", statuses[_i].summary)), statuses[_i].status);
}

#define BYTES(literal) literal, sizeof(literal) - 1
static const struct {
    const char *text;
    size_t size;
    const char *reason;
} good_files[] =
    {
        {BYTES("3fa9c2d1 upstream #12"), "upstream #12"},
        {BYTES("\xef\xbb\xbf# list\r\nformat 1\r\n\r\n  3FA9C2D1:\twhy \r\n"), "why"},
        {BYTES("# old Mac\r3fa9c2d1  # why\r"), "why"},
        {BYTES("\xff\xfe\x33\0f\0a\0\x39\0c\0\x32\0d\0\x31\0 \0y\0"), "y"},
        {BYTES("3fa9c2d1\n"), "no reason given"},
},
  bad_files[] = {
      {BYTES("# list\n3fa9c2 short"), "known.txt:2: \"3fa9c2\" is not a finding's id"},
      {BYTES("3fa9c2d1x why"), "known.txt:1: \"3fa9c2d1x\" is not"},
      {BYTES("\r\nformat: 2"), "known.txt:2: format 2 is newer"},
      {BYTES("format one"), "known.txt:1: \"format\" needs a whole number"},
      {BYTES("3fa9c2d1 a\0b"), "known.txt:1: not a text file"},
};

START_TEST(known_file_reads_as_people_save_it)
{
    struct error err;
    struct known *known = known_parse("known.txt", good_files[_i].text, good_files[_i].size, &err);
    ck_assert_msg(known, "%s", err.message);
    struct finding *finding = SAMPLE(finding, "{'id': '00000000', 'aliases': ['3fa9c2d1']}");
    ck_assert(!verdict_mark_finding(finding, &none, known));
    ck_assert_str_eq(finding->known, good_files[_i].reason);
    object_free(known);
}

START_TEST(bad_known_file_gets_its_line_and_cause)
{
    struct error err;
    ck_assert_ptr_null(known_parse("known.txt", bad_files[_i].text, bad_files[_i].size, &err));
    assert_contains(err.message, bad_files[_i].reason);
}

START_TEST(only_a_whole_run_points_out_stale_entries)
{
    struct error err;
    unit_write("known.txt", "aaaaaaaa seen\nbbbbbbbb fixed since\n");
    struct known *known = known_load("known.txt", &err);
    struct summary *run = SAMPLE(summary, "{'scenarios': [{'findings': [{'id': 'aaaaaaaa'}]}]}");
    struct summary *shard = SAMPLE(summary, "{'shard': {'index': 1, 'count': 2}}"),
                   *stopped = SAMPLE(summary, "{'complete': false}");
    verdict_note_stale_known(run, known);
    verdict_note_stale_known(run, known);
    verdict_note_stale_known(shard, known);
    verdict_note_stale_known(stopped, known);
    assert_member(stored(run), "notes",
                  "['known.txt:2: known finding bbbbbbbb matched nothing in this run (fixed since).']");
    ck_assert(!member(stored(shard), "notes") && !member(stored(stopped), "notes"));
    ck_assert(verdict_mark_finding(SAMPLE(finding, "{'id': 'cccccccc', 'known': 'taken off the list'}"),
                                   &none, known));
    object_free(known);
}

START_TEST(interval_ends_lie_1_96_standard_errors_from_the_hits)
{
    struct interval rate = rate_interval(81, 263);
    ck_assert_double_eq_tol((81 - 263 * rate.low) / sqrt(263 * rate.low * (1 - rate.low)), 1.96, 1e-3);
    ck_assert_double_eq_tol((81 - 263 * rate.high) / sqrt(263 * rate.high * (1 - rate.high)), -1.96, 1e-3);
    ck_assert_double_eq_tol(pow(1 - rate_ruled_out(412), 412), 0.05, 1e-9);
    ck_assert(rate_interval(0, 0).low == 0 && rate_interval(0, 0).high == 1 && rate_interval(9, 3).high == 1);
}

START_TEST(living_bug_is_rarely_called_gone)
{
    static const double rates[] = {0.01, 0.1, 0.5};
    uint64_t state = 7;
    int wrong = 0;
    for (int history = 0; history < 1000; history++) {
        int64_t trials = 1, clean = 0;
        while (random_share(&state) >= rates[_i])
            trials++;
        while (random_share(&state) >= rates[_i])
            clean++;
        wrong += rate_is_gone(1, trials, clean);
    }
    /* At worst, with a single hit to go by, about one in eighteen. */
    ck_assert_int_lt(wrong, 75);
    ck_assert(rate_is_gone(20, 20, 2) && !rate_is_gone(20, 20, 1) && !rate_is_gone(1, 400, 4000));
}

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, expectation_matches_kind_culprit_module_and_title, 0, COUNT_OF(expectations));
    tcase_add_test(tests, finding_without_a_culprit_meets_no_named_one);
    tcase_add_test(tests, findings_are_the_same_by_id_or_alias);
    tcase_add_loop_test(tests, scenario_is_judged_by_its_findings_and_expectations, 0, COUNT_OF(judgements));
    tcase_add_test(tests, expected_leak_is_not_minor);
    tcase_add_loop_test(tests, findings_rank_by_likelihood_and_then_harm_from_any_order, 0, 10);
    tcase_add_loop_test(tests, exit_status_follows_the_worst_verdict, 0, COUNT_OF(statuses));
    tcase_add_loop_test(tests, known_file_reads_as_people_save_it, 0, COUNT_OF(good_files));
    tcase_add_loop_test(tests, bad_known_file_gets_its_line_and_cause, 0, COUNT_OF(bad_files));
    tcase_add_test(tests, only_a_whole_run_points_out_stale_entries);
    tcase_add_test(tests, interval_ends_lie_1_96_standard_errors_from_the_hits);
    tcase_add_loop_test(tests, living_bug_is_rarely_called_gone, 0, 3);
}
