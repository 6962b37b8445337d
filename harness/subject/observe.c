#include "subject/observe.h"

#include "detect/detectors.h"
#include "process/scratch.h"
#include "util/clock.h"
#include "util/interrupt.h"

static bool lacks_sanitizer(const struct trial_evidence *evidence)
{
    const struct event *broken = log_first(evidence_root(evidence), RECORD_BROKEN);
    return evidence->output && (strstr(evidence->output, "ASan runtime does not come first") ||
                                (broken && strstr(event_text(broken, 0), "undefined symbol: __asan")));
}

static char *why_broken(const struct trial *trial, const struct trial_evidence *evidence)
{
    const struct process_log *log = evidence_root(evidence);
    if (log_first(log, RECORD_BROKEN))
        return g_strdup(event_text(log_first(log, RECORD_BROKEN), 0));
    if (log->header.stage != STAGE_STARTING || log_first(log, RECORD_CRASH))
        return NULL;
    const char *why =
        !trial->mix.is_command ? "Python did not start with gilroy's probe inside."
        : evidence->limits & LIMIT_BIT(LIMIT_UNKNOWN_PYTHON)
            ? "No Python was seen beneath the command, but for one that lacks functions which gilroy needs."
            : "No Python was seen beneath the command. gilroy misses one in a container, one that is "
              "started without LD_PRELOAD, and one that is linked into a static or stripped executable.";
    bool quotes = *evidence->output && !(trial->mix.is_command && trial->echo);
    return g_strconcat(why, quotes ? " It said:\n" : NULL, evidence->output, NULL);
}

static void log_trial(const struct trial *trial, const struct trial_evidence *evidence, double seconds)
{
    g_log("gilroy", G_LOG_LEVEL_DEBUG,
          "%7.1f ms, %6.1f in %4" PRIu64 " steps: trial %" PRId64 ", %s, threads %d, %s%s%s%s%s%s%s%s %s",
          seconds * 1e3, evidence_seconds_in_steps(evidence) * 1e3, evidence_root(evidence)->header.steps,
          trial->number, evidence->forked ? "forked" : "fresh", trial->mix.inference_threads,
          schedule_names[trial->mix.schedule], evidence->early_seconds > 0 ? ", early" : "",
          trial->survey ? ", survey" : "", trial->mix.memory_checks ? ", checked" : "",
          trial->audit.task ? ", audit" : "", trial->fill.on ? ", filled" : "",
          trial_has_faults(trial) ? ", faults" : "", trial_shuts_down(trial) ? ", shut down" : "",
          trial->way ? ways[trial->way].name : "");
}

struct observation observe_process(struct job *job, const struct trial *trial, const char *const *arguments)
{
    struct subject *subject = job->subject;
    struct observation seen = {0};
    struct trial_evidence *evidence = &seen.evidence;
    struct error err;
    double began = clock_seconds();
    bool ran = runner_run(&job->runner, trial, arguments, evidence, &err);
    if (ran && !subject->settings.sanitizer && lacks_sanitizer(evidence) &&
        settings_add_sanitizer(&subject->settings)) {
        runner_stop(&job->runner);
        earlies_free(&subject->earlies);
        trial_evidence_free(evidence);
        ran = runner_run(&job->runner, trial, arguments, evidence, &err);
    }
    /* A program may have had the same signal, and have ended of it in its own way. */
    bool is_program = !trial->traits->takes_steps;
    if (ran && is_program && evidence->ending == ENDED_BY_ITSELF && evidence->status && interrupt_received())
        evidence->ending = ENDED_BY_INTERRUPT;
    seen.interrupted = ran && evidence->ending == ENDED_BY_INTERRUPT;
    /* A program's one trial may be the whole run, so what it showed until then is kept. */
    if (seen.interrupted ? !is_program || !evidence->processes.count
                         : (seen.broken = ran ? why_broken(trial, evidence) : g_strdup(err.message)) != NULL)
        return seen;
    const struct process_header *header = &evidence_root(evidence)->header;
    evidence->facts = (struct trial_facts){subject->name,
                                           .is_program = is_program,
                                           .is_server = trial->traits->serves,
                                           .is_test = trial->traits->steps_tests,
                                           .guard = trial->mix.guard,
                                           .audit = trial->audit,
                                           .filled = trial->fill.on,
                                           .fail_on = trial->mix.fail_on,
                                           .is_survey = trial_race_task(trial) == RACE_TASK_SURVEY,
                                           .way = trial->way,
                                           .is_asked_for = trial->mix.provoke & WAY_BIT(trial->way),
                                           .is_control = trial->is_control,
                                           .lenient = trial->lenient,
                                           .small_is_minor = !trial->mix.oom.has_min_size};
    log_trial(trial, evidence, clock_seconds() - began);
    knowledge_learn(&subject->knowledge, trial, evidence);
    seen.forked = evidence->forked;
    seen.reached_shutdown = header->stage == STAGE_SHUTDOWN;
    seen.steps = header->steps;
    if (header->stage < STAGE_STEPS)
        seen.untested = "No step ran: the trial ended while it was loading or setting up.";
    seen.steps_began = header->steps_began > 0 ? header->steps_began : evidence->ended_at - evidence->seconds;
    seen.seconds = evidence->seconds;
    return seen;
}

void observe_findings(struct observation *seen)
{
    if (!seen->evidence.facts.subject)
        return;
    seen->sightings = detect_findings(&seen->evidence);
    struct error err;
    if ((seen->sightings.count || seen->evidence.limits & LIMIT_BIT(LIMIT_OUTPUTS_DROPPED)) &&
        !scratch_has_room(&err)) {
        observation_free(seen);
        seen->broken = g_strdup(err.message);
    }
}
