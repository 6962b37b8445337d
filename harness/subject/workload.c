/* workload.c: a file with a step, which gilroy calls from threads of its own. */
#include "process/machine.h"
#include "subject/fills.h"
#include "subject/observe.h"
#include "subject/outputs.h"
#include "subject/references.h"
#include "subject/steadiness.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/interrupt.h"

#define SLOW_FIRST_STEP 1.0

static const struct subject_traits traits = {.default_trials = 20, .takes_steps = true};

static bool claims(const struct scenario *scenario)
{
    return scenario->workload != NULL;
}

/* Many a file is called workload.py. Its first line tells it apart, and outlasts both moves and most edits.
 */
static char *name(const struct scenario *scenario)
{
    g_autofree char *stem = path_stem(scenario->workload);
    char start[256];
    file_peek(scenario->workload, start, sizeof start);
    const char *line = start + strspn(start, " \t\r\n");
    return g_strdup_printf("%s:%.*s", stem, (int)strcspn(line, "\r\n"), line);
}

/* The probe runs the workload just before this would run. */
static const char *const nothing[] = {"-c", "pass", NULL};

/* Threads may hang in their very first step, which could also be compiling. Rather than wait for minutes,
 * this gives up early, times one calm step, and then knows how long to wait. */
static struct observation run_at_unknown_pace(struct job *job, const struct trial *trial)
{
    struct trial hurried = *trial;
    hurried.impatient = true;
    struct observation seen = observe_process(job, &hurried, nothing);
    if (seen.evidence.ending != ENDED_IN_HANG)
        return seen;
    observation_free(&seen);
    references_get(job->subject, 0);
    return observe_process(job, trial, nothing);
}

static void note_blameless(struct knowledge *knowledge, enum way way, const char *title)
{
    if (!(knowledge->excused_ways & WAY_BIT(way)))
        knowledge_note(knowledge,
                       "`provoke: [%s]` would report this, for which no library is clearly to blame: %s.",
                       ways[way].provocation, title);
    knowledge->excused_ways |= ways_named(ways[way].provocation);
}

static struct observation observe(struct job *job, const struct trial *trial)
{
    const struct pace *pace = &job->subject->knowledge.pace;
    bool unknown_pace = !trial->survey && trial->mix.inference_threads > 1 && trial->mix.timeout <= 0 &&
                        pace->longest_gap <= 0 && !pace->has_hung;
    if (trial->fill.on && !trial->survey)
        fills_prepare(job, trial);
    struct observation seen =
        unknown_pace ? run_at_unknown_pace(job, trial) : observe_process(job, trial, nothing);
    if (!trial->survey && !seen.broken && !seen.interrupted) {
        if (trial->fill.on)
            fills_compare(job, trial, &seen);
        else
            outputs_compare(job, trial, &seen);
        /* Whatever was not compared with a fresh process has not been judged. */
        seen.interrupted = interrupt_received() && log_first(evidence_root(&seen.evidence), RECORD_OUTPUT);
    }
    observe_findings(&seen);
    if (seen.sightings.blameless)
        note_blameless(&job->subject->knowledge, trial->way, seen.sightings.blameless);
    if (seen.sightings.count)
        runner_distrust(&job->runner);
    return seen;
}

static void foresee_trials(struct job *job, const struct trial *trial, size_t count)
{
    runner_foresee(&job->runner, trial, count, nothing);
}

/* While a first step compiles, so can the other cases' references, which have caches of their own. */
static void work_ahead(const struct job *first)
{
    struct subject *subject = first->subject;
    const struct scenario *scenario = subject->scenario;
    /* Nothing is known yet of how large the import is. */
    if (subject->earlies.count && !machine_has_spare_memory())
        earlies_rule_out(&subject->earlies);
    struct process_header header = runner_peek(&first->runner);
    bool compiles = header.stage == STAGE_STEPS && !header.warmed &&
                    settings_has_cached(&subject->settings) &&
                    clock_seconds() - header.steps_began > SLOW_FIRST_STEP;
    bool may_run_twice = scenario->plan && scenario->fork && !scenario->single_threaded &&
                         !header.setup.uses_driver && !header.setup.writes && machine_has_spare_memory();
    if (compiles && may_run_twice && !scenario->golden)
        references_make_ahead(subject, header.case_count);
}

static void close_workload(struct subject *subject)
{
    references_free(subject);
    fills_free(subject);
    steadiness_free(subject);
}

const struct subject_kind workload_kind = {&traits,        claims,         name,      observe,
                                           close_workload, foresee_trials, work_ahead};
