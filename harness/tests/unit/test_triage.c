/* test_triage.c: what reruns make of a sighting, against a scripted rerunner. */
#include "finding/likeness.h"
#include "tests/unit/script.h"
#include "triage/shrink.h"
#include "triage/tally.h"

static struct script script;
static struct findings findings;
static struct tally tally;
static struct scenario *scenario;
static struct trial trial, stored;
static int news;

static void on_news(void *context G_GNUC_UNUSED, struct finding *finding G_GNUC_UNUSED,
                    const struct inquiry *inquiry)
{
    stored = inquiry->trial;
    news++;
}

static void set_up(void)
{
    scenario = scenario_new("work");
    trial = trial_of_scenario(scenario, &workload_traits, 7, 1);
    tally = (struct tally){&findings, "work", .on_news = on_news};
    script_start(&script, NULL);
}

/* Runs the next trial and enters it. `script.runs` then counts the reruns alone. */
static struct entry enter(void (*answer)(const struct trial *, struct observation *))
{
    script.answer = answer;
    AUTO(observation) seen = rerun(&script.rerunner, &trial);
    script.runs = 0;
    struct entry entry = tally_enter(&tally, &script.rerunner, &trial, &seen);
    trial.number++;
    return entry;
}

static const struct finding *only_finding(void)
{
    ck_assert_uint_eq(findings.count, 1);
    return findings.items[0];
}

static bool has_note(const char *part)
{
    list_foreach (note, only_finding()->notes)
        if (strstr(note, part))
            return true;
    return false;
}

static void always_crashes(const struct trial *asked G_GNUC_UNUSED, struct observation *seen)
{
    script_show(seen, KIND_CRASH, "f");
}

START_TEST(finding_is_explained_once_and_then_only_counted)
{
    struct entry first = enter(always_crashes);
    ck_assert(first.news && !first.clean && script.last.fresh);
    struct entry second = enter(always_crashes);
    ck_assert(!second.news && script.runs == 0 && news == 1);
    const struct finding *finding = only_finding();
    ck_assert(finding->confirmed && !finding->wanders && finding->hits == 2 && finding->first_trial == 1);
}

static void races(const struct trial *asked, struct observation *seen)
{
    if (asked->mix.inference_threads > 1)
        script_show(seen, KIND_CRASH, asked->number % 2 ? "f" : "g");
}

static void crashes_at_step_300(const struct trial *asked, struct observation *seen)
{
    seen->steps = MIN(asked->mix.steps * asked->mix.inference_threads, 300);
    if (seen->steps == 300)
        script_show(seen, KIND_CRASH, "f");
}

START_TEST(crash_that_one_thread_gives_in_a_longer_trial_is_no_race)
{
    trial.mix.inference_threads = 4;
    enter(crashes_at_step_300);
    ck_assert(!has_note("probably a race") && has_note("One thread shows it too, after 300 steps"));
    ck_assert_int_eq(stored.mix.inference_threads, 1);
}

START_TEST(crashes_that_need_threads_are_one_finding_in_several_places)
{
    trial.mix.inference_threads = 4;
    for (int i = 0; i < 3; i++)
        enter(races);
    const struct finding *finding = only_finding();
    ck_assert(finding->wanders && has_note("probably a race"));
    ck_assert(finding->hits == 3 && finding->aliases.count == 2 && finding->places.count == 2);
    ck_assert_int_eq(finding->places.items[0]->hits, 2);
}

START_TEST(program_is_not_run_again_for_a_plain_crash)
{
    trial.traits = &program_traits;
    enter(always_crashes);
    ck_assert(script.runs == 0 && only_finding()->confirmed);
}

static void damages_the_heap(const struct trial *asked, struct observation *seen)
{
    if (asked->mix.memory_checks)
        script_show(seen, KIND_CRASH, "overruns")->first_bad_act = true;
    else
        script_show(seen, KIND_CRASH, "innocent")->in_allocator = true;
}

START_TEST(crash_in_an_allocator_gives_way_to_the_first_bad_act)
{
    enter(damages_the_heap);
    ck_assert_str_eq(only_finding()->culprit->function, "overruns");
    ck_assert(stored.mix.memory_checks && has_note("probably innocent: crash in innocent"));
    /* The innocent place stays as an alias. */
    enter(damages_the_heap);
    ck_assert(script.runs == 0 && only_finding()->hits == 2);
}

static void crashes_only_when_forked(const struct trial *asked, struct observation *seen)
{
    if (!asked->fresh)
        script_show(seen, KIND_CRASH, "f");
}

START_TEST(what_forking_caused_voids_the_trial_and_ends_forking)
{
    trial.mix.inference_threads = _i;
    ck_assert(enter(crashes_only_when_forked).void_trial);
    ck_assert(script.knowledge.never_fork && findings.count == 0);
}

static void races_only_when_forked(const struct trial *asked, struct observation *seen)
{
    if (trial_is_concurrent(asked))
        crashes_only_when_forked(asked, seen);
}

START_TEST(race_that_shows_only_when_forked_is_kept_unconfirmed)
{
    trial.mix.inference_threads = 2;
    ck_assert(!enter(races_only_when_forked).void_trial);
    ck_assert(!script.knowledge.never_fork && !only_finding()->confirmed);
    ck_assert(has_note("gilroy forked"));
    trial.fresh = true;
    enter(races);
    ck_assert(only_finding()->confirmed && !has_note("gilroy forked"));
}

static uint64_t grows_until;

static void grows(const struct trial *asked G_GNUC_UNUSED, struct observation *seen)
{
    if (seen->steps <= grows_until)
        script_show(seen, KIND_LEAK, NULL);
}

START_TEST(growth_is_a_leak_only_if_it_lasts)
{
    grows_until = _i ? UINT64_MAX : 1000;
    ck_assert(enter(grows).clean);
    ck_assert_int_eq(script.last.mix.steps, 16 * trial.mix.steps);
    enter(grows);
    ck_assert_int_eq(script.runs, 0);
    ck_assert_uint_eq(findings.count, _i);
}

static bool needs_the_failure;
static enum harm harm;

static void fails_to_allocate(const struct trial *asked, struct observation *seen)
{
    bool fails = trial_has_faults(asked) && asked->mix.oom.min_size < UINT64_MAX;
    if (!fails && !needs_the_failure)
        script_show(seen, KIND_DEADLOCK, "waits");
    if (!fails)
        return;
    AUTO(observation) followed = {0};
    struct sighting *sighting = script_show(seen, KIND_OOM, "allocates");
    sighting->symptom = object_copy(script_show(&followed, KIND_DEADLOCK, "waits")->finding);
    sighting->finding->fault = NEW(fault, .outcome = harm);
    sighting->harm = seen->sightings.after_fault = harm;
}

START_TEST(it_is_oom_only_if_it_needs_the_failure)
{
    needs_the_failure = _i;
    harm = HARM_HANG;
    trial.mix.oom.mode = FAULT_NTH;
    enter(fails_to_allocate);
    ck_assert(finding_is(only_finding(), needs_the_failure ? KIND_OOM : KIND_DEADLOCK));
    ck_assert_int_eq(trial_has_faults(&stored), needs_the_failure);
    ck_assert_uint_eq(only_finding()->aliases.count, 0);
}

START_TEST(worse_harm_describes_the_finding_anew_and_keeps_its_counts)
{
    static const enum harm in_turn[] = {HARM_HANG, HARM_WRONG_ANSWER, HARM_CRASH};
    needs_the_failure = true;
    trial.mix.oom.mode = FAULT_NTH;
    for (size_t i = 0; i < COUNT_OF(in_turn); i++) {
        harm = in_turn[i];
        enter(fails_to_allocate);
    }
    const struct finding *finding = only_finding();
    ck_assert(finding->fault->outcome == HARM_WRONG_ANSWER && finding->hits == 3 &&
              finding->first_trial == 1);
    ck_assert(news == 2 && stored.number == 2);
    ck_assert_str_eq(finding->details.items[0]->text, "crash");
}

START_TEST(slow_starts_confirm_only_the_first_few_of_a_sweep)
{
    needs_the_failure = true;
    static const enum harm harms[] = {HARM_CRASH, HARM_LASTING_DAMAGE, HARM_WRONG_ANSWER};
    harm = harms[_i / 3];
    trial.mix.oom = (struct fault_settings){.mode = FAULT_NTH, .site = 0xa};
    script.knowledge.pace.cold_start = 3;
    tally.slow_confirmations[harm == HARM_LASTING_DAMAGE] = _i % 3;
    enter(fails_to_allocate);
    ck_assert_int_eq(only_finding()->confirmed, _i % 3 < 2 || harm == HARM_WRONG_ANSWER);
}

static void spins(const struct trial *asked, struct observation *seen)
{
    script_show(seen, KIND_HANG, asked->number % 2 ? "f" : "g");
}

START_TEST(loop_that_is_sampled_in_two_functions_is_one_hang)
{
    enter(spins);
    enter(spins);
    ck_assert_int_eq(only_finding()->hits, 2);
}

static void show_wrong_output(struct observation *seen, size_t case_number)
{
    struct sighting *sighting = script_show(seen, KIND_MISMATCH, NULL);
    sighting->finding->mismatch = NEW(mismatch, 0);
    sighting->when.step = 3;
    sighting->wrong = g_new0(struct wrong_output, 1);
    sighting->wrong->case_number = case_number;
    list_add(&sighting->wrong->actual.operators, NEW(operator_attributes, .name = "upsample"));
}

/* Case 3 is wrong wherever case 1 came before it. */
static void goes_stale(const struct trial *asked, struct observation *seen)
{
    bool spoilt = false, wrong = !asked->order_length;
    for (size_t i = 0; i < asked->order_length; i++) {
        wrong |= spoilt && asked->order[i] == 3;
        spoilt |= asked->order[i] == 1;
    }
    if (wrong)
        show_wrong_output(seen, 3);
}

START_TEST(stale_output_is_traced_to_the_case_that_spoils_it)
{
    strings_add_all(&script.knowledge.cases, WORDS("{\"n\": 0}", "{\"n\": 1}", "{\"n\": 2}", "{\"n\": 3}"));
    enter(goes_stale);
    g_autofree char *order = g_strjoinv(" then ", only_finding()->mismatch->order.items);
    ck_assert_str_eq(order, "n=1 then n=3");
    ck_assert(stored.order_length == 2 && has_note("gone stale"));
}

static void is_wrong_in_threads(const struct trial *asked, struct observation *seen)
{
    if (asked->mix.inference_threads > 1)
        show_wrong_output(seen, 0);
}

START_TEST(output_that_one_thread_gets_right_is_a_race)
{
    trial.mix.inference_threads = 3;
    enter(is_wrong_in_threads);
    ck_assert(has_note("One thread is right and 3 threads are wrong"));
}

static void (*first_answer)(const struct trial *, struct observation *);

/* The trial itself shows something, and its fresh or one-thread reruns all break. */
static void then_breaks(const struct trial *asked, struct observation *seen)
{
    if (asked->fresh || asked->mix.inference_threads < trial.mix.inference_threads ||
        asked->passes > trial.passes)
        seen->broken = g_strdup("Traceback\nOSError: no room");
    else
        first_answer(asked, seen);
}

static void enter_with_broken_reruns(void (*answer)(const struct trial *, struct observation *))
{
    first_answer = answer;
    ck_assert(!enter(then_breaks).void_trial);
    ck_assert(g_str_has_suffix(script.knowledge.unchecked.items[0]->why, "broke: OSError: no room"));
}

START_TEST(broken_reruns_do_not_put_a_finding_down_to_forking)
{
    enter_with_broken_reruns(always_crashes);
    ck_assert(!only_finding()->confirmed && !script.knowledge.never_fork);
}

START_TEST(broken_reruns_do_not_make_a_race)
{
    trial.mix.inference_threads = 4;
    enter_with_broken_reruns(_i ? is_wrong_in_threads : races);
    ck_assert(!has_note("race") && !only_finding()->wanders);
}

START_TEST(broken_rerun_neither_confirms_nor_dismisses_a_leak)
{
    grows_until = UINT64_MAX;
    enter_with_broken_reruns(grows);
    ck_assert_uint_eq(findings.count, 0);
    enter(grows);
    ck_assert(finding_is(only_finding(), KIND_LEAK));
}

START_TEST(broken_control_leaves_an_oom_finding_in_doubt)
{
    harm = HARM_CRASH;
    trial.mix.oom.mode = FAULT_NTH;
    enter_with_broken_reruns(fails_to_allocate);
    ck_assert(has_note("could not be tried"));
}

static void needs_three_threads_and_ten_steps(const struct trial *asked, struct observation *seen)
{
    if (asked->mix.inference_threads >= 3 && asked->mix.steps >= 10)
        script_show(seen, KIND_CRASH, "f");
}

START_TEST(shrinking_keeps_what_the_finding_needs_and_says_so)
{
    trial.mix.inference_threads = 8;
    trial.mix.churn_threads = 2;
    enter(needs_three_threads_and_ten_steps);
    AUTO(strings) matters = shrink_trial(&script.rerunner, &trial, only_finding());
    g_autofree char *said = g_strjoinv("; ", matters.items);
    ck_assert_str_eq(said,
                     "does not need churn; needs 3 inference threads: 0 of 20 with 2; shows within 16 steps");
    ck_assert(trial.mix.inference_threads == 3 && trial.mix.churn_threads == 0 && trial.mix.steps == 16);
}

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, finding_is_explained_once_and_then_only_counted);
    tcase_add_test(tests, crashes_that_need_threads_are_one_finding_in_several_places);
    tcase_add_test(tests, program_is_not_run_again_for_a_plain_crash);
    tcase_add_test(tests, crash_in_an_allocator_gives_way_to_the_first_bad_act);
    tcase_add_loop_test(tests, what_forking_caused_voids_the_trial_and_ends_forking, 1, 3);
    tcase_add_test(tests, race_that_shows_only_when_forked_is_kept_unconfirmed);
    tcase_add_loop_test(tests, growth_is_a_leak_only_if_it_lasts, 0, 2);
    tcase_add_loop_test(tests, it_is_oom_only_if_it_needs_the_failure, 0, 2);
    tcase_add_test(tests, worse_harm_describes_the_finding_anew_and_keeps_its_counts);
    tcase_add_loop_test(tests, slow_starts_confirm_only_the_first_few_of_a_sweep, 0, 9);
    tcase_add_test(tests, loop_that_is_sampled_in_two_functions_is_one_hang);
    tcase_add_test(tests, stale_output_is_traced_to_the_case_that_spoils_it);
    tcase_add_test(tests, output_that_one_thread_gets_right_is_a_race);
    tcase_add_test(tests, crash_that_one_thread_gives_in_a_longer_trial_is_no_race);
    tcase_add_test(tests, broken_reruns_do_not_put_a_finding_down_to_forking);
    tcase_add_loop_test(tests, broken_reruns_do_not_make_a_race, 0, 2);
    tcase_add_test(tests, broken_rerun_neither_confirms_nor_dismisses_a_leak);
    tcase_add_test(tests, broken_control_leaves_an_oom_finding_in_doubt);
    tcase_add_test(tests, shrinking_keeps_what_the_finding_needs_and_says_so);
}
