#include "subject/program.h"

#include <unistd.h>

#include "evidence/stacks.h"
#include "subject/observe.h"
#include "util/files.h"

const struct subject_traits program_traits = {
    .default_trials = 1, .has_own_threads = true, .has_side_effects = true};

static bool claims(const struct scenario *scenario)
{
    return scenario->program.count > 0;
}

char *program_name(const struct scenario *scenario)
{
    bool is_module = scenario->program.count > 1 && text_equals(scenario->program.items[0], "-m");
    return path_stem(scenario->program.items[is_module]);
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

struct observation program_observe(struct job *job, const struct trial *trial)
{
    struct observation seen = observe_process(job, trial, WORDS_OF(trial->mix.program));
    if (missed_the_terminal(trial, &seen.evidence)) {
        seen.untested = "The program asks for input, and only a run's first trial has the terminal. "
                        "Give it a file or a pipe.";
        seen.evidence.status = 0;
    }
    observe_findings(&seen);
    /* A sweep means to fail each site, an import's too, and lists those that it did not get to. */
    if (!trial->mix.oom.site && died_while_starting(&seen.evidence))
        seen.untested =
            "The program died of an injected failure while Python was still starting or importing. "
            "`min_size` or `library` would spare that.";
    return seen;
}

const struct subject_kind program_kind = {&program_traits, claims, program_name, .observe = program_observe};
