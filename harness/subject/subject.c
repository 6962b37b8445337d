#include "subject/subject.h"

#include "process/machine.h"
#include "util/seeds.h"

enum verdict subject_open(struct subject *subject, const struct subject_kind *kind,
                          const struct scenario *scenario, struct subject_options options, struct error *err)
{
    *subject = (struct subject){kind, scenario, options, .name = kind->name(scenario)};
    /* Two would want the same port. */
    if (kind->traits->serves)
        subject->options.jobs = options.jobs = 1;
    struct process_settings *settings = &subject->settings;
    *settings = (struct process_settings){
        .checkout = options.checkout, .hash_seed = hash_mix(options.seed, 0) >> 33, .jobs = options.jobs};
    g_mutex_lock(&subject->lock);
    struct trial any = trial_of_scenario(scenario, kind->traits, options.seed, 0);
    hunt_open(&subject->hunt, &any, &subject->lock);
    subject->hunt.is_hurried = options.fail_fast;
    const char *python = options.python ? options.python : scenario->python;
    enum interpreter_status status = INTERPRETER_USABLE;
    if (options.opened)
        settings->interpreter = interpreter_copy(options.opened);
    else if (python || !scenario->is_command)
        status = interpreter_open(&settings->interpreter, python ? python : "python3", err);
    else
        settings->interpreter.environment = NEW(environment, .python = "", .version = "");
    /* A scenario's own environment may simply not have been built here. */
    if (status == INTERPRETER_ABSENT && python == scenario->python)
        return VERDICT_SKIPPED;
    if (status != INTERPRETER_USABLE || !settings_prepare(settings, err))
        return VERDICT_BROKEN;
    g_auto(GStrv) variables = settings_variables(settings, &any, NULL, NULL);
    machine_describe(settings->interpreter.environment, variables);
    return interpreter_has(&settings->interpreter, &scenario->required, variables, err);
}

void subject_free(struct subject *subject)
{
    if (subject->kind->close)
        subject->kind->close(subject);
    shelf_free(&subject->shelf);
    earlies_free(&subject->earlies);
    g_mutex_unlock(&subject->lock);
    process_settings_free(&subject->settings);
    knowledge_free(&subject->knowledge);
    hunt_free(&subject->hunt);
    g_free(subject->name);
}

static struct observation run_trial(void *self, const struct trial *trial)
{
    struct job *job = self;
    return job->subject->kind->observe(job, trial);
}

static void foresee_trial(void *self, const struct trial *trial, size_t count)
{
    struct job *job = self;
    if (job->subject->kind->foresee)
        job->subject->kind->foresee(job, trial, count);
}

void job_start(struct job *job, struct subject *subject)
{
    *job = (struct job){subject,
                        {{&subject->settings, &subject->knowledge, &subject->earlies, &subject->lock},
                         .shelf = &subject->shelf},
                        {run_trial, job, &subject->knowledge,
                         subject->kind->traits->takes_steps ? &subject->hunt : NULL, foresee_trial}};
}

void job_free(struct job *job)
{
    runner_stop(&job->runner);
}
