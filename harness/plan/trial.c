#include "plan/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scenario/save.h"
#include "util/seeds.h"

enum { DEFAULT_STEPS = 200 };
#define DEFAULT_SECONDS 1.0

uint64_t trial_seed(uint64_t run_seed, const char *scenario_name, int64_t number)
{
    return hash_mix(hash_text(run_seed, scenario_name), (uint64_t)number) >> 33;
}

static void choose_schedule(struct trial *trial)
{
    static const enum schedule in_turn[] = {SCHEDULE_PLAIN, SCHEDULE_DELAYS, SCHEDULE_SERIAL};
    static const double intervals[] = {0, 1e-6, 50e-6, 1e-3};
    struct scenario *mix = &trial->mix;
    if (mix->schedule == SCHEDULE_MIXED) {
        mix->schedule = trial_is_concurrent(trial) ? in_turn[(uint64_t)trial->number % COUNT_OF(in_turn)]
                                                   : SCHEDULE_PLAIN;
        if (mix->program.count)
            mix->schedule = trial->number % 2 ? SCHEDULE_PLAIN : SCHEDULE_DELAYS;
        if (mix->switch_interval <= 0 && trial->number > 0 && mix->schedule != SCHEDULE_SERIAL &&
            trial_is_concurrent(trial))
            mix->switch_interval = intervals[hash_mix(trial->seed, 3) % COUNT_OF(intervals)];
    }
    /* A program's threads are its own, and can't be made to take turns. */
    if (mix->program.count && mix->schedule == SCHEDULE_SERIAL)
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

struct trial trial_of_scenario(const struct scenario *scenario, uint64_t run_seed, int64_t number)
{
    struct trial trial = {.mix = *scenario, .number = number, .passes = 2};
    trial.seed = trial_seed(run_seed, scenario->name, number);
    /* One trial in a real process covers start-up and shutdown. */
    trial.fresh = trial.finalize = number == 0;
    for (; trial.order_length < scenario->order.count && trial.order_length < MAX_ORDER_LENGTH;
         trial.order_length++)
        trial.order[trial.order_length] = (uint16_t)scenario->order.items[trial.order_length];
    if (!trial.mix.steps) {
        trial.mix.steps = DEFAULT_STEPS;
        trial.seconds = DEFAULT_SECONDS;
    }
    choose_schedule(&trial);
    choose_faults(&trial);
    trial.measure_memory =
        !trial_is_concurrent(&trial) && !trial_has_faults(&trial) && !scenario->memory_checks && number == 0;
    return trial;
}

bool trial_is_concurrent(const struct trial *trial)
{
    return trial->mix.inference_threads + trial->mix.churn_threads + trial->mix.oom_threads > 1 ||
           trial->mix.program.count;
}

bool trial_starts_pristine(const struct trial *trial)
{
    return trial->number == 0 && trial->fresh && !trial_is_concurrent(trial) && !trial_has_faults(trial) &&
           !trial->mix.memory_checks;
}

bool trial_has_faults(const struct trial *trial)
{
    return trial->mix.oom.mode != FAULT_NONE;
}

struct trial trial_on_one_thread(const struct trial *trial)
{
    struct trial alone = *trial;
    alone.mix.inference_threads = 1;
    alone.mix.churn_threads = 0;
    alone.mix.schedule = SCHEDULE_PLAIN;
    alone.mix.switch_interval = 0;
    return alone;
}

struct trial trial_without_faults(const struct trial *trial)
{
    struct trial calm = *trial;
    calm.mix.oom = (struct fault_settings){.probability = trial->mix.oom.probability};
    calm.mix.oom_threads = 0;
    return calm;
}

struct trial trial_of_cases(const struct trial *trial, const uint16_t *cases, size_t count)
{
    struct trial alone = trial_on_one_thread(trial), calm = trial_without_faults(&alone);
    calm.fresh = calm.own_caches = true;
    calm.finalize = calm.measure_memory = calm.mix.memory_checks = false;
    calm.mix.steps = (int64_t)count;
    calm.passes = 1;
    calm.seconds = 0;
    calm.order_length = count;
    memcpy(calm.order, cases, count * sizeof *cases);
    return calm;
}

struct instructions trial_make_order(const struct trial *trial)
{
    const struct scenario *mix = &trial->mix;
    struct instructions order = {
        .magic = PROTOCOL_MAGIC,
        .program = mix->program.count > 0,
        .guard = mix->guard,
        .memory_checks = mix->memory_checks,
        .measure_memory = trial->measure_memory,
        .finalize = trial->finalize,
        .trap = trial->debugged,
        .census = trial->census,
        .churn_python = mix->churn_python,
        .churn_malloc = mix->churn_malloc,
        .inference_threads = mix->inference_threads,
        .churn_threads = mix->churn_threads,
        .oom_threads = mix->oom_threads,
        .host = mix->host,
        .schedule = mix->schedule,
        .switch_interval = mix->switch_interval,
        .seed = trial->seed,
        .steps = mix->steps,
        .passes = trial->passes,
        .seconds = trial->seconds,
        .faults = mix->oom,
        .order_length = (uint32_t)trial->order_length,
    };
    memcpy(order.case_order, trial->order, sizeof order.case_order);
    snprintf(order.workload, sizeof order.workload, "%s", mix->workload ? mix->workload : "");
    return order;
}

bool trial_save_scenario(const struct trial *trial, const char *path, const char *comment, struct error *err)
{
    struct scenario saved = trial->mix;
    saved.plan = false;
    saved.expect = (struct expectations){0};
    saved.trials = 0;
    saved.order = (struct numbers){0};
    for (size_t i = 0; i < trial->order_length; i++)
        list_add(&saved.order, trial->order[i]);
    /* A call site is named by offsets, which the next build changes. A sweep finds it again. */
    if (saved.oom.site) {
        saved.oom.mode = FAULT_SWEEP;
        saved.oom.site = saved.oom.nth = 0;
    }
    bool ok = scenario_save(&saved, path, comment, err);
    g_free(saved.order.items);
    return ok;
}

json_t *trial_to_json(const struct trial *trial)
{
    json_t *rest =
        json_pack("{sIsIsssisbsbsbsb}", "number", (json_int_t)trial->number, "seed", (json_int_t)trial->seed,
                  "schedule", schedule_names[trial->mix.schedule], "passes", trial->passes, "own_caches",
                  trial->own_caches, "finalize", trial->finalize, "measure_memory", trial->measure_memory,
                  "lenient", trial->lenient);
    if (trial->mix.oom.site) {
        json_object_set_new(rest, "site", json_textf("%016llx", (unsigned long long)trial->mix.oom.site));
        json_object_set_new(rest, "nth", json_integer((json_int_t)trial->mix.oom.nth));
    }
    return rest;
}

struct trial trial_from_json(const struct scenario *saved, const json_t *rest)
{
    struct trial trial = trial_of_scenario(saved, 0, 0);
    int64_t passes = json_get_integer(rest, "passes");
    trial.number = json_get_integer(rest, "number");
    trial.seed = (uint64_t)json_get_integer(rest, "seed");
    trial.passes = passes >= 1 && passes <= 1000 ? (int)passes : 1;
    trial.mix.steps = saved->steps;
    trial.seconds = 0;
    trial.own_caches = json_get_flag(rest, "own_caches");
    trial.finalize = json_get_flag(rest, "finalize");
    trial.measure_memory = json_get_flag(rest, "measure_memory");
    trial.lenient = json_get_flag(rest, "lenient");
    if (*json_get_text(rest, "site")) {
        trial.mix.oom.mode = FAULT_NTH;
        trial.mix.oom.site = strtoull(json_get_text(rest, "site"), NULL, 16);
        trial.mix.oom.nth = (uint64_t)json_get_integer(rest, "nth");
    }
    return trial;
}
