#include "campaign/replay.h"

#include <sys/wait.h>

#include "finding/identity.h"
#include "protocol/limits.h"
#include "subject/kinds.h"
#include "util/clock.h"
#include "util/interrupt.h"

#define MEASURE_SECONDS 30.0
enum { LEAST_TRIES = 3, COMMAND_NOT_FOUND = 127 };

bool replay_open(struct replay *replay, const struct stored_finding *stored, const char *python,
                 struct error *err)
{
    const struct subject_kind *kind = subject_kind_of(stored->scenario);
    struct subject_options options = {python, .seed = (uint64_t)stored->record->seed};
    *replay = (struct replay){stored, .trial = store_trial(stored, kind->traits)};
    enum verdict opened = subject_open(&replay->subject, kind, stored->scenario, options, err);
    replay->subject.settings.hash_seed = (uint64_t)stored->record->trial->hash_seed;
    job_start(&replay->job, &replay->subject);
    return opened == VERDICT_PASS;
}

void replay_free(struct replay *replay)
{
    job_free(&replay->job);
    subject_free(&replay->subject);
}

/* One thread has only one schedule. Several have the same one only if it was serialised and hashes alike. */
static bool is_exact(const struct replay *replay, const struct sighting *sighting)
{
    return (!trial_is_concurrent(&replay->trial) || replay->trial.mix.schedule == SCHEDULE_SERIAL) &&
           sighting->when.schedule_hash == strtoull(replay->stored->record->trial->schedule_hash, NULL, 16);
}

static void note_change(struct strings *differences, const char *what, const char *before, const char *after)
{
    if (!text_equals(before, after) && differences->count < MAX_REPLAY_DIFFERENCES)
        strings_add_once(differences, "%s was %s, and is now %s", what, *before ? before : "not installed",
                         *after ? after : "not installed");
}

static void note_changes(struct strings *differences, const struct environment *then,
                         const struct environment *now)
{
    note_change(differences, "Python", then->version, now->version);
    note_change(differences, "the machine", then->machine, now->machine);
    note_change(differences, "the C library", then->libc, now->libc);
    /* Other versions say more than packages that are gone, so they come first. */
    list_foreach (package, then->packages)
        if (*environment_version_of(now, package->name))
            note_change(differences, package->name, package->version,
                        environment_version_of(now, package->name));
    list_foreach (package, then->packages)
        note_change(differences, package->name, package->version, environment_version_of(now, package->name));
    note_change(differences, "the interpreter", then->python, now->python);
}

static void try_once(struct replay *replay, struct result *result, struct replay_result *replayed)
{
    const struct finding *stored = replay->stored->record->finding;
    struct trial trial = replay->trial;
    /* A forked trial is quicker, and finds what only forked ones had shown. */
    trial.fresh = result->trials % 4 == 0;
    AUTO(observation) seen = rerun(&replay->job.rerunner, &trial);
    const struct sighting *again = observation_find(&seen, stored);
    text_set(&result->reason, seen.broken);
    result->trials += !seen.interrupted && !seen.broken;
    result->steps += (int64_t)seen.steps;
    list_foreach (other, seen.sightings)
        if (other != again && result->notes.count < MAX_REPLAY_OTHERS)
            strings_add_once(&result->notes, "Another finding showed: %s", other->finding->title);
    if (!again)
        return;
    if (!result->findings.count)
        identity_adopt(list_add(&result->findings, object_copy(again->finding)), stored);
    result->findings.items[0]->hits = ++replayed->hits;
    result->findings.items[0]->confirmed = replayed->recurred = true;
    replayed->exact = result->trials == 1 && is_exact(replay, again);
}

void replay_measure(struct replay *replay, int64_t tries, struct summary *summary)
{
    const struct finding_record *record = replay->stored->record;
    struct result *result =
        list_add(&summary->scenarios,
                 NEW(result, replay->stored->scenario->name, .next_trial = -1, .unchecked = NOTHING_UNCHECKED,
                     .environment = replay->subject.settings.interpreter.environment));
    struct replay_result *replayed = summary->replay = NEW(replay_result, .id = record->finding->id);
    double began = clock_seconds();
    while (result->trials < tries && !replayed->exact && !result->reason && !interrupt_received() &&
           (result->trials < LEAST_TRIES || clock_seconds() - began < MEASURE_SECONDS))
        try_once(replay, result, replayed);
    replayed->tries = result->trials;
    result->clean_trials = MAX(result->trials - replayed->hits, 0);
    result->seconds = clock_seconds() - began;
    result->complete = !interrupt_received();
    unchecked_add_all(&result->unchecked, &replay->subject.knowledge.unchecked);
    result->verdict = result->reason ? VERDICT_BROKEN : replayed->recurred ? VERDICT_FAIL : VERDICT_PASS;
    if (result_is_unfinished(result))
        result->verdict = VERDICT_BROKEN;
    if (record->environment)
        note_changes(&replayed->differences, record->environment, result->environment);
}

bool replay_in_debugger(struct replay *replay, struct error *err)
{
    struct trial trial = replay->trial;
    trial.debugged = trial.survey = true;
    AUTO(observation) seen = rerun(&replay->job.rerunner, &trial);
    if (seen.broken && !seen.evidence.processes.count)
        return error_set(err, "%s", seen.broken);
    return seen.evidence.status != W_EXITCODE(COMMAND_NOT_FOUND, 0) ||
           error_set(err, "--gdb needs gdb on PATH");
}
