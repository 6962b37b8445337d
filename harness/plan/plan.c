#include "plan/plan.h"

#include "plan/provocations.h"

enum { PLAN_STEPS = 4000 };
#define PLAN_DURATION 30.0
#define PLAN_TRIAL_SECONDS 0.2
/* Beyond this, a first call is mostly compiling or loading, and has far too many allocations to sweep. */
#define SLOW_FIRST_CALL 5.0

/* What a sweep's trial takes, with its warm-up and recovery; and its two counts. */
enum { SWEEP_PASSES = 4, CENSUS_PASSES = 3 };
#define LARGE_LOAD_SECONDS 2.0
/* A process that took so long to load is large, and dear to fork. */
#define LARGE_TRIAL_SECONDS 1.0
enum { HUNT_ROUNDS = 4, TRIALS_IN_A_TEST = 30 };
/* The first holds are the likeliest, and get this share of the budget at once. */
#define HUNT_HEAD_START 0.05
#define A_MOMENT 1e-3
#define NOTHING_ON_DEVICE "The device sweep found no allocation to fail. Does the work run on a GPU?"

struct progress {
    bool over, did_not_fit;
    int64_t turns;
    double seconds;
    struct sweep sweep;
};

static bool suits_test(const struct plan *plan, const struct part *part)
{
    return (part->tests == FOR_TESTS || (part->tests == FOR_TESTS_IF_NAMED && plan->only)) &&
           (part->sweeps || !plan->only_sweeps);
}

/* The trials before its turn have shown whether the workload starts the CUDA driver. */
static bool suits_device(const struct plan *plan, const struct part *part, const struct knowledge *knowledge)
{
    return !(knowledge->sharing.setup.uses_driver ? part->shuns_gpu : part->needs_gpu) ||
           (plan->only && strstr(plan->only, part->name));
}

void plan_start(struct plan *plan, struct pace *pace, double seconds)
{
    const struct scenario *scenario = plan->scenario;
    pace->firm = plan->duration > 0 && !plan->is_lenient;
    if (!plan->trials && plan->duration <= 0) {
        plan->trials = scenario->trials;
        if (!plan->trials && scenario->plan)
            plan->duration = PLAN_DURATION;
        else if (!plan->trials && scenario->oom.mode != FAULT_SWEEP && scenario->schedule != SCHEDULE_RACES)
            plan->trials = scenario->audit || scenario->fill ? 1 : plan->traits->default_trials;
    }
    pace->duration = plan->duration > 0 ? MAX(plan->duration - seconds, A_MOMENT) : 0;
    plan->progress = g_new0(struct progress, part_count);
    for (size_t i = 0; i < part_count; i++) {
        bool can_run =
            (!parts[i].passes || plan->hunt) && !(parts[i].needs_threads && scenario->single_threaded);
        can_run &= !plan->traits->steps_tests || suits_test(plan, &parts[i]);
        plan->progress[i].over = !can_run || !part_is_chosen(&parts[i], plan->only, plan->skip);
        if (parts[i].hunts && plan->hunt) {
            plan->hunt->is_wanted =
                scenario->plan ? !plan->progress[i].over : scenario->schedule == SCHEDULE_RACES;
            plan->hunt->is_forbidden = scenario->plan && !part_is_chosen(&parts[i], NULL, plan->skip);
        }
    }
    if (scenario->plan && !plan->trials && !plan->only && !plan->traits->steps_tests &&
        !plan->progress[0].over)
        plan->opening = opening_for(pace);
    if (plan->hunt)
        plan->hunt->is_hasty = plan->opening.is_on;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; plan->progress && i < part_count; i++)
        sweep_free(&plan->progress[i].sweep);
    g_free(plan->progress);
}

static bool aim_sweep(const struct plan *plan, struct sweep *sweep, const struct rerunner *rerunner,
                      bool repeats, struct planned *next)
{
    /* One seed for the count and for every trial, so that a step makes the same allocations. */
    next->trial.seed = trial_seed(plan->seed, plan->scenario->name, 0);
    if (!sweep->sites) {
        struct trial base = next->trial;
        if (next->part && !plan->trials && rerunner->knowledge->pace.longest_gap > SLOW_FIRST_CALL)
            base.mix.oom.phase = PHASE_WARM;
        sweep_count(sweep, rerunner, &base);
    }
    next->site = sweep_next(sweep, repeats, &next->trial);
    next->sweep = next->site ? sweep : NULL;
    return next->site != NULL;
}

/* For whatever next needs one, which is the naming of a race where a survey suggests that. */
static void foresee_new_process(const struct plan *plan, const struct rerunner *rerunner)
{
    const struct hold *suspect = plan->hunt ? holds_find_suspect(&plan->hunt->holds) : NULL;
    struct trial fresh = suspect ? hunt_naming(rerunner, suspect)
                                 : trial_of_scenario(plan->scenario, plan->traits, plan->seed, 0);
    foresee(rerunner, &fresh, 1);
}

static bool next_of_sweep(struct plan *plan, const struct rerunner *rerunner, struct planned *next)
{
    const struct scenario *scenario = plan->scenario;
    if (scenario->schedule == SCHEDULE_MIXED) {
        next->trial.mix.schedule = SCHEDULE_PLAIN;
        next->trial.mix.switch_interval = scenario->switch_interval;
    }
    /* The first is for the reference, and the second for a confirmation. */
    if (plan->next_number < 2)
        foresee_new_process(plan, rerunner);
    if (aim_sweep(plan, &plan->progress[0].sweep, rerunner,
                  scenario->oom.every || plan->trials || plan->duration > 0, next))
        return true;
    /* A test has had its calm trial, and may have no call site that an earlier one had not. */
    if (next->trial.number > 0 || plan->traits->steps_tests)
        return false;
    /* With nothing to fail, one calm trial still shows whether the workload runs at all. */
    if (rerunner->knowledge->sources.count || !plan->traits->takes_steps)
        knowledge_pass_over(rerunner->knowledge, "failed allocations",
                            "The step makes no allocation that passes the sweep's filters.");
    /* A step may well need no memory of the host's. With none of a device's, the device was never used. */
    if (scenario->oom.allocator == ALLOCATOR_DEVICE)
        plan->futile = NOTHING_ON_DEVICE;
    next->trial = trial_without_faults(&next->trial);
    return true;
}

static bool next_of_hunt(const struct plan *plan, const struct rerunner *rerunner, struct planned *next)
{
    bool has_budget = plan->trials || plan->duration > 0;
    size_t rounds = next->part ? HUNT_ROUNDS : has_budget ? SIZE_MAX : 1;
    bool found = hunt_next(rerunner, rounds, !plan->trials && rounds != SIZE_MAX, &next->trial);
    next->trial.number = plan->next_number;
    return found;
}

static bool shares_slow_load(const struct knowledge *knowledge)
{
    return knowledge->sharing.served && knowledge->pace.cold_start > LARGE_LOAD_SECONDS;
}

static bool is_owed_turn(const struct plan *plan, const struct part *part, const struct pace *pace)
{
    const struct progress *progress = &plan->progress[part - parts];
    bool has_head_start = part->hunts && !plan->trials &&
                          progress->seconds < HUNT_HEAD_START * pace->duration &&
                          !pace_is_past_deadline(pace);
    return !progress->over && (progress->turns < part->at_least || has_head_start) &&
           !(pace->firm && pace_is_past_deadline(pace));
}

/* NULL once the opening is over. */
static const struct part *choose_opener(const struct plan *plan, const struct pace *pace)
{
    const struct part *part;
    for (size_t place = 0; (part = opening_part(&plan->opening, place)); place++) {
        const struct progress *progress = &plan->progress[part - parts];
        bool goes_on = part->sweeps && !progress->over && !pace_is_past_deadline(pace);
        if ((goes_on || is_owed_turn(plan, part, pace)) &&
            opening_wants(&plan->opening, place, progress->seconds, pace))
            break;
    }
    return part;
}

/* The part that has had least of its share: of the time, or for a fixed number of trials, of the turns. */
static const struct part *choose_part(const struct plan *plan, const struct knowledge *knowledge)
{
    const struct pace *pace = &knowledge->pace;
    const struct part *opener = choose_opener(plan, pace);
    if (opener)
        return opener;
    /* Each further load would lengthen the default budget, so such parts then come last. */
    bool spares_loads = !pace->firm && !plan->trials && shares_slow_load(knowledge);
    const struct part *best = NULL;
    double best_use = G_MAXDOUBLE;
    for (size_t i = 0; i < part_count; i++) {
        const struct progress *progress = &plan->progress[i];
        double turns = (double)progress->turns;
        double use = (plan->trials ? turns : progress->seconds + 1e-3 * turns) / parts[i].weight;
        use += spares_loads && parts[i].loads_anew ? pace->duration : 0;
        if (is_owed_turn(plan, &parts[i], pace))
            return &parts[i];
        if (!progress->over && use < best_use) {
            best = &parts[i];
            best_use = use;
        }
    }
    return pace_is_past_deadline(pace) ? NULL : best;
}

/* The cases are not known until a trial has loaded the workload. */
static size_t count_cases(const struct rerunner *rerunner, struct trial plain)
{
    plain.survey = true;
    if (!rerunner->knowledge->sources.count) {
        struct observation seen = rerun(rerunner, &plain);
        observation_free(&seen);
    }
    return knowledge_case_count(rerunner->knowledge);
}

/* A trial that fails allocations can't be cut short, since it is judged by its last steps. */
static bool sweep_fits(const struct sweep *sweep, const struct knowledge *knowledge)
{
    double pass = knowledge->pace.step_seconds * (double)knowledge_case_count(knowledge);
    return !knowledge->pace.firm ||
           pass * (SWEEP_PASSES + (sweep->sites ? 0 : CENSUS_PASSES)) <= pace_time_left(&knowledge->pace);
}

/* Nor can one that follows writes or blocks. Without a budget of the user's, its first turn may go past the
 * end. */
static bool part_fits(const struct plan *plan, const struct part *part, const struct knowledge *knowledge)
{
    const struct pace *pace = &knowledge->pace;
    const struct progress *progress = &plan->progress[part - parts];
    double seconds = pace->step_seconds * (double)knowledge_case_count(knowledge) * part->passes;
    if (part->sweeps)
        return sweep_fits(&progress->sweep, knowledge);
    return !part->passes || progress->turns || pace->duration <= 0 ||
           seconds <= (pace->firm ? pace_time_left(pace) : pace->duration);
}

static bool is_single_threaded(const struct plan *plan)
{
    return plan->scenario->single_threaded || parts_skip_threads(plan->skip);
}

/* A scenario that asks only for what needs threads is refused when it is read. */
static uint32_t ways_for(const struct plan *plan, uint32_t wanted)
{
    return is_single_threaded(plan) ? provocations_for_one_thread(wanted) : wanted;
}

static void provoke(const struct plan *plan, const struct pace *pace, uint32_t wanted, int64_t turn,
                    struct trial *trial)
{
    trial->mix.single_threaded = is_single_threaded(plan);
    trial->mix.schedule = plan->scenario->plan ? SCHEDULE_MIXED : plan->scenario->schedule;
    trial->mix.switch_interval = plan->scenario->switch_interval;
    provocation_shape(trial, ways_for(plan, wanted), turn);
    trial->seconds = MIN(trial->seconds, MAX(pace_time_left(pace), LARGE_TRIAL_SECONDS));
}

static bool next_of_part(struct plan *plan, const struct rerunner *rerunner, struct planned *next)
{
    const struct part *part = next->part;
    struct progress *progress = &plan->progress[part - parts];
    const struct trial plain = next->trial;
    struct trial *trial = &next->trial;
    trial->mix.steps = PLAN_STEPS;
    trial->seconds = shares_slow_load(rerunner->knowledge) ? LARGE_TRIAL_SECONDS : PLAN_TRIAL_SECONDS;
    trial->measure_memory = false;
    if (!suits_device(plan, part, rerunner->knowledge)) {
        progress->over = true;
    } else if (!part_fits(plan, part, rerunner->knowledge)) {
        progress->over = progress->did_not_fit = true;
    } else if (part->hunts) {
        progress->over = !next_of_hunt(plan, rerunner, next);
    } else if (part->provokes) {
        provoke(plan, &rerunner->knowledge->pace, ways_named(part->name), progress->turns, trial);
    } else if (part->sweeps) {
        trial->mix.oom.mode = FAULT_SWEEP;
        trial->mix.oom.allocator = part->allocator;
        trial->mix.oom.burst = part->allocator == ALLOCATOR_DEVICE ? BURST_FOREVER : 0;
        trial->lenient = true;
        progress->over = !aim_sweep(plan, &progress->sweep, rerunner, true, next);
    } else if (part->arrange_cases) {
        progress->over = !part->arrange_cases(trial, progress->turns, count_cases(rerunner, plain));
    } else {
        part->shape(trial, progress->turns);
    }
    if (plan->traits->steps_tests && plan->duration > 0)
        trial->seconds = MIN(trial->seconds, plan->duration / TRIALS_IN_A_TEST);
    if (progress->over) {
        *trial = plain;
        return false;
    }
    if (opening_shorten(&plan->opening, part, &rerunner->knowledge->pace, trial))
        return true;
    /* An audit goes through all that pytest has collected, so a test gets only the likelier of the two. */
    progress->over = ++progress->turns == part->turns || (plan->traits->steps_tests && trial->audit.task);
    return true;
}

static bool device_sweep_was_idle(const struct plan *plan)
{
    for (size_t i = 0; i < part_count; i++)
        if (parts[i].needs_gpu && plan->progress[i].sweep.sites && !plan->progress[i].sweep.sites->len)
            return true;
    return false;
}

/* For a plan that gave no trial. Returns whether there is time for a calm one, as a sweep would have. */
static bool note_futile(struct plan *plan)
{
    bool fits = true;
    for (size_t i = 0; i < part_count; i++)
        fits &= !plan->progress[i].did_not_fit;
    plan->futile = !fits ? "None of the chosen parts of the plan fitted in the budget."
                   : device_sweep_was_idle(plan)
                       ? NOTHING_ON_DEVICE
                       : "None of the chosen parts of the plan had anything to try.";
    return fits;
}

/* What is set up on first use can go wrong only in a process that has yet to take a step. */
static bool may_follow(const struct plan *plan, const struct planned *next)
{
    const struct trial *trial = &next->trial;
    const struct part *part = next->part;
    bool fails_first_call = trial->mix.oom.mode == FAULT_NTH && trial->mix.oom.phase != PHASE_WARM;
    bool is_of_first_calls = trial->way == WAY_FIRST_CALLS || trial->way == WAY_LOCKS_FIRST;
    return !fails_first_call && !is_of_first_calls && !trial->order_length && !trial->measure_memory &&
           !(part && part->meets_first_calls && plan->progress[part - parts].turns <= part->at_least);
}

bool plan_next(struct plan *plan, const struct rerunner *rerunner, struct planned *next)
{
    const struct scenario *scenario = plan->scenario;
    const struct pace *pace = &rerunner->knowledge->pace;
    if ((plan->trials && plan->next_number >= plan->trials) ||
        (!scenario->plan && pace_is_past_deadline(pace)))
        return false;
    *next =
        (struct planned){.trial = trial_of_scenario(scenario, plan->traits, plan->seed, plan->next_number)};
    if (scenario->provoke && !scenario->plan)
        provoke(plan, pace, scenario->provoke, plan->next_number, &next->trial);
    bool found =
        !scenario->plan && (scenario->schedule == SCHEDULE_RACES
                                ? next_of_hunt(plan, rerunner, next)
                                : scenario->oom.mode != FAULT_SWEEP || next_of_sweep(plan, rerunner, next));
    while (scenario->plan && !found && (next->part = choose_part(plan, rerunner->knowledge)))
        found = next_of_part(plan, rerunner, next);
    if (scenario->plan && !found && !plan->next_number && !plan->traits->steps_tests)
        found = note_futile(plan);
    if (!next->site && !trial_race_task(&next->trial) && !next->trial.audit.task && !next->trial.fill.on)
        next->trial.may_follow = may_follow(plan, next);
    /* The built-in plan's first trial leaves time for the fresh processes that its outputs are held against.
     */
    if (pace->firm && !trial_has_faults(&next->trial))
        next->trial.time_limit =
            MAX(pace_time_left(pace) / (scenario->plan && pace->deadline <= 0 ? 2 : 1), A_MOMENT);
    if (found && plan->opening.is_on && plan->next_number < 2)
        foresee_new_process(plan, rerunner);
    plan->next_number += found;
    return found;
}

static void list_untried_ways(GString *names, uint32_t chosen, int64_t turns)
{
    for (; turns && turns < __builtin_popcount(chosen); turns++)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                               ways[provocation_in_turn(chosen, turns)].name);
}

bool plan_list_unchecked(const struct plan *plan, struct knowledge *knowledge)
{
    g_autoptr(GString) names = g_string_new("");
    if (!plan->scenario->plan)
        list_untried_ways(names, ways_for(plan, plan->scenario->provoke), plan->next_number);
    for (size_t i = 0; plan->scenario->plan && i < part_count; i++) {
        const struct progress *progress = &plan->progress[i];
        bool has_nothing_to_try =
            !suits_device(plan, &parts[i], knowledge) ||
            (parts[i].arrange_cases && knowledge->sources.count && knowledge_case_count(knowledge) == 1);
        if (!progress->turns && (!progress->over || progress->did_not_fit) && !has_nothing_to_try)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", parts[i].name);
        if (parts[i].provokes)
            list_untried_ways(names, ways_for(plan, ways_named(parts[i].name)), progress->turns);
    }
    if (names->len)
        unchecked_add(&knowledge->unchecked, "parts", "These did not fit in the budget: %s.", names->str);
    /* Unless it was asked for by name, that only means that the workload has no use for the GPU. */
    if (plan->only && strstr(plan->only, "oom-device") && !plan->futile && device_sweep_was_idle(plan))
        unchecked_add(&knowledge->unchecked, "failed allocations", NOTHING_ON_DEVICE);
    if (knowledge->stops.tried < knowledge->stops.count)
        unchecked_add(&knowledge->unchecked, "lock order",
                      "The time ran out before a thread had been held at %" PRIu64 " of the %" PRIu64
                      " places where the steps take a lock or the GIL.",
                      knowledge->stops.count - knowledge->stops.tried, knowledge->stops.count);
    if (plan->hunt)
        hunt_list_unchecked(plan->hunt, knowledge);
    bool none_whole = knowledge->pace.any_cut_short && !knowledge->pace.any_whole;
    if (none_whole)
        unchecked_add(&knowledge->unchecked, "steps",
                      "The time ran out before any trial had taken all its steps.");
    return !none_whole;
}

void plan_charge(struct plan *plan, const struct planned *planned, double seconds)
{
    if (planned->part)
        plan->progress[planned->part - parts].seconds += seconds;
}

bool plan_excuse(const struct planned *planned, struct knowledge *knowledge, const char *reason)
{
    if (!planned->part || planned->trial.mix.host != HOST_CALLBACK)
        return false;
    /* Some workloads can be set up on the main thread alone, such as those that handle signals. */
    g_autofree char *cause = text_last_line(reason);
    g_autofree char *why = g_strdup_printf(
        "The callback host was left out, since the workload can't be set up on another thread: %s", cause);
    knowledge_pass_over(knowledge, "hosts", why);
    return true;
}
