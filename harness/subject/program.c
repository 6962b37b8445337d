#include "subject/program.h"

#include <sys/wait.h>
#include <unistd.h>

#include "evidence/stacks.h"
#include "scenario/launcher.h"
#include "subject/observe.h"
#include "util/files.h"

const struct subject_traits program_traits = {
    .default_trials = 1, .has_own_threads = true, .has_side_effects = true};

static bool claims(const struct scenario *scenario)
{
    return scenario->program.count > 0;
}

const char *const *program_words(const struct scenario *scenario)
{
    const char *const *words = WORDS_OF(scenario->program);
    return words + (scenario->is_command && words[1] && launcher_is_python(words[0]));
}

char *program_name(const struct scenario *scenario)
{
    const char *const *words = program_words(scenario);
    return path_stem(words[words[1] && text_equals(words[0], "-m")]);
}

/* Whether Python had yet to reach the program, or was importing for it. */
static bool struck_while_starting(const struct event *fault)
{
    AUTO(trace) trace = trace_of_python(fault->python_stack);
    bool in_program = false;
    list_foreach (frame, trace.python_frames)
        in_program |= !g_strv_contains(WORDS("<frozen runpy>", "runpy.py"), path_name(frame->file));
    return !in_program || strstr(fault->python_stack, "<frozen importlib._bootstrap");
}

static bool died_while_starting(const struct trial_evidence *evidence)
{
    bool struck = false;
    log_foreach (evidence_root(evidence), fault, RECORD_FAULT) {
        if (fault->record.as.fault.injected && !struck_while_starting(fault))
            return false;
        struck |= fault->record.as.fault.injected != 0;
    }
    return struck && evidence->status;
}

/* Only the trial whose prompts are shown is given the terminal. */
static bool missed_the_terminal(const struct trial *trial, const struct trial_evidence *evidence)
{
    g_autofree char *last_line = evidence->output ? text_last_line(evidence->output) : NULL;
    return !trial->echo && isatty(STDIN_FILENO) && evidence->status &&
           text_equals(last_line, "EOFError: EOF when reading a line");
}

void program_learn_python(struct subject *subject, const struct observation *seen)
{
    struct error err;
    list_foreach (log, seen->evidence.processes) {
        const struct event *python = log_first(log, RECORD_PYTHON);
        if (python && !interpreter_learn(&subject->settings.interpreter, event_text(python, 0),
                                         event_text(python, 1), event_text(python, 2), &err))
            unchecked_add(&subject->knowledge.unchecked, "Python", "Findings may be missed, since %s.",
                          err.message);
        if (python)
            return;
    }
}

struct observation program_run(struct job *job, const struct trial *trial)
{
    struct observation seen = observe_process(job, trial, WORDS_OF(trial->mix.program));
    struct trial_evidence *evidence = &seen.evidence;
    program_learn_python(job->subject, &seen);
    if (evidence->left_python_running)
        unchecked_add(
            &job->subject->knowledge.unchecked, "children",
            "A Python was still running when the command ended, and was killed. Have the script wait.");
    if (missed_the_terminal(trial, evidence)) {
        seen.untested = "The program asks for input, and only a run's first trial has the terminal. "
                        "Give it a file or a pipe.";
        evidence->status = 0;
    }
    /* A server's own client may be what stops it. */
    if ((evidence->served.stopped_at > 0 || trial->traits->serves) &&
        (evidence->status == W_EXITCODE(0, SIGTERM) || evidence->status == W_EXITCODE(128 + SIGTERM, 0)))
        evidence->status = 0;
    return seen;
}

void program_judge(const struct trial *trial, struct observation *seen)
{
    observe_findings(seen);
    /* A sweep means to fail each site, an import's too, and lists those that it did not get to. */
    if (!trial->mix.oom.site && died_while_starting(&seen->evidence))
        seen->untested =
            "The program died of an injected failure while Python was still starting or importing. "
            "`min_size` or `library` would spare that.";
}

struct observation program_observe(struct job *job, const struct trial *trial)
{
    struct observation seen = program_run(job, trial);
    program_judge(trial, &seen);
    return seen;
}

/* Nothing else would end a server that was given only a duration. */
static struct observation observe(struct job *job, const struct trial *trial)
{
    struct trial timed = *trial;
    timed.may_serve = trial->number == 0 && trial->time_limit > 0;
    struct observation seen = program_observe(job, &timed);
    struct knowledge *knowledge = &job->subject->knowledge;
    if (seen.evidence.served.stopped_at > 0) {
        knowledge->port = seen.evidence.served.port;
        unchecked_add(&knowledge->unchecked, "requests",
                      "The program was still listening on port %d when the time was up, and was stopped. "
                      "--drive would give it a client.",
                      knowledge->port);
    }
    return seen;
}

const struct subject_kind program_kind = {&program_traits, claims, program_name, .observe = observe};
