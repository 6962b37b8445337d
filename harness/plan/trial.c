#include "plan/trial.h"

#include "scenario/save.h"
#include "util/seeds.h"

enum { DEFAULT_STEPS = 200, DEFAULT_REQUESTS = 16 };
#define DEFAULT_SECONDS 1.0

uint64_t trial_seed(uint64_t run_seed, const char *scenario_name, int64_t number)
{
    return hash_mix(hash_text(run_seed, scenario_name), (uint64_t)number) >> 33;
}

uint64_t trial_pick(const struct trial *trial, uint64_t question, uint64_t choices)
{
    return hash_mix(trial->seed, question) % choices;
}

static void choose_schedule(struct trial *trial)
{
    static const enum schedule in_turn[MIXED_SCHEDULES] = {SCHEDULE_PLAIN, SCHEDULE_DELAYS, SCHEDULE_SERIAL};
    static const double intervals[] = {0, 1e-6, 50e-6, 1e-3};
    struct scenario *mix = &trial->mix;
    if (mix->schedule == SCHEDULE_MIXED) {
        mix->schedule = trial_is_concurrent(trial) ? in_turn[(uint64_t)trial->number % COUNT_OF(in_turn)]
                                                   : SCHEDULE_PLAIN;
        if (trial->traits->has_own_threads)
            mix->schedule = trial->number % 2 || trial->traits->serves ? SCHEDULE_PLAIN : SCHEDULE_DELAYS;
        if (mix->switch_interval <= 0 && trial->number > 0 && mix->schedule != SCHEDULE_SERIAL &&
            !trial->traits->serves && trial_is_concurrent(trial))
            mix->switch_interval = intervals[trial_pick(trial, 3, COUNT_OF(intervals))];
    }
    if (trial->traits->has_own_threads && mix->schedule == SCHEDULE_SERIAL)
        mix->schedule = SCHEDULE_DELAYS;
}

static void choose_faults(struct trial *trial)
{
    struct fault_settings *faults = &trial->mix.oom;
    if (trial->mix.oom_threads && faults->mode == FAULT_NONE)
        faults->mode = FAULT_RANDOM;
    if (faults->mode == FAULT_NTH && !faults->nth)
        faults->nth = (uint64_t)trial->number + 1;
    /* A caching allocator absorbs a single failure: it frees its cache and tries again. */
    if (!faults->burst && faults->allocator == ALLOCATOR_DEVICE && faults->mode != FAULT_RANDOM &&
        faults->mode != FAULT_BUDGET)
        faults->burst = BURST_FOREVER;
}

struct trial trial_of_scenario(const struct scenario *scenario, const struct subject_traits *traits,
                               uint64_t run_seed, int64_t number)
{
    struct trial trial = {.mix = *scenario, .traits = traits, .number = number, .passes = 2};
    trial.seed = trial_seed(run_seed, scenario->name, number);
    /* One trial in a real process covers start-up and shutdown. */
    trial.fresh = trial.finalize = number == 0 && !traits->steps_tests;
    trial.order_length = MIN(scenario->order.count, MAX_ORDER_LENGTH);
    for (size_t i = 0; i < trial.order_length; i++)
        trial.order[i] = (uint16_t)scenario->order.items[i];
    if (!trial.mix.steps) {
        trial.mix.steps = traits->serves ? DEFAULT_REQUESTS : DEFAULT_STEPS;
        trial.seconds = DEFAULT_SECONDS;
    }
    choose_schedule(&trial);
    choose_faults(&trial);
    trial.measure_memory = !trial_is_concurrent(&trial) && !trial_has_faults(&trial) &&
                           !scenario->memory_checks && number == 0 && !traits->steps_tests;
    if (scenario->audit)
        return trial_for_audit(&trial, AUDIT_LEAKS, scenario->audit == AUDIT_MODE_THREADS);
    return scenario->fill ? trial_with_fills(&trial, (uint8_t)scenario->fill) : trial;
}

bool trial_is_concurrent(const struct trial *trial)
{
    return trial->mix.inference_threads + trial->mix.churn_threads + trial->mix.oom_threads > 1 ||
           trial->traits->has_own_threads || trial->way;
}

bool trial_starts_pristine(const struct trial *trial)
{
    return trial->number == 0 && trial->fresh && !trial_is_concurrent(trial) && !trial_has_faults(trial) &&
           !trial->mix.memory_checks && !trial->fill.on && !trial->audit.task;
}

bool trial_needs_new_process(const struct trial *trial)
{
    /* Shutting down is tested in real processes alone: Python 3.8 itself gets that wrong after a fork. */
    return !trial->traits->takes_steps || !trial->mix.fork || trial->fresh || trial_shuts_down(trial) ||
           trial->debugged || trial->mix.host == HOST_CALLBACK;
}

bool trial_shuts_down(const struct trial *trial)
{
    return trial->finalize || way_belongs_to(trial->way, "shutdown");
}

bool trial_follows_blocks(const struct trial *trial)
{
    return (trial_race_task(trial) && trial->race.ledger) || trial->audit.task == AUDIT_LEAKS;
}

bool trial_has_faults(const struct trial *trial)
{
    return trial->mix.oom.mode != FAULT_NONE;
}

enum race_task trial_race_task(const struct trial *trial)
{
    bool fits = trial->mix.schedule == SCHEDULE_RACES && trial->mix.inference_threads == 2;
    return fits ? trial->race.task : RACE_TASK_NONE;
}

struct trial trial_on_one_thread(const struct trial *trial)
{
    struct trial alone = *trial;
    alone.mix.inference_threads = 1;
    alone.mix.churn_threads = 0;
    alone.mix.schedule = SCHEDULE_PLAIN;
    alone.mix.switch_interval = 0;
    alone.way = ways[trial->way].reach == REACH_TIMING ? WAY_NONE : trial->way;
    return alone;
}

struct trial trial_without_faults(const struct trial *trial)
{
    struct trial calm = *trial;
    calm.mix.oom = (struct fault_settings){.probability = trial->mix.oom.probability};
    calm.mix.oom_threads = 0;
    return calm;
}

struct trial trial_with_blind_delays(const struct trial *trial)
{
    struct trial blind = *trial;
    blind.mix.schedule = SCHEDULE_BLIND;
    blind.mix.steps = DEFAULT_STEPS;
    blind.seconds = DEFAULT_SECONDS;
    return blind;
}

struct trial trial_unexamined(const struct trial *trial)
{
    struct trial plain = *trial;
    plain.survey &= !trial->audit.task;
    plain.audit = (struct audit_settings){0};
    plain.fill = (struct fill_settings){0};
    plain.mix.audit = AUDIT_MODE_NONE;
    plain.mix.fill = 0;
    plain.way = WAY_NONE;
    return plain;
}

static struct trial one_calm_pass(const struct trial *trial)
{
    struct trial plain = trial_unexamined(trial), alone = trial_on_one_thread(&plain),
                 calm = trial_without_faults(&alone);
    calm.fresh = calm.own_caches = calm.finalize = calm.measure_memory = calm.mix.memory_checks =
        calm.may_follow = false;
    calm.mix.steps = 0;
    calm.passes = 1;
    calm.seconds = 0;
    return calm;
}

struct trial trial_for_audit(const struct trial *trial, enum audit_task task, bool new_threads)
{
    struct trial audit = one_calm_pass(trial);
    audit.audit = (struct audit_settings){task, .new_threads = new_threads};
    audit.mix.audit = new_threads ? AUDIT_MODE_THREADS : AUDIT_MODE_STEPS;
    audit.fresh = task == AUDIT_LEAKS && !trial->traits->steps_tests;
    /* The requests that make a pass. */
    audit.mix.steps = trial->traits->serves ? trial->mix.steps : 0;
    audit.survey = true;
    return audit;
}

const uint8_t trial_fill_bytes[3] = {0xff, 0x7f, 0x3c};

struct trial trial_with_fills(const struct trial *trial, uint8_t byte)
{
    struct trial filled = one_calm_pass(trial);
    filled.fill = (struct fill_settings){true, .byte = byte};
    filled.mix.fill = byte;
    /* All of a scenario's take the same steps, since they share their references. */
    filled.order_length = MIN(trial->mix.order.count, MAX_ORDER_LENGTH);
    for (size_t i = 0; i < filled.order_length; i++)
        filled.order[i] = (uint16_t)trial->mix.order.items[i];
    return filled;
}

struct trial trial_of_cases(const struct trial *trial, const uint16_t *cases, size_t count)
{
    struct trial calm = one_calm_pass(trial);
    calm.fresh = calm.own_caches = true;
    calm.mix.steps = (int64_t)count;
    calm.order_length = count;
    memcpy(calm.order, cases, count * sizeof *cases);
    return calm;
}

bool trial_save_scenario(const struct trial *trial, const char *path, const char *comment, struct error *err)
{
    struct scenario saved = trial->mix;
    int64_t order[MAX_ORDER_LENGTH];
    for (size_t i = 0; i < trial->order_length; i++)
        order[i] = trial->order[i];
    saved.order = (struct numbers){trial->order_length ? order : NULL, trial->order_length};
    saved.expect = (struct expectations){0};
    saved.plan = saved.each_test = false;
    saved.trials = 0;
    saved.provoke = trial->way ? WAY_BIT(trial->way) : 0;
    saved.single_threaded = trial->way && saved.inference_threads == 1;
    /* A call site is named by offsets, which the next build changes. A sweep finds it again. */
    if (saved.oom.site) {
        saved.oom.mode = FAULT_SWEEP;
        saved.oom.site = saved.oom.nth = 0;
    }
    const struct race_settings *race = &trial->race;
    g_autofree char *function =
        trial_race_task(trial) == RACE_TASK_HOLD ? write_function(trial->write->event) : NULL;
    if (function)
        saved.hold = (struct hold_wish){function,   race->site.offset, race->nth,
                                        race->warm, race->before,      race->crossed};
    else if (saved.schedule != SCHEDULE_RACES)
        saved.hold = (struct hold_wish){0};
    return scenario_save(&saved, path, comment, err);
}
