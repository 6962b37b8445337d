#include <math.h>

#include "results/rate.h"
#include "results/verdict.h"
#include "tests/unit/results_helpers.h"
#include "util/seeds.h"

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
    json_t *finding = sample("{'kind': 'gil-violation', 'title': 'it frees', 'culprit': {'module': "
                             "'libtensor.so', 'function': '%s'}}",
                             expectations[_i].function);
    ck_assert_int_eq(json_finding_meets(finding, sample("%s", expectations[_i].expectation)),
                     expectations[_i].met);
}

START_TEST(finding_without_a_culprit_meets_no_named_one)
{
    json_t *finding = sample("{'kind': 'hang', 'culprit': null}");
    ck_assert(json_finding_meets(finding, sample("{'kind': ['hang']}")));
    ck_assert(!json_finding_meets(finding, sample("{'culprit': 'f'}")));
}

START_TEST(findings_are_the_same_by_id_or_alias)
{
    ck_assert(json_finding_is_same(sample("{'id': 'a'}"), sample("{'id': 'b', 'aliases': ['a']}")));
    ck_assert(json_finding_is_same(sample("{'id': 'a', 'aliases': ['c']}"),
                                   sample("{'id': 'b', 'aliases': ['c']}")));
    ck_assert(
        !json_finding_is_same(sample("{'id': 'a', 'aliases': [1]}"), sample("{'id': 'b', 'aliases': [1]}")));
    ck_assert(!json_finding_is_same(sample("{}"), sample("{}")));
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
    {"{'expect': [{'kind': ['crash']}], 'complete': false}", "pass", false, 0},
    {"{'expect': [{'kind': ['crash']}], 'verdict': 'skipped'}", "skipped", false, 0},
    {"{'expect': [{'kind': ['crash']}], 'verdict': 'broken'}", "broken", false, 0},
    {"{'findings': [{'kind': 'crash'}], 'verdict': 'broken'}", "fail", false, 0},
    {"{'findings': [{'kind': 'crash', 'known': 'old'}], 'missing': [{}], 'verdict': 'fail'}", "pass", false,
     0},
};

START_TEST(scenario_is_judged_by_its_findings_and_expectations)
{
    json_t *scenario = sample("%s", judgements[_i].scenario);
    verdict_judge_scenario(scenario, NULL, judgements[_i].partial);
    ck_assert_str_eq(json_get_text(scenario, "verdict"), judgements[_i].verdict);
    ck_assert_uint_eq(json_array_size(member(scenario, "missing")), judgements[_i].missing);
}

START_TEST(expected_leak_is_not_minor)
{
    json_t *leak = sample("{'kind': 'leak', 'minor': true}");
    ck_assert(!verdict_mark_finding(leak, sample("[{'kind': ['leak']}]"), NULL));
    assert_member(leak, "minor", "false");
}

START_TEST(findings_rank_by_harm_from_any_order)
{
    json_t *ranked = sample("[{'kind': 'crash'},"
                            " {'kind': 'oom', 'fault': {'outcome': 'wrong-answer', 'size': 8}},"
                            " {'kind': 'oom', 'fault': {'outcome': 'lasting-damage', 'size': 16}},"
                            " {'kind': 'oom', 'fault': {'outcome': 'hang', 'size': 65536}},"
                            " {'kind': 'oom', 'fault': {'outcome': 'crash', 'size': 4096}, 'id': 'a'},"
                            " {'kind': 'oom', 'fault': {'outcome': 'crash', 'size': 4096}, 'id': 'b'},"
                            " {'kind': 'crash', 'known': 'old'}, {'kind': 'crash', 'expected': true},"
                            " {'kind': 'crash', 'minor': true}]");
    uint64_t state = (uint64_t)_i;
    json_t *shuffled = held(json_array());
    for (size_t i = 0; i < json_array_size(ranked); i++)
        json_array_insert(shuffled, random_below(&state, i + 1), json_array_get(ranked, i));
    json_findings_rank(shuffled);
    ck_assert(json_equal(shuffled, ranked));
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
    ck_assert_int_eq(verdict_exit_status(sample("%s", statuses[_i].summary)), statuses[_i].status);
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
    json_t *finding = sample("{'id': '00000000', 'aliases': ['3fa9c2d1']}");
    ck_assert(!verdict_mark_finding(finding, NULL, known));
    ck_assert_str_eq(json_get_text(finding, "known"), good_files[_i].reason);
    known_free(known);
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
    json_t *run = sample("{'scenarios': [{'findings': [{'id': 'aaaaaaaa'}]}]}");
    json_t *shard = sample("{'shard': {'index': 1, 'count': 2}}"), *stopped = sample("{'complete': false}");
    verdict_note_stale_known(run, known);
    verdict_note_stale_known(run, known);
    verdict_note_stale_known(shard, known);
    verdict_note_stale_known(stopped, known);
    assert_member(run, "notes",
                  "['known.txt:2: known finding bbbbbbbb matched nothing in this run (fixed since).']");
    ck_assert(!member(shard, "notes") && !member(stopped, "notes"));
    ck_assert(verdict_mark_finding(sample("{'id': 'cccccccc', 'known': 'taken off the list'}"), NULL, known));
    known_free(known);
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
    tcase_add_loop_test(tests, findings_rank_by_harm_from_any_order, 0, 10);
    tcase_add_loop_test(tests, exit_status_follows_the_worst_verdict, 0, COUNT_OF(statuses));
    tcase_add_loop_test(tests, known_file_reads_as_people_save_it, 0, COUNT_OF(good_files));
    tcase_add_loop_test(tests, bad_known_file_gets_its_line_and_cause, 0, COUNT_OF(bad_files));
    tcase_add_test(tests, only_a_whole_run_points_out_stale_entries);
    tcase_add_test(tests, interval_ends_lie_1_96_standard_errors_from_the_hits);
    tcase_add_loop_test(tests, living_bug_is_rarely_called_gone, 0, 3);
}
