#include "campaign/cost.h"

#include "subject/kinds.h"
#include "util/clock.h"
#include "util/interrupt.h"

/* Four against four lie wholly apart by chance one time in 35. */
enum { LEAST_ROUNDS = 4, MOST_ROUNDS = 7, LEAST_PASSES = 5 };
#define STEPPING_SECONDS 0.25

struct side {
    const char *name;
    struct subject subject;
    double step_seconds[MOST_ROUNDS], peak_bytes[MOST_ROUNDS];
    size_t count;
};

static struct trial timed_trial(const struct subject *subject, double seconds)
{
    struct trial first =
        trial_of_scenario(subject->scenario, subject->kind->traits, subject->options.seed, 0);
    struct trial alone = trial_on_one_thread(&first), trial = trial_without_faults(&alone);
    trial.fresh = trial.survey = trial.measure_cost = true;
    trial.finalize = trial.measure_memory = trial.mix.memory_checks = trial.mix.guard = false;
    trial.mix.steps = MAX_REPEATS;
    trial.passes = LEAST_PASSES;
    trial.seconds = MIN(STEPPING_SECONDS, seconds / (2 * LEAST_ROUNDS));
    trial.time_limit = MAX_TIMED_SECONDS;
    return trial;
}

static bool take_sample(struct side *side, double seconds, struct unchecked_list *unchecked)
{
    struct trial trial = timed_trial(&side->subject, seconds);
    AUTO(job) job = {0};
    job_start(&job, &side->subject);
    AUTO(observation) seen = rerun(&job.rerunner, &trial);
    if (seen.interrupted)
        return false;
    if (seen.broken || seen.sightings.count) {
        g_autofree char *why =
            text_last_line(seen.broken ? seen.broken : seen.sightings.items[0]->finding->title);
        unchecked_add(unchecked, "step time", "The step does not run cleanly in the %s environment: %s",
                      side->name, why);
        return false;
    }
    const struct event *event = log_first(evidence_root(&seen.evidence), RECORD_COST);
    if (!event) {
        knowledge_reach(&side->subject.knowledge, LIMIT_TIMED_SECONDS);
        unchecked_add_all(unchecked, &side->subject.knowledge.unchecked);
        return false;
    }
    side->step_seconds[side->count] = 1e-9 * (double)event->record.as.cost.step_nanoseconds;
    side->peak_bytes[side->count++] = (double)event->record.as.cost.peak_bytes;
    return true;
}

/* In the order old, new, new, old, so that a machine that grows busier slows both alike. */
static bool take_samples(struct side *sides, double seconds, struct unchecked_list *unchecked)
{
    double deadline = clock_seconds() + seconds;
    for (int round = 0; round < LEAST_ROUNDS || (round < MOST_ROUNDS && clock_seconds() < deadline); round++)
        if (!take_sample(&sides[round % 2], seconds, unchecked) ||
            !take_sample(&sides[1 - round % 2], seconds, unchecked))
            return false;
    return true;
}

static struct cost *cost_of(struct side *side)
{
    AUTO_OBJECT struct spread *time = spread_of(side->step_seconds, side->count);
    AUTO_OBJECT struct spread *memory = spread_of(side->peak_bytes, side->count);
    return NEW(cost, time, memory->low > 0 ? memory : NULL);
}

void cost_compare(const struct scenario *scenario, const struct campaign_options *options, double seconds,
                  struct result *result)
{
    const struct subject_kind *kind = subject_kind_of(scenario);
    if (!kind->traits->takes_steps || interrupt_received())
        return;
    const char *pythons[] = {result->against->environment->python, options->python};
    struct side sides[] = {{.name = "old"}, {.name = "new"}};
    bool opened = true;
    struct error err;
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        opened &=
            subject_open(&sides[i].subject, kind, scenario,
                         (struct subject_options){pythons[i], .seed = options->seed}, &err) == VERDICT_PASS;
    if (!opened) {
        unchecked_add(&result->unchecked, "step time", "%s", err.message);
    } else if (take_samples(sides, seconds, &result->unchecked)) {
        result->against->before = cost_of(&sides[0]);
        result->against->after = cost_of(&sides[1]);
    }
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        subject_free(&sides[i].subject);
}
