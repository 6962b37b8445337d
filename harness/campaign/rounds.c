#include "campaign/rounds.h"

#include "campaign/record.h"
#include "subject/tests.h"
#include "util/clock.h"

/* With no budget of the user's, a suite gets what a workload does, or more if it has many tests. */
#define SUITE_SECONDS 30.0
#define LEAST_SECONDS 1.0
#define FIRST_LOOK_SECONDS 1.0
/* The fewest steps in which a test's plan tells anything. */
enum { FIRST_LOOK_STEPS = 3, STEPS_OF_A_PLAN = 8 };

/* One thing that went unchecked, and how many tests that is true of. */
struct gap {
    char *what, *test, *why;
    size_t count, last;
};

struct rounds {
    struct subject *subject;
    struct plan *plan, whole;
    struct result *result;
    int shard, shard_count;
    enum { UNLISTED, LOOKING, PLANNING, CLOSING, CLOSED, OVER } stage;
    struct strings names;
    size_t at, begun;
    double deadline;     /* or 0 */
    struct scenario own; /* borrows from the whole's */
    LIST_TYPE(gaps, struct gap *) gaps;
    struct unchecked_list of_suite;
};

struct rounds *rounds_open(struct subject *subject, struct plan *plan, struct result *result, int shard,
                           int shard_count)
{
    struct rounds *rounds = g_new(struct rounds, 1);
    *rounds = (struct rounds){subject, plan, *plan, result, shard, shard_count, .stage = UNLISTED};
    return rounds;
}

static bool is_of_shard(const struct rounds *rounds, size_t number)
{
    return rounds->shard_count <= 1 || (int)(number % (size_t)rounds->shard_count) == rounds->shard - 1;
}

static bool is_ours(const struct rounds *rounds, size_t number)
{
    return !record_is_done(rounds->result, (int64_t)number) && is_of_shard(rounds, number);
}

static size_t count_left(const struct rounds *rounds)
{
    size_t count = 0;
    for (size_t number = rounds->at; number < rounds->names.count; number++)
        count += is_ours(rounds, number);
    return count;
}

static void gather_gaps(struct rounds *rounds)
{
    list_foreach (entry, rounds->subject->knowledge.unchecked) {
        struct gap *gap = NULL;
        list_foreach (known, rounds->gaps)
            gap = text_equals(known->what, entry->what) ? known : gap;
        if (!gap) {
            gap = list_add(&rounds->gaps, g_new(struct gap, 1));
            *gap = (struct gap){g_strdup(entry->what), g_strdup(rounds->own.test), g_strdup(entry->why),
                                .last = 0};
        }
        gap->count += gap->last != rounds->begun;
        gap->last = rounds->begun;
    }
    objects_free(&rounds->subject->knowledge.unchecked);
}

static void start_plan(struct rounds *rounds, struct plan plan)
{
    struct subject *subject = rounds->subject;
    struct trial any = trial_of_scenario(&rounds->own, plan.traits, plan.seed, 0);
    hunt_free(&subject->hunt);
    hunt_open(&subject->hunt, &any, &subject->lock);
    plan_free(rounds->plan);
    *rounds->plan = plan;
    rounds->plan->scenario = &rounds->own;
    plan_start(rounds->plan, &subject->knowledge.pace, 0);
}

static void take_own_scenario(struct rounds *rounds)
{
    rounds->own = *rounds->whole.scenario;
    rounds->own.test = rounds->names.items[rounds->at];
}

/* A few calm steps, the first of which is the test as pytest would run it. */
static void begin_look(struct rounds *rounds)
{
    struct subject *subject = rounds->subject;
    take_own_scenario(rounds);
    subject->scenario = &rounds->own;
    g_free(subject->name);
    subject->name = subject->kind->name(&rounds->own);
    knowledge_begin_test(&subject->knowledge);
    rounds->own.plan = false;
    rounds->own.provoke = rounds->own.audit = 0;
    rounds->own.oom.mode = FAULT_NONE;
    rounds->own.schedule = SCHEDULE_PLAIN;
    struct plan look = rounds->whole;
    look.trials = 1;
    look.duration = 0;
    start_plan(rounds, look);
    rounds->stage = LOOKING;
    rounds->begun++;
}

static struct trial first_look(const struct trial *trial)
{
    struct trial alone = trial_on_one_thread(trial), look = trial_without_faults(&alone);
    look.mix.steps = FIRST_LOOK_STEPS;
    look.time_limit = FIRST_LOOK_SECONDS;
    look.is_first_look = true;
    return look;
}

/* Its fixtures may have made something that works on no other. */
static bool passes_on_another_thread(const struct rounds *rounds, struct job *job)
{
    struct trial any = trial_of_scenario(&rounds->own, rounds->whole.traits, rounds->whole.seed, 0);
    struct trial elsewhere = first_look(&any);
    elsewhere.mix.host = HOST_PYTHON;
    elsewhere.mix.steps = 1;
    elsewhere.survey = true;
    AUTO(observation) seen = rerun(&job->rerunner, &elsewhere);
    return !log_first(evidence_root(&seen.evidence), RECORD_EXCEPTION);
}

static double share_of_time(const struct rounds *rounds)
{
    if (rounds->deadline > 0)
        return MAX((rounds->deadline - clock_seconds()) / (double)count_left(rounds), 1e-3);
    bool has_end = rounds->whole.trials || rounds->whole.scenario->trials || !rounds->whole.scenario->plan;
    return has_end ? 0 : MAX(SUITE_SECONDS / (double)rounds->names.count, LEAST_SECONDS);
}

/* Returns whether the test is fit for one. */
static bool begin_plan(struct rounds *rounds, struct job *job)
{
    struct knowledge *knowledge = &rounds->subject->knowledge;
    struct plan plan = rounds->whole;
    plan.duration = share_of_time(rounds);
    plan.only_sweeps = knowledge->standing == TEST_PASSES_ONCE;
    plan.is_lenient = rounds->deadline <= 0 && !knowledge->never_fork;
    if (knowledge->standing < TEST_PASSES_ONCE)
        return false;
    if (plan.duration > 0 &&
        knowledge->pace.step_seconds * STEPS_OF_A_PLAN > MAX(plan.duration, LEAST_SECONDS)) {
        unchecked_add(&knowledge->unchecked, "slow tests",
                      "It takes %s, which leaves time for no more than the guard.",
                      text_seconds(knowledge->pace.step_seconds).text);
        return false;
    }
    int asked = rounds->whole.scenario->test_threads;
    knowledge->most_threads = asked ? MIN(asked, knowledge->most_threads) : knowledge->most_threads;
    bool wants_threads = plan.scenario->plan || plan.scenario->inference_threads > 1 || asked > 1;
    if (wants_threads && !plan.scenario->single_threaded && !plan.only_sweeps &&
        knowledge->most_threads > 1 && !passes_on_another_thread(rounds, job))
        knowledge->most_threads = 1;
    take_own_scenario(rounds);
    if (asked && !plan.scenario->plan)
        rounds->own.inference_threads = asked;
    if (knowledge->most_threads == 1 && wants_threads && !rounds->own.single_threaded)
        unchecked_add(&knowledge->unchecked, "threads",
                      "It is marked or seen not to be fit for them, and had one.");
    rounds->own.single_threaded |= knowledge->most_threads == 1;
    if (knowledge->never_fork)
        unchecked_add(&knowledge->unchecked, "forks",
                      "It has threads, children or subinterpreters once it is set up, so each trial needs a "
                      "new pytest, and few fit.");
    start_plan(rounds, plan);
    rounds->stage = PLANNING;
    return true;
}

static void end_test(struct rounds *rounds)
{
    if (rounds->stage == PLANNING && rounds->subject->knowledge.standing == TEST_PASSES)
        plan_list_unchecked(rounds->plan, &rounds->subject->knowledge);
    gather_gaps(rounds);
    if (rounds->subject->knowledge.standing != TEST_FAILS)
        strings_add(&rounds->subject->passed_tests, rounds->own.test);
    /* For its turn in the closing run. */
    if (rounds->deadline > 0)
        rounds->deadline -= rounds->subject->knowledge.pace.step_seconds;
    record_done(rounds->result, (int64_t)rounds->at++);
}

/* One that an earlier sitting has had is still to be in the closing run. */
static void pass_over_test(struct rounds *rounds)
{
    const char *name = rounds->names.items[rounds->at];
    bool has_passed = is_of_shard(rounds, rounds->at);
    list_foreach (finding, rounds->result->findings)
        has_passed &= finding->minor || !text_equals(finding->test, name);
    if (has_passed)
        strings_add(&rounds->subject->passed_tests, name);
    record_done(rounds->result, (int64_t)rounds->at++);
}

/* Trials end with their steps. Teardown, and what plugins make of a test, show only when pytest runs it. */
static void begin_closing(struct rounds *rounds)
{
    struct subject *subject = rounds->subject;
    subject->scenario = rounds->whole.scenario;
    g_free(subject->name);
    subject->name = subject->kind->name(subject->scenario);
    rounds->stage = CLOSING;
}

static char *list_tests(struct rounds *rounds, struct job *job)
{
    const struct scenario *whole = rounds->whole.scenario;
    char *broken = whole->test ? NULL : tests_list(job, &rounds->names);
    if (whole->test)
        strings_add(&rounds->names, whole->test);
    unchecked_add_all(&rounds->of_suite, &rounds->subject->knowledge.unchecked);
    if (rounds->whole.duration > 0)
        rounds->deadline = clock_seconds() + rounds->whole.duration - rounds->result->seconds +
                           rounds->subject->knowledge.pace.cold_start * 2;
    return broken;
}

bool rounds_advance(struct rounds *rounds, struct job *job, char **broken)
{
    if (rounds->stage == CLOSED) {
        unchecked_add_all(&rounds->of_suite, &rounds->subject->knowledge.unchecked);
        objects_free(&rounds->subject->knowledge.unchecked);
        rounds->stage = OVER;
    }
    if (rounds->stage == OVER || (rounds->stage == LOOKING && begin_plan(rounds, job)))
        return rounds->stage != OVER;
    if (rounds->stage == UNLISTED)
        *broken = list_tests(rounds, job);
    else
        end_test(rounds);
    while (rounds->at < rounds->names.count && !is_ours(rounds, rounds->at))
        pass_over_test(rounds);
    rounds->stage = OVER;
    if (rounds->at < rounds->names.count && rounds->begun && rounds->deadline > 0 &&
        clock_seconds() > rounds->deadline)
        unchecked_add(&rounds->of_suite, "tests", "The time ran out before %zu of the %zu, from %s on.",
                      count_left(rounds), rounds->names.count, rounds->names.items[rounds->at]);
    else if (rounds->at < rounds->names.count && !*broken)
        begin_look(rounds);
    if (rounds->stage == OVER && rounds->subject->passed_tests.count && !rounds->whole.scenario->test)
        begin_closing(rounds);
    return rounds->stage != OVER;
}

bool rounds_plan(struct rounds *rounds, struct job *job, struct planned *planned)
{
    /* It has been found not to pass every time, and the rest of its plan would say so again. */
    bool is_spoilt =
        rounds->stage == PLANNING &&
        rounds->subject->knowledge.standing < (rounds->plan->only_sweeps ? TEST_PASSES_ONCE : TEST_PASSES);
    if (rounds->stage == CLOSING) {
        *planned = (struct planned){.trial = tests_as_program(rounds->subject)};
        rounds->stage = CLOSED;
    } else if ((rounds->stage != LOOKING && rounds->stage != PLANNING) || is_spoilt ||
               !plan_next(rounds->plan, &job->rerunner, planned)) {
        return false;
    }
    if (rounds->stage == LOOKING)
        planned->trial = first_look(&planned->trial);
    planned->trial.number = (int64_t)rounds->at;
    planned->is_of_round = true;
    return true;
}

void rounds_close(struct rounds *rounds)
{
    struct unchecked_list *unchecked = &rounds->subject->knowledge.unchecked;
    if (rounds->stage == LOOKING || rounds->stage == PLANNING)
        gather_gaps(rounds);
    unchecked_add_all(unchecked, &rounds->of_suite);
    list_foreach (gap, rounds->gaps) {
        if (rounds->names.count == 1)
            unchecked_add(unchecked, gap->what, "%s", gap->why);
        else
            unchecked_add(unchecked, gap->what, "In %zu of %zu tests, as in %s: %s", gap->count,
                          rounds->begun, gap->test, gap->why);
        g_free(gap->what);
        g_free(gap->test);
        g_free(gap->why);
        g_free(gap);
    }
    rounds->subject->scenario = rounds->plan->scenario = rounds->whole.scenario;
    g_free(rounds->gaps.items);
    objects_free(&rounds->of_suite);
    strings_free(&rounds->names);
    g_free(rounds);
}
