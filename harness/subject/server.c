/* server.c: a program or a command that runs until it is stopped, beside a client. */
#include <sys/wait.h>

#include "detect/server.h"
#include "scenario/ready.h"
#include "subject/program.h"

enum { NOT_EXECUTABLE = 126, NOT_FOUND = 127 };

static const struct subject_traits traits = {
    .default_trials = 1, .has_own_threads = true, .has_side_effects = true, .serves = true};

static bool claims(const struct scenario *scenario)
{
    return scenario->drive || scenario->ready;
}

static char *why_never_ready(const struct trial *trial, const struct trial_evidence *evidence)
{
    const struct served *served = &evidence->served;
    AUTO(ready) ready = {0};
    ready_parse(trial->mix.ready, &ready, IGNORED);
    GString *why = g_string_new("The server ");
    if (served->waited > 0)
        g_string_append_printf(why, "was not ready after %s: ", text_seconds(served->waited).text);
    else
        g_string_append(why, "ended before it was ready: ");
    if (ready.line)
        g_string_append_printf(why, "it never printed \"%s\".", ready.line);
    else if (served->page_status)
        g_string_append_printf(why, "%s answered with status %d.", ready.path, served->page_status);
    else if (ready.path && served->port == ready.port)
        g_string_append_printf(why, "%s gave no answer.", ready.path);
    else if (served->port)
        g_string_append_printf(why, "it listens on port %d, and not on %d.", served->port, ready.port);
    else
        g_string_append(why, "it listened on no port.");
    if (served->waited > 0)
        g_string_append(why, " --timeout sets how long it may take.");
    if (*evidence->output && !trial->echo)
        g_string_append_printf(why, " It said:\n%s", evidence->output);
    return g_string_free(why, false);
}

/* An exit with an error is no bug of a server that never began, or of one whose client did not. */
static char *why_untested(const struct trial *trial, const struct observation *seen)
{
    const struct served *served = &seen->evidence.served;
    list_foreach (sighting, seen->sightings)
        if (!finding_is(sighting->finding, KIND_EXCEPTION))
            return NULL;
    if (served->broken)
        return g_strdup(served->broken);
    if (!served->was_ready)
        return why_never_ready(trial, &seen->evidence);
    g_autofree char *said = text_last_line(served->client_output);
    bool never_ran = served->client_status == W_EXITCODE(NOT_FOUND, 0) ||
                     served->client_status == W_EXITCODE(NOT_EXECUTABLE, 0);
    return never_ran && !served->requests ? g_strdup_printf("The client could not be run: %s", said) : NULL;
}

static void list_gaps(struct knowledge *knowledge, const struct trial *trial, const struct observation *seen)
{
    const struct served *served = &seen->evidence.served;
    const struct event *remains = log_first(evidence_root(&seen->evidence), RECORD_REMAINS);
    if (seen->sightings.count || trial->survey || (served->requests && !trial->measure_memory))
        return;
    if (!served->requests)
        unchecked_add(&knowledge->unchecked, "requests", "The server was not seen to answer any.%s",
                      trial->mix.drive ? "" : " --drive would give it a client.");
    else if (!remains)
        unchecked_add(&knowledge->unchecked, "leaks",
                      "The server ended before its memory had been looked at.");
    else if (remains->record.as.remains.requests < SERVER_FEWEST_REQUESTS)
        unchecked_add(&knowledge->unchecked, "leaks",
                      "Too few requests came to tell a leak from warming up. --duration repeats the client.");
}

static struct observation observe(struct job *job, const struct trial *given)
{
    struct trial trial = *given;
    trial.measure_memory = !trial_has_faults(&trial) && !trial.mix.memory_checks && !trial.survey;
    if (trial.audit.task && !job->subject->scenario->audit)
        fputs("gilroy: requests leave memory behind, so the server and its client run again, to find out "
              "why.\n",
              stderr);
    struct observation seen = program_run(job, &trial);
    if (seen.broken)
        return seen;
    program_judge(&trial, &seen);
    seen.steps = seen.evidence.served.requests;
    char *why = seen.interrupted || trial.debugged ? NULL : why_untested(&trial, &seen);
    if (why) {
        observation_free(&seen);
        seen.broken = why;
    } else if (!seen.interrupted) {
        list_gaps(&job->subject->knowledge, &trial, &seen);
    }
    return seen;
}

const struct subject_kind server_kind = {&traits, claims, program_name, .observe = observe};
