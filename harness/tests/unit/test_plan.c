/* test_plan.c: which trials a budget and a scenario give, against a scripted rerunner. */
#include "campaign/record.h"
#include "tests/unit/script.h"
#include "util/clock.h"

static struct script script;
static struct scenario *scenario;
static struct plan plan;
static struct planned next;

static void show_nothing(const struct trial *trial G_GNUC_UNUSED, struct observation *seen G_GNUC_UNUSED)
{
}

/* A warm step allocates at site 0xb once, and at 0xa three times, of which the second is its largest. */
static void show_two_sites(const struct trial *trial, struct observation *seen)
{
    static const struct site_payload sites[] = {
        {.hash = 0xa, .largest_size = 100, .count = 3, .largest_occurrence = 2},
        {.hash = 0xb, .largest_size = 9000, .count = 1, .largest_occurrence = 1},
    };
    struct process_log *log = list_add(&seen->evidence.processes, g_new0(struct process_log, 1));
    log->events = g_new0(struct event, COUNT_OF(sites));
    for (; trial->census && trial->mix.oom.phase == PHASE_WARM && log->count < COUNT_OF(sites); log->count++)
        log->events[log->count] =
            (struct event){{.type = RECORD_SITE, .as.site = sites[log->count]}, .python_stack = ""};
}

static void load_three_cases(const struct trial *trial G_GNUC_UNUSED, struct observation *seen G_GNUC_UNUSED)
{
    strings_add(&script.knowledge.sources, "work.py");
    strings_add_all(&script.knowledge.cases, WORDS("{\"n\": 1}", "{\"n\": 2}", "{\"n\": 3}"));
}

static void set_up(void)
{
    scenario = scenario_new("work");
    plan = (struct plan){scenario, &workload_traits, .seed = 7};
    script_start(&script, show_nothing);
}

static bool advance(void)
{
    if (!plan.progress)
        plan_start(&plan, &script.knowledge.pace, 0);
    return plan_next(&plan, &script.rerunner, &next);
}

static int count_trials(void)
{
    int count = 0;
    while (advance())
        count++;
    return count;
}

START_TEST(budget_is_the_options_then_the_scenarios_then_the_subjects)
{
    static const struct {
        int option, key;
        const struct subject_traits *traits;
        int trials;
    } budgets[] = {{3, 5, &workload_traits, 3},
                   {0, 5, &workload_traits, 5},
                   {0, 0, &workload_traits, 20},
                   {0, 0, &program_traits, 1}};
    plan.trials = budgets[_i].option;
    plan.traits = budgets[_i].traits;
    scenario->trials = budgets[_i].key;
    ck_assert_int_eq(count_trials(), budgets[_i].trials);
    ck_assert_int_eq(script.runs, 0);
}

START_TEST(mixed_schedules_take_turns_and_only_the_first_trial_is_fresh)
{
    static const enum schedule in_turn[] = {SCHEDULE_PLAIN, SCHEDULE_DELAYS, SCHEDULE_SERIAL, SCHEDULE_PLAIN};
    scenario->inference_threads = 2;
    for (int number = 0; number < 4; number++) {
        ck_assert(advance());
        ck_assert_int_eq(next.trial.mix.schedule, in_turn[number]);
        ck_assert_int_eq(next.trial.fresh, number == 0);
        ck_assert_uint_eq(next.trial.seed, trial_seed(7, "work", number));
    }
}

START_TEST(program_is_never_serialised)
{
    plan.traits = &program_traits;
    scenario->schedule = SCHEDULE_SERIAL;
    ck_assert(advance());
    ck_assert_int_eq(next.trial.mix.schedule, SCHEDULE_DELAYS);
}

START_TEST(sweep_takes_each_site_once_largest_first_before_any_twice)
{
    static const uint64_t aims[][2] = {{0xb, 1}, {0xa, 2}, {0xa, 1}, {0xa, 3}};
    script.answer = show_two_sites;
    scenario->oom.mode = FAULT_SWEEP;
    scenario->oom.every = _i;
    for (int i = 0; i < (scenario->oom.every ? 4 : 2); i++) {
        ck_assert(advance());
        ck_assert_uint_eq(next.trial.mix.oom.site, aims[i][0]);
        ck_assert_uint_eq(next.trial.mix.oom.nth, aims[i][1]);
        ck_assert_uint_eq(next.trial.seed, script.last.seed);
    }
    ck_assert(!advance());
    ck_assert_int_eq(script.runs, 2);
}

START_TEST(sweep_is_recorded_with_the_worst_of_each_site)
{
    static const enum harm harms[] = {HARM_NOT_REACHED, HARM_EXCEPTION, HARM_CRASH, HARM_RECOVERED};
    AUTO_OBJECT struct result *result = NEW(result, 0);
    script.answer = show_two_sites;
    scenario->oom.mode = FAULT_SWEEP;
    scenario->oom.every = true;
    while (advance()) {
        record_plan(result, &next);
        record_trial(result, &next, &(struct observation){.sightings.after_fault = harms[next.trial.number]},
                     true);
    }
    const struct sweep_result *sweep = result->sweeps.items[0];
    ck_assert_uint_eq(result->sweeps.count, 1);
    ck_assert(sweep->allocations == 4 && sweep->sites == 2 && sweep->covered == 1);
    ck_assert_int_eq(sweep->results.items[0]->outcome, HARM_NOT_REACHED);
    ck_assert_int_eq(sweep->results.items[1]->outcome, HARM_CRASH);
}

START_TEST(trials_that_end_out_of_turn_wait_for_those_before)
{
    AUTO_OBJECT struct result *result = NEW(result, 0);
    record_done(result, 2);
    record_done(result, 0);
    ck_assert(result->next_trial == 1 && record_is_done(result, 2) && !record_is_done(result, 1));
    record_done(result, 1);
    record_done(result, 1);
    ck_assert(result->next_trial == 3 && !result->done_ahead.items);
}

START_TEST(sweep_with_nothing_to_fail_says_so_after_one_calm_trial)
{
    strings_add(&script.knowledge.sources, "work.py");
    scenario->oom.mode = FAULT_SWEEP;
    ck_assert(advance() && !trial_has_faults(&next.trial) && !next.site);
    ck_assert(!advance());
    ck_assert_str_eq(script.knowledge.notes.items[0],
                     "The step makes no allocation that passes the sweep's filters.");
}

START_TEST(every_part_has_its_first_turns_even_past_the_plans_own_deadline)
{
    g_autoptr(GString) names = g_string_new("");
    script.answer = show_two_sites;
    scenario->plan = true;
    script.knowledge.sharing.setup.uses_driver = _i;
    script.knowledge.pace.deadline = clock_seconds() - 1;
    while (advance())
        g_string_append_printf(names, "%s ", next.part->name);
    ck_assert(g_str_has_prefix(names->str, "calm threads schedules churn oom-malloc "));
    ck_assert_str_eq(names->str + strlen("calm threads schedules churn oom-malloc "),
                     _i ? "calm memory threads schedules schedules churn hosts hosts oom-python oom-device "
                        : "calm memory threads schedules schedules churn hosts hosts oom-python ");
}

START_TEST(opening_is_brief_and_the_whole_calm_trial_comes_after_it)
{
    scenario->plan = true;
    ck_assert(advance() && trial_starts_pristine(&next.trial));
    ck_assert(!next.trial.finalize && !next.trial.measure_memory && next.trial.seconds < 0.05);
    while (advance() && next.part != parts)
        ck_assert(!trial_needs_new_process(&next.trial) && next.trial.seconds < 0.1);
    ck_assert(next.trial.fresh && next.trial.finalize && next.trial.measure_memory);
}

START_TEST(fixed_short_or_narrowed_plan_has_no_opening)
{
    scenario->plan = true;
    plan.trials = _i == 0 ? 50 : 0;
    plan.duration = _i == 1 ? 2 : 0;
    plan.only = _i == 2 ? "calm,threads" : NULL;
    ck_assert(advance() && next.trial.finalize && next.trial.measure_memory);
}

START_TEST(brief_trial_does_not_count_as_its_parts_turn)
{
    scenario->plan = true;
    plan.duration = 3000;
    ck_assert(advance() && advance());
    script.knowledge.pace.deadline = clock_seconds() - 1;
    ck_assert(!advance());
    plan_list_unchecked(&plan, &script.knowledge);
    ck_assert(strstr(script.knowledge.unchecked.items[0]->why, "budget: calm, memory, threads, "));
}

static const char *only_gap(const char *what)
{
    ck_assert_uint_eq(script.knowledge.unchecked.count, 1);
    ck_assert_str_eq(script.knowledge.unchecked.items[0]->what, what);
    return script.knowledge.unchecked.items[0]->why;
}

START_TEST(users_duration_is_kept_and_the_parts_that_did_not_fit_are_listed)
{
    scenario->plan = true;
    plan.duration = 3000;
    plan.only = "calm,memory,threads";
    ck_assert(advance());
    ck_assert_double_eq(next.trial.time_limit, 1500);
    script.knowledge.pace.deadline = clock_seconds() - 1;
    ck_assert(!advance() && plan_list_unchecked(&plan, &script.knowledge));
    ck_assert_str_eq(only_gap("parts"), "These did not fit in the budget: memory, threads.");
}

START_TEST(sweep_that_would_outlast_the_users_duration_is_not_begun)
{
    scenario->plan = true;
    plan.duration = 3000;
    plan.only = "oom-malloc";
    script.knowledge.pace.step_seconds = 500;
    ck_assert(!advance() && script.runs == 0 && plan_list_unchecked(&plan, &script.knowledge));
    ck_assert_str_eq(only_gap("parts"), "These did not fit in the budget: oom-malloc.");
}

START_TEST(scenario_whose_every_trial_was_cut_short_says_so)
{
    ck_assert(advance());
    knowledge_learn(&script.knowledge, &next.trial,
                    &(struct trial_evidence){.limits = LIMIT_BIT(LIMIT_TIME)});
    if (_i)
        knowledge_learn(&script.knowledge, &next.trial, &(struct trial_evidence){0});
    ck_assert_int_eq(plan_list_unchecked(&plan, &script.knowledge), _i);
    ck_assert_uint_eq(script.knowledge.unchecked.count, !_i);
}

START_TEST(parts_share_the_time_by_their_weights)
{
    double spent[2] = {0};
    scenario->plan = true;
    plan.only = "calm, threads";
    for (int i = 0; i < 1000 && advance(); i++) {
        bool calm = next.part == &parts[0];
        spent[calm] += calm ? 0.5 : 0.1;
        plan_charge(&plan, &next, calm ? 0.5 : 0.1);
    }
    ck_assert_double_eq_tol(spent[0] / spent[1], 8, 0.5);
}

START_TEST(orders_learn_the_cases_first_and_then_go_backwards)
{
    script.answer = load_three_cases;
    scenario->plan = true;
    plan.only = "orders";
    ck_assert(advance() && script.last.survey && next.trial.own_caches);
    ck_assert_uint_eq(next.trial.order_length, 3);
    ck_assert(next.trial.order[0] == 2 && next.trial.order[1] == 1 && next.trial.order[2] == 0);
    ck_assert_int_eq(1 + count_trials(), 8 * 3 * 3);
    ck_assert_int_eq(script.runs, 1);
}

START_TEST(only_the_callback_host_is_excused)
{
    scenario->plan = true;
    plan.only = "hosts";
    ck_assert(advance() &&
              plan_excuse(&next, &script.knowledge, "Traceback\nValueError: main thread only\n"));
    ck_assert(
        g_str_has_suffix(script.knowledge.notes.items[0], "another thread: ValueError: main thread only"));
    ck_assert(advance() && !plan_excuse(&next, &script.knowledge, "ValueError"));
}

START_TEST(ways_of_the_asked_provocations_take_turns)
{
    static const enum way in_turn[][4] = {{WAY_GC_INSIDE, WAY_FORK_DURING, WAY_FORK_AFTER, WAY_GC_INSIDE},
                                          {WAY_GC_INSIDE, WAY_FORK_AFTER, WAY_GC_INSIDE, WAY_FORK_AFTER}};
    scenario->provoke = ways_named("fork") | ways_named("gc-inside");
    scenario->single_threaded = _i;
    for (size_t turn = 0; turn < COUNT_OF(in_turn[0]); turn++) {
        ck_assert(advance());
        ck_assert_int_eq(next.trial.way, in_turn[_i][turn]);
        ck_assert_int_eq(next.trial.mix.inference_threads > 1, !_i && next.trial.way != WAY_FORK_AFTER);
    }
}

START_TEST(way_that_got_no_trial_is_listed)
{
    scenario->provoke = ways_named("signals") | ways_named("locks");
    scenario->trials = 2;
    ck_assert_int_eq(count_trials(), 2);
    ck_assert(plan_list_unchecked(&plan, &script.knowledge));
    ck_assert_str_eq(only_gap("parts"), "These did not fit in the budget: signals-checks, signals-anywhere.");
}

START_TEST(patience_follows_the_pace)
{
    struct pace pace = {0};
    struct trial trial = trial_of_scenario(scenario, &workload_traits, 7, 1);
    ck_assert_double_eq(pace_patience(&pace, &trial, 1).cold, 120);
    pace = (struct pace){.longest_gap = 3, .cold_start = 1.5};
    ck_assert_double_eq(pace_patience(&pace, &trial, 1).cold, 30);
    ck_assert_double_eq(pace_patience(&pace, &trial, 2).cold, 120);
    ck_assert_int_eq(pace_tries(&pace, 6), 2);
    trial.traits = &program_traits;
    ck_assert_double_eq(pace_patience(&pace, &trial, 1).cold, 0);
}

START_TEST(limits_that_were_reached_are_listed_as_unchecked)
{
    struct trial trial = trial_of_scenario(scenario, &workload_traits, 7, 1);
    knowledge_learn(&script.knowledge, &trial, &(struct trial_evidence){.limits = LIMIT_BIT(LIMIT_LOG_FULL)});
    ck_assert(g_str_has_prefix(only_gap("findings"), "A trial recorded more"));
}

START_TEST(every_note_is_kept_and_gaps_past_their_limit_are_said_to_be_there)
{
    struct unchecked_list gaps = {0};
    for (int i = 0; i < 2 * MAX_UNCHECKED_ALIKE; i++) {
        knowledge_note(&script.knowledge, "note %d", i);
        unchecked_add(&gaps, "outputs", "output %d", i);
    }
    ck_assert_uint_eq(script.knowledge.notes.count, 2L * MAX_UNCHECKED_ALIKE);
    ck_assert_uint_eq(gaps.count, MAX_UNCHECKED_ALIKE + 1);
    ck_assert_str_eq(gaps.items[MAX_UNCHECKED_ALIKE]->why,
                     "There are more than 20 of these, and the rest are not listed.");
    objects_free(&gaps);
}

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_loop_test(tests, budget_is_the_options_then_the_scenarios_then_the_subjects, 0, 4);
    tcase_add_test(tests, mixed_schedules_take_turns_and_only_the_first_trial_is_fresh);
    tcase_add_test(tests, program_is_never_serialised);
    tcase_add_loop_test(tests, sweep_takes_each_site_once_largest_first_before_any_twice, 0, 2);
    tcase_add_test(tests, sweep_is_recorded_with_the_worst_of_each_site);
    tcase_add_test(tests, trials_that_end_out_of_turn_wait_for_those_before);
    tcase_add_test(tests, sweep_with_nothing_to_fail_says_so_after_one_calm_trial);
    tcase_add_loop_test(tests, every_part_has_its_first_turns_even_past_the_plans_own_deadline, 0, 2);
    tcase_add_test(tests, opening_is_brief_and_the_whole_calm_trial_comes_after_it);
    tcase_add_loop_test(tests, fixed_short_or_narrowed_plan_has_no_opening, 0, 3);
    tcase_add_test(tests, brief_trial_does_not_count_as_its_parts_turn);
    tcase_add_test(tests, parts_share_the_time_by_their_weights);
    tcase_add_test(tests, orders_learn_the_cases_first_and_then_go_backwards);
    tcase_add_test(tests, only_the_callback_host_is_excused);
    tcase_add_loop_test(tests, ways_of_the_asked_provocations_take_turns, 0, 2);
    tcase_add_test(tests, way_that_got_no_trial_is_listed);
    tcase_add_test(tests, patience_follows_the_pace);
    tcase_add_test(tests, users_duration_is_kept_and_the_parts_that_did_not_fit_are_listed);
    tcase_add_test(tests, sweep_that_would_outlast_the_users_duration_is_not_begun);
    tcase_add_loop_test(tests, scenario_whose_every_trial_was_cut_short_says_so, 0, 2);
    tcase_add_test(tests, limits_that_were_reached_are_listed_as_unchecked);
    tcase_add_test(tests, every_note_is_kept_and_gaps_past_their_limit_are_said_to_be_there);
}
