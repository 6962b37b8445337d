/* test_race_identity.c: a race is one finding whatever harm it does, and another race is another. */
#include "finding/identity.h"
#include "finding/likeness.h"
#include "results/history_record.h"
#include "results/merge.h"
#include "tests/unit/results_helpers.h"
#include "tests/unit/script.h"
#include "triage/tally.h"

static struct error err;

struct sight {
    enum kind kind;
    const char *writer, *variable, *beside; /* with no writer, it has no race */
};

static void show(struct observation *seen, struct sight sight)
{
    struct finding *finding = script_show(seen, sight.kind, "victim")->finding;
    if (sight.writer)
        object_set(
            &finding->race,
            SAMPLE(race,
                   "{'variable': '%s', 'memory': 'static', 'module': 'libx.so', 'group': ['%s'],"
                   " 'then': '%s', 'accesses': [{'function': '%s', 'module': 'libx.so', 'write': true}]}",
                   sight.variable, sight.beside ? sight.beside : sight.variable, finding->title,
                   sight.writer));
}

static void shows_nothing(const struct trial *asked G_GNUC_UNUSED, struct observation *seen G_GNUC_UNUSED)
{
}

static void on_news(void *context G_GNUC_UNUSED, struct finding *finding G_GNUC_UNUSED,
                    const struct inquiry *inquiry G_GNUC_UNUSED)
{
}

/* The findings of a campaign with a trial of two threads for each sight. */
static struct findings campaign(const struct sight *sights, size_t count)
{
    struct result *result = SAMPLE(result, "{}");
    AUTO_OBJECT struct scenario *scenario = scenario_new("work");
    scenario->inference_threads = 2;
    struct script script;
    script_start(&script, shows_nothing);
    AUTO(tally) tally = {&result->findings, "work", .count_only = true, .on_news = on_news};
    for (size_t i = 0; i < count; i++) {
        struct trial trial = trial_of_scenario(scenario, &workload_traits, 7, (int64_t)i);
        AUTO(observation) seen = {0};
        show(&seen, sights[i]);
        tally_enter(&tally, &script.rerunner, &trial, &seen);
    }
    knowledge_free(&script.knowledge);
    return result->findings;
}
#define CAMPAIGN(...) campaign((struct sight[]){__VA_ARGS__}, COUNT_OF(((struct sight[]){__VA_ARGS__})))
#define ONE(...) CAMPAIGN(__VA_ARGS__).items[0]

static const struct sight unnamed = {.kind = KIND_CRASH}, crash = {KIND_CRASH, "fill", "table", NULL},
                          raises = {KIND_EXCEPTION, "fill", "table", NULL},
                          other = {KIND_CRASH, "count", "total", NULL};

START_TEST(two_races_with_one_harm_are_two_findings_that_keep_its_id)
{
    const struct finding *before = ONE(unnamed);
    struct findings found = CAMPAIGN(unnamed, crash, other, other, crash, unnamed);
    ck_assert_uint_eq(found.count, 2);
    ck_assert(found.items[0]->hits == 4 && found.items[1]->hits == 2 && found.items[0]->first_trial == 0);
    ck_assert_str_eq(found.items[0]->id, ONE(crash)->id);
    ck_assert_str_eq(found.items[1]->id, ONE(other)->id);
    ck_assert_str_ne(found.items[0]->id, found.items[1]->id);
    list_foreach (finding, found)
        ck_assert(finding_has_id(finding, before->id) && finding_has_id(finding, before->aliases.items[0]));
}

static bool meets(const struct finding *finding, const char *expectation)
{
    return expectation_is_met(SAMPLE(expectation, "{%s}", expectation), finding);
}

START_TEST(one_race_with_two_harms_is_one_finding_that_answers_to_both)
{
    struct findings found = CAMPAIGN(crash, raises);
    ck_assert_uint_eq(found.count, 1);
    const struct finding *both = found.items[0];
    ck_assert_str_eq(both->id, ONE(raises, crash)->id);
    ck_assert(finding_has_id(both, ONE(unnamed)->id) &&
              finding_has_id(both, ONE({.kind = KIND_EXCEPTION})->id));
    assert_member(stored(both), "race.kinds", "['exception']");
    assert_member(stored(both), "race.also", "['exception in victim']");
    ck_assert(meets(both, "'kind': ['crash'], 'culprit': 'victim', 'title': 'crash in'"));
    ck_assert(meets(both, "'kind': ['exception'], 'culprit': 'fill', 'title': 'exception in'"));
    ck_assert(!meets(both, "'kind': ['mismatch']") && !meets(both, "'culprit': 'count'"));
    ck_assert(!meets(both, "'title': 'hang in'") && !meets(ONE(crash), "'kind': ['exception']"));
}

START_TEST(race_is_known_by_its_writer_or_by_any_of_its_variables)
{
    struct findings found =
        CAMPAIGN({KIND_CRASH, "fill", "table", "size"}, {KIND_CRASH, "clear", "size", NULL},
                 {KIND_CRASH, "fill.part.0", "cursor", NULL});
    ck_assert(found.count == 1 && found.items[0]->hits == 3);
}

static const char *id_of(const char *subject, const char *race)
{
    struct finding *finding = SAMPLE(finding, "{'kind': 'mismatch', 'race': {%s}}", race);
    regroup_by_race(finding, subject);
    return finding->id;
}

START_TEST(id_outlasts_a_rebuild_and_tells_shared_state_apart)
{
#define STRIPPED(module, offset, line)                                                                       \
    "'memory': 'static', 'variable': '" module "+" #offset "', 'accesses': [{'module': '" module             \
    "', 'offset': " #offset ", 'python_stack': [{'file': 'w.py', 'line': " #line "}]}]"
    const char *id = id_of("work", STRIPPED("libx-1a2b3c4d.so.1", 16, 3));
    ck_assert_str_eq(id, id_of("another", STRIPPED("libx-99887766.so.2", 48, 3)));
    ck_assert_str_ne(id, id_of("work", STRIPPED("libx-1a2b3c4d.so.1", 32, 4)));
#define STATE(path) "'memory': 'state', 'variable': 'ctx.state" path "', 'accesses': [{'function': 'add'}]"
    id = id_of("work", STATE("[a].data"));
    ck_assert_str_eq(id, id_of("work", STATE("[a].flags")));
    ck_assert_str_ne(id, id_of("work", STATE("[b].data")));
    ck_assert_str_ne(id, id_of("another", STATE("[a].data")));
}

START_TEST(shards_merge_to_the_same_races_in_any_order)
{
    const struct finding *parts[] = {ONE(unnamed), ONE(crash), ONE(raises), ONE(other)};
    struct findings *merged = &SAMPLE(result, "{}")->findings;
    for (int i = 0; i < 4; i++)
        merge_finding(merged, object_copy(parts[(_i < 4 ? _i + i : _i + 4 - i) % 4]));
    ck_assert_uint_eq(merged->count, 2);
    const struct finding *first = findings_find(merged, parts[1], SAME_ID),
                         *second = findings_find(merged, parts[3], SAME_ID);
    ck_assert(text_equals(first->id, parts[1]->id) && text_equals(second->id, parts[3]->id));
    ck_assert(first->hits + second->hits == 4 && first->race->kinds.count == 1 && !second->race->kinds.count);
}

/* Records a run, and returns the status of each finding in it. */
static const char *night(struct findings found)
{
    struct run_folder *run = run_folder_create(NULL, "run", 1, &err);
    struct result *result = SAMPLE(result, "{'name': 's', 'verdict': 'fail', 'complete': true, 'trials': 2}");
    result = list_add(&run->summary->scenarios, object_copy(result));
    list_foreach (finding, found)
        list_add(&result->findings, object_copy(finding));
    run->summary->complete = true;
    ck_assert_msg(history_record(run, "history.db", &err), "%s", err.message);
    GString *statuses = g_string_new("");
    list_foreach (finding, result->findings)
        g_string_append_printf(statuses, "%s ", finding->history->status);
    run_folder_close(run);
    return held_text(g_strchomp(g_string_free(statuses, false)));
}

START_TEST(history_follows_each_race_through_its_harms)
{
    ck_assert_str_eq(night(CAMPAIGN(unnamed)), "new");
    ck_assert_str_eq(night(CAMPAIGN(crash)), "known");
    ck_assert_str_eq(night(CAMPAIGN(other, raises)), "new known");
    ck_assert_str_eq(night(CAMPAIGN(other, {KIND_HANG, "clear", "table", NULL})), "known known");
    ck_assert_str_eq(night(CAMPAIGN(unnamed)), "known");
}

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, two_races_with_one_harm_are_two_findings_that_keep_its_id);
    tcase_add_test(tests, one_race_with_two_harms_is_one_finding_that_answers_to_both);
    tcase_add_test(tests, race_is_known_by_its_writer_or_by_any_of_its_variables);
    tcase_add_test(tests, id_outlasts_a_rebuild_and_tells_shared_state_apart);
    tcase_add_loop_test(tests, shards_merge_to_the_same_races_in_any_order, 0, 8);
    tcase_add_test(tests, history_follows_each_race_through_its_harms);
}
