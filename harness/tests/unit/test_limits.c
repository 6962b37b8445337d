/* Limits that a real run would take too long to reach. */
#include "evidence/wait_graph.h"
#include "subject/references.h"
#include "tests/unit/script.h"
#include "triage/tally.h"

static struct script script;
static struct findings findings;
static struct tally tally;
static struct scenario *scenario;
static struct trial trial;

static void on_news(void *context G_GNUC_UNUSED, struct finding *finding G_GNUC_UNUSED,
                    const struct inquiry *inquiry G_GNUC_UNUSED)
{
}

static void set_up(void)
{
    scenario = scenario_new("work");
    trial = trial_of_scenario(scenario, &workload_traits, 7, 1);
    tally = (struct tally){&findings, "work", .on_news = on_news};
    script_start(&script, NULL);
}

static void enter(void (*answer)(const struct trial *, struct observation *), int trials)
{
    script.answer = answer;
    for (int i = 0; i < trials; i++, trial.number++) {
        AUTO(observation) seen = rerun(&script.rerunner, &trial);
        tally_enter(&tally, &script.rerunner, &trial, &seen);
    }
}

static void assert_only_gap(const struct knowledge *knowledge, const char *words)
{
    ck_assert_uint_eq(knowledge->unchecked.count, 1);
    ck_assert_msg(strstr(knowledge->unchecked.items[0]->why, words), "%s",
                  knowledge->unchecked.items[0]->why);
}

static void crashes_elsewhere(const struct trial *asked G_GNUC_UNUSED, struct observation *seen)
{
    g_autofree char *function = g_strdup_printf("f%" PRId64, trial.number);
    script_show(seen, KIND_CRASH, function);
}

static void crashes_harmlessly(const struct trial *asked, struct observation *seen)
{
    crashes_elsewhere(asked, seen);
    seen->sightings.items[0]->finding->minor = true;
}

START_TEST(only_minor_findings_are_dropped_and_that_is_said)
{
    enter(crashes_harmlessly, MAX_FINDINGS);
    ck_assert_uint_eq(script.knowledge.unchecked.count, 0);
    enter(crashes_harmlessly, 1);
    ck_assert_uint_eq(findings.count, MAX_FINDINGS);
    assert_only_gap(&script.knowledge, "further minor ones were not kept");
    enter(crashes_elsewhere, 1);
    ck_assert_uint_eq(findings.count, MAX_FINDINGS + 1);
}

static void races(const struct trial *asked, struct observation *seen)
{
    if (asked->mix.inference_threads > 1)
        crashes_elsewhere(asked, seen);
}

START_TEST(crash_that_wanders_far_counts_every_hit_but_not_every_place)
{
    trial.mix.inference_threads = 4;
    enter(races, 2 * MAX_ALIASES);
    ck_assert_uint_eq(findings.count, 1);
    ck_assert_int_eq(findings.items[0]->hits, 2L * MAX_ALIASES);
    ck_assert_uint_eq(findings.items[0]->aliases.count, MAX_ALIASES);
    ck_assert_uint_eq(findings.items[0]->places.count, MAX_PLACES);
}

static size_t wrong_step;

static void goes_wrong_late(const struct trial *asked, struct observation *seen)
{
    if (asked->order_length && asked->order_length <= wrong_step)
        return;
    struct sighting *sighting = script_show(seen, KIND_MISMATCH, NULL);
    sighting->finding->mismatch = NEW(mismatch, 0);
    sighting->when.step = (int64_t)wrong_step;
    sighting->wrong = g_new0(struct wrong_output, 1);
    list_add(&sighting->wrong->actual.operators, NEW(operator_attributes, .name = "upsample"));
}

START_TEST(output_that_goes_wrong_too_late_is_reported_without_its_order)
{
    strings_add_all(&script.knowledge.cases, WORDS("{\"n\": 0}", "{\"n\": 1}"));
    wrong_step = MAX_ORDER_LENGTH - 1 + (size_t)_i;
    enter(goes_wrong_late, 1);
    ck_assert_uint_eq(findings.count, 1);
    ck_assert_uint_eq(findings.items[0]->mismatch->order.count, _i ? 0 : MAX_ORDER_LENGTH);
}

static struct observation observe_nothing(struct job *job G_GNUC_UNUSED,
                                          const struct trial *asked G_GNUC_UNUSED)
{
    script.runs++;
    return (struct observation){0};
}

START_TEST(only_the_first_cases_get_a_reference_past_the_plans_own_deadline)
{
    static const struct subject_kind kind = {&workload_traits, .observe = observe_nothing};
    static struct subject subject = {.kind = &kind, .knowledge.pace = {.duration = 1, .deadline = 1e-9}};
    subject.scenario = scenario;
    g_mutex_lock(&subject.lock);
    for (size_t i = 0; i < MAX_LATE_REFERENCES; i++)
        references_get(&subject, i);
    ck_assert_uint_eq(subject.knowledge.unchecked.count, 0);
    references_get(&subject, MAX_LATE_REFERENCES);
    ck_assert_int_eq(script.runs, MAX_LATE_REFERENCES);
    assert_only_gap(&subject.knowledge, "The time ran out before every case");
}

START_TEST(cycle_may_take_in_every_thread)
{
    static struct thread_snapshot earlier[MAX_SLOTS], later[MAX_SLOTS];
    for (int i = 0; i < MAX_SLOTS; i++) {
        later[i] = earlier[i] = (struct thread_snapshot){
            .slot = {.tid = i + 1, .wait = WAIT_MUTEX, .owner = (i + 1) % MAX_SLOTS + 1},
            .activity = ACTIVITY_BLOCKED};
        later[i].slot.beats += 2;
    }
    struct snapshot before = {.threads = earlier, .count = MAX_SLOTS},
                    now = {.threads = later, .count = MAX_SLOTS};
    ck_assert_uint_eq(wait_graph_find_cycle(&before, &now).length, MAX_SLOTS);
}

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, only_minor_findings_are_dropped_and_that_is_said);
    tcase_add_test(tests, crash_that_wanders_far_counts_every_hit_but_not_every_place);
    tcase_add_loop_test(tests, output_that_goes_wrong_too_late_is_reported_without_its_order, 0, 2);
    tcase_add_test(tests, only_the_first_cases_get_a_reference_past_the_plans_own_deadline);
    tcase_add_test(tests, cycle_may_take_in_every_thread);
}
