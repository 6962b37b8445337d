#include "plan/plan.h"

#include <string.h>

#include "util/clock.h"

enum { DEFAULT_TRIALS = 20, PLAN_STEPS = 4000 };
#define PLAN_DURATION 30.0
#define PLAN_TRIAL_SECONDS 0.2
/* Beyond this, a first call is mostly compiling or loading, and has far too many allocations to sweep. */
#define SLOW_FIRST_CALL 5.0

struct plan plan_make(struct subject *subject, json_t *result)
{
    const struct scenario *scenario = subject->scenario;
    const struct campaign_options *options = subject->options;
    struct plan plan = {
        .subject = subject, .result = result, .trials = options->trials, .duration = options->duration};
    bool sweeps = scenario->oom.mode == FAULT_SWEEP;
    if (!plan.trials && plan.duration <= 0) {
        plan.trials = scenario->trials;
        if (!plan.trials && scenario->plan)
            plan.duration = PLAN_DURATION;
        else if (!plan.trials && !sweeps)
            plan.trials = scenario->program.count ? 1 : DEFAULT_TRIALS;
    }
    for (size_t i = 0; scenario->plan && i < PART_COUNT; i++)
        plan.parts[i].over = !part_is_chosen(&parts[i], options->only, options->skip) ||
                             (strcmp(parts[i].name, "oom-device") == 0 && !machine_has_gpu() &&
                              !(options->only && strstr(options->only, "oom-device")));
    if (plan.trials && !sweeps && options->shard_count <= 1)
        json_object_set_new(result, "planned_trials", json_integer(plan.trials));
    return plan;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < PART_COUNT; i++)
        sweep_free(&plan->parts[i].sweep);
}

static bool is_past_deadline(const struct plan *plan)
{
    return plan->subject->deadline > 0 && clock_seconds() > plan->subject->deadline;
}

static bool aim_sweep(struct plan *plan, struct sweep *sweep, struct runner *runner, bool repeats,
                      struct planned *next)
{
    if (!sweep->counted) {
        struct trial base = next->trial;
        base.seed = trial_seed(plan->subject->options->seed, base.mix.name, 0);
        if (next->part >= 0 && !plan->trials && plan->subject->longest_gap > SLOW_FIRST_CALL)
            base.mix.oom.phase = PHASE_WARM;
        sweep_count(sweep, runner, &base);
        sweep_describe(sweep, base.mix.oom.allocator, plan->result);
    }
    /* The same seed as when the allocations were counted, so that a step makes the same ones. */
    next->trial.seed = trial_seed(plan->subject->options->seed, next->trial.mix.name, 0);
    next->site = sweep_next(sweep, repeats, &next->trial);
    return next->site != NULL;
}

static bool next_of_sweep(struct plan *plan, struct runner *runner, struct planned *next)
{
    const struct scenario *scenario = plan->subject->scenario;
    if (scenario->schedule == SCHEDULE_MIXED) {
        next->trial.mix.schedule = SCHEDULE_PLAIN;
        next->trial.mix.switch_interval = scenario->switch_interval;
    }
    if (aim_sweep(plan, &plan->parts[0].sweep, runner,
                  scenario->oom.every || plan->trials || plan->duration > 0, next))
        return true;
    if (next->trial.number > 0)
        return false;
    /* With nothing to fail, one calm trial still shows whether the workload runs at all. */
    if (plan->subject->sources.count || scenario->program.count)
        subject_note(plan->subject, "The step makes no allocation that passes the sweep's filters.");
    next->trial = trial_without_faults(&next->trial);
    return true;
}

/* The part that has had least of its share: of the time, or for a fixed number of trials, of the turns. */
static int choose_part(const struct plan *plan)
{
    int best = -1;
    double best_use = 0;
    for (int i = 0; i < PART_COUNT; i++)
        if (!plan->parts[i].over && plan->parts[i].turns < parts[i].at_least)
            return i;
    for (int i = 0; i < PART_COUNT && !is_past_deadline(plan); i++) {
        const struct progress *progress = &plan->parts[i];
        double use =
            (plan->trials ? (double)progress->turns : progress->seconds + 1e-3 * (double)progress->turns) /
            parts[i].weight;
        if (!progress->over && (best < 0 || use < best_use)) {
            best = i;
            best_use = use;
        }
    }
    return best;
}

static bool next_of_plan(struct plan *plan, struct runner *runner, struct planned *next)
{
    const struct trial plain = next->trial;
    while ((next->part = choose_part(plan)) >= 0) {
        const struct part *part = &parts[next->part];
        struct progress *progress = &plan->parts[next->part];
        next->trial = plain;
        next->trial.mix.steps = PLAN_STEPS;
        next->trial.seconds = PLAN_TRIAL_SECONDS;
        next->trial.measure_memory = false;
        /* The cases are not known until a trial has loaded the workload. */
        size_t case_count = subject_case_count(plan->subject);
        bool unknown = !plan->subject->sources.count && strcmp(part->name, "orders") == 0;
        if (unknown) {
            struct outcome outcome;
            struct observation seen = observe_without_outputs(runner, &plain, &outcome);
            case_count = subject_case_count(plan->subject);
            observation_free(&seen);
            outcome_free(&outcome);
        }
        progress->over = !part->shape(&next->trial, progress->turns, case_count) ||
                         (part->sweeps && !aim_sweep(plan, &progress->sweep, runner, true, next));
        if (!progress->over) {
            progress->turns++;
            return true;
        }
    }
    return false;
}

bool plan_next(struct plan *plan, struct runner *runner, struct planned *next)
{
    struct subject *subject = plan->subject;
    while (plan->busy)
        pthread_cond_wait(&subject->changed, &subject->lock);
    if ((plan->trials && plan->next_number >= plan->trials) ||
        (!subject->scenario->plan && is_past_deadline(plan)))
        return false;
    *next = (struct planned){trial_of_scenario(subject->scenario, subject->options->seed, plan->next_number),
                             -1, NULL};
    next->trial.echo = subject->options->echo && subject->scenario->program.count && plan->next_number == 0;
    plan->busy = true;
    bool found = subject->scenario->plan                      ? next_of_plan(plan, runner, next)
                 : subject->scenario->oom.mode == FAULT_SWEEP ? next_of_sweep(plan, runner, next)
                                                              : true;
    plan->busy = false;
    pthread_cond_broadcast(&subject->changed);
    plan->next_number += found;
    return found;
}

void plan_record(struct plan *plan, const struct planned *planned, const struct observation *seen,
                 double seconds)
{
    if (planned->site)
        sweep_record(planned->site, planned->trial.mix.oom.allocator, seen->after_fault, plan->result);
    if (planned->part < 0)
        return;
    plan->parts[planned->part].seconds += seconds;
    json_add_integer(json_table(plan->result, "parts"), parts[planned->part].name, 1);
}

bool plan_excuse(struct plan *plan, const struct planned *planned, const char *reason)
{
    if (planned->part < 0 || planned->trial.mix.host != HOST_CALLBACK ||
        !json_get_integer(plan->result, "trials"))
        return false;
    /* Some workloads can be set up on the main thread alone, such as those that handle signals. */
    const char *end = reason + strlen(reason) - g_str_has_suffix(reason, "\n"), *last = end;
    while (last > reason && last[-1] != '\n')
        last--;
    subject_note(plan->subject,
                 "The callback host was left out, since the workload can't be set up on another thread: %.*s",
                 (int)(end - last), last);
    return true;
}
