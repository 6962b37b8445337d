#include "campaign/replay.h"

#include <sys/wait.h>

#include "campaign/absence.h"
#include "finding/identity.h"
#include "plan/sweep.h"
#include "protocol/limits.h"
#include "subject/kinds.h"
#include "triage/race.h"
#include "util/clock.h"
#include "util/interrupt.h"

#define MEASURE_SECONDS 30.0
enum { LEAST_TRIES = 3, DEFAULT_TRIES = 20, COMMAND_NOT_FOUND = 127 };

bool replay_open(struct replay *replay, const struct stored_finding *stored, const char *python,
                 struct error *err)
{
    const struct subject_kind *kind = subject_kind_of(stored->scenario);
    struct subject_options options = {python, .seed = (uint64_t)stored->record->seed};
    *replay = (struct replay){stored, .trial = store_trial(stored, kind->traits), .seconds = MEASURE_SECONDS};
    enum verdict opened = subject_open(&replay->subject, kind, stored->scenario, options, err);
    replay->subject.settings.hash_seed = (uint64_t)stored->record->trial->hash_seed;
    replay->subject.hunt.base.seed = replay->trial.seed;
    if (stored->record->trial->read_input)
        input_share();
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

static void note_changes(struct strings *differences, const struct environment *then,
                         const struct environment *now)
{
    AUTO(environment_changes) changes = environment_compare(then, now);
    if (!text_equals(then->python, now->python))
        list_add(&changes, NEW(environment_change, "the interpreter", then->python, now->python, false));
    for (size_t i = 0; i < changes.count && differences->count < MAX_REPLAY_DIFFERENCES; i++)
        list_add(differences, environment_change_describe(changes.items[i]));
}

/* A replay while it is being measured. */
struct measure {
    struct replay *replay;
    struct result *result; /* its clean trials are those that gave the finding a fair chance */
    struct replay_result *replayed;
    const char *unfair; /* why the last of the others did not */
    int64_t needed;
    double began;
};

static bool is_in_time(const struct measure *measure)
{
    return clock_seconds() - measure->began < measure->replay->seconds;
}

static bool can_go_on(const struct measure *measure)
{
    return !measure->replayed->exact && !measure->result->reason && !interrupt_received();
}

/* Another race may do the same harm. So one that could not be named counts only where the stored one was
 * held. */
static const struct sighting *find_again(const struct replay *replay, const struct trial *trial,
                                         const struct observation *seen)
{
    const struct finding *stored = replay->stored->record->finding;
    if (!stored->race || trial->mix.schedule != SCHEDULE_RACES)
        return observation_find(seen, stored);
    list_foreach (sighting, seen->sightings) {
        struct inquiry inquiry =
            inquiry_open(&replay->job.rerunner, replay->subject.name, trial, seen, sighting);
        race_explain_hold(&inquiry);
    }
    const struct sighting *again = observation_find(seen, stored);
    g_autofree char *function = again && trial->write ? write_function(trial->write->event) : NULL;
    return again && (again->finding->race || text_equals(function, replay->stored->scenario->hold.function))
               ? again
               : NULL;
}

static void try_once(struct measure *measure, struct trial trial)
{
    struct replay *replay = measure->replay;
    struct result *result = measure->result;
    struct replay_result *replayed = measure->replayed;
    const struct finding *stored = replay->stored->record->finding;
    /* A forked trial is quicker, and finds what only forked ones had shown. */
    trial.fresh = result->trials % 4 == 0 || trial.audit.task == AUDIT_LEAKS;
    trial.may_follow = false;
    AUTO(observation) seen = rerun(&replay->job.rerunner, &trial);
    const struct sighting *again = find_again(replay, &trial, &seen);
    text_set(&result->reason, seen.broken);
    result->trials += !seen.interrupted && !seen.broken;
    result->steps += (int64_t)seen.steps;
    list_foreach (other, seen.sightings)
        if (other != again && result->notes.count < MAX_REPLAY_OTHERS)
            strings_add_once(&result->notes, "Another finding showed: %s", other->finding->title);
    if (!again && !seen.interrupted && !seen.broken) {
        g_autofree char *unfair = absence_unfair(replay->stored->record, &seen);
        result->clean_trials += !unfair;
        if (unfair)
            text_set(&measure->unfair, unfair);
    }
    if (!again)
        return;
    if (!result->findings.count)
        identity_adopt(list_add(&result->findings, object_copy(stored->unwritten ? stored : again->finding)),
                       stored);
    result->findings.items[0]->hits = ++replayed->hits;
    result->findings.items[0]->confirmed = replayed->recurred = true;
    replayed->exact = result->trials == 1 && is_exact(replay, again);
}

/* The tries so far were of another trial, and do not count towards this one's rate. */
static void start_over(struct measure *measure, const struct trial *trial, const char *note)
{
    measure->replay->trial = *trial;
    measure->result->trials = measure->result->clean_trials = 0;
    strings_add_once(&measure->result->notes, "%s", note);
}

/* What unwritten memory holds depends on all that the process did before, unless it is filled. */
static void try_with_filled_memory(struct measure *measure)
{
    struct replay *replay = measure->replay;
    const struct finding *stored = replay->stored->record->finding;
    struct trial filled = replay->trial;
    if (!finding_is(stored, KIND_MISMATCH) &&
        (!finding_is(stored, KIND_CRASH) || trial_is_concurrent(&filled)))
        return;
    if (filled.mix.memory_checks || trial_has_faults(&filled) || trial_race_task(&filled) || filled.fill.on)
        return;
    filled.mix.memory_checks = filled.fresh = true;
    AUTO(observation) seen = rerun(&replay->job.rerunner, &filled);
    if (observation_find(&seen, stored))
        start_over(measure, &filled,
                   "It showed once memory checks filled new blocks with a pattern, so the tries had them.");
}

/* A call site is named by offsets, which a new build changes. This fails each that the culprit now has. */
static void try_culprits_sites(struct measure *measure)
{
    struct replay *replay = measure->replay;
    struct trial trial = replay->trial;
    AUTO(sweep) sweep = {0};
    trial.mix.oom.site = trial.mix.oom.nth = 0;
    sweep_count(&sweep, &replay->job.rerunner, &trial);
    start_over(measure, &replay->trial,
               "The recorded call site was not reached, so the culprit's were looked for again.");
    for (const struct site *site; can_go_on(measure) && (site = sweep_next(&sweep, false, &trial));) {
        if (!absence_is_culprits(replay->stored->record->finding, site->event))
            continue;
        if (measure->result->trials >= LEAST_TRIES && !is_in_time(measure)) {
            text_set(&measure->result->reason,
                     "The time ran out before each of the culprit's allocations had been made to fail.");
            return;
        }
        trial.mix.oom.nth = MIN(replay->trial.mix.oom.nth, site->is.count);
        try_once(measure, trial);
        if (measure->replayed->recurred) {
            replay->trial = trial;
            return;
        }
    }
}

/* A write is named by its offset, which a new build changes. This holds at each that the function now makes,
 * and keeps the one that shows the finding, or else the likeliest. */
static void choose_hold(struct measure *measure)
{
    struct replay *replay = measure->replay;
    const struct rerunner *rerunner = &replay->job.rerunner;
    const struct holds *holds = &rerunner->hunt->holds;
    hunt_survey(rerunner);
    replay->trial =
        holds->count ? hunt_hold(rerunner, holds->items[0]) : hunt_trial(rerunner, RACE_TASK_APART, false);
    for (size_t i = 0; i < holds->count && can_go_on(measure) && !measure->replayed->recurred; i++) {
        if (i >= LEAST_TRIES && !is_in_time(measure)) {
            text_set(&measure->result->reason,
                     "The time ran out before a thread had been held at each write.");
            return;
        }
        struct trial trial = hunt_hold(rerunner, holds->items[i]);
        try_once(measure, trial);
        if (measure->replayed->recurred && i > 0) {
            start_over(measure, &trial, "The recorded write did no harm, so the tries held at another.");
            measure->result->trials = 1;
        }
    }
}

/* With no hold, it came from a survey or from the two passes apart. */
static void choose_task(struct measure *measure)
{
    struct replay *replay = measure->replay;
    bool surveyed = finding_is(replay->stored->record->finding, KIND_GIL_VIOLATION);
    for (int warm = surveyed; warm >= 0 && can_go_on(measure) && !measure->replayed->recurred; warm--) {
        replay->trial =
            hunt_trial(&replay->job.rerunner, surveyed ? RACE_TASK_SURVEY : RACE_TASK_APART, warm);
        measure->result->trials = measure->result->clean_trials = 0;
        try_once(measure, replay->trial);
    }
}

/* `most` is 0 where the user left it open. */
static bool wants_more(const struct measure *measure, int64_t most)
{
    const struct result *result = measure->result;
    bool in_time = result->trials < LEAST_TRIES || is_in_time(measure);
    bool in_doubt =
        !measure->replayed->recurred && result->clean_trials && result->clean_trials < measure->needed;
    return most ? result->trials < most && (in_time || in_doubt)
                : in_time && (result->trials < DEFAULT_TRIES || in_doubt);
}

static void run_tries(struct measure *measure, int64_t most)
{
    struct replay *replay = measure->replay;
    const struct finding *stored = replay->stored->record->finding;
    if (replay->trial.mix.schedule == SCHEDULE_RACES && replay->trial.traits->takes_steps)
        (replay->trial.mix.hold.function ? choose_hold : choose_task)(measure);
    while (can_go_on(measure) && measure->result->trials < MIN(most ? most : LEAST_TRIES, LEAST_TRIES))
        try_once(measure, replay->trial);
    bool is_missed = can_go_on(measure) && !measure->replayed->recurred;
    if (is_missed && stored->fault && replay->trial.mix.oom.site && !measure->result->clean_trials) {
        try_culprits_sites(measure);
        return;
    }
    if (is_missed)
        try_with_filled_memory(measure);
    while (can_go_on(measure) && wants_more(measure, most))
        try_once(measure, replay->trial);
}

/* For a finding that did not recur: gives the result a reason, unless the tries show that it is gone. */
static void doubt_absence(const struct measure *measure)
{
    const struct stored_finding *stored = measure->replay->stored;
    const struct finding *finding = stored->record->finding;
    struct result *result = measure->result;
    const char *unchecked = absence_unchecked(finding, &result->unchecked);
    /* A run's rate pools trials of all sorts, and is no reason to go on repeating the one that had it. */
    bool are_enough = result->clean_trials >= measure->needed ||
                      (result->clean_trials >= LEAST_TRIES && !is_in_time(measure) &&
                       absence_is_repeatable(finding, &measure->replay->trial));
    if (stored->data.lacking.count)
        text_setf(&result->reason, "%s%s%s", result->reason ? result->reason : "", result->reason ? "\n" : "",
                  stored->data.lacking.items[0]);
    else if (result->reason)
        return;
    else if (stored->record->trial->read_input && !input_was_read())
        text_set(&result->reason, "The program had read from its standard input. Give the replay the same.");
    else if (unchecked || (!result->clean_trials && measure->unfair))
        text_set(&result->reason, unchecked ? unchecked : measure->unfair);
    else if (!are_enough)
        text_setf(
            &result->reason,
            "Too few tries to rule out a finding as rare as this was in its run. That takes --trials %" PRId64
            ".",
            measure->needed + result->trials - result->clean_trials);
}

void replay_measure(struct replay *replay, int64_t tries, struct summary *summary)
{
    const struct finding_record *record = replay->stored->record;
    struct result *result =
        list_add(&summary->scenarios,
                 NEW(result, replay->stored->scenario->name, .next_trial = -1, .unchecked = NOTHING_UNCHECKED,
                     .environment = replay->subject.settings.interpreter.environment));
    struct replay_result *replayed = summary->replay = NEW(replay_result, .id = record->finding->id);
    struct measure measure = {replay, result, replayed,
                              .needed = absence_tries_needed(record, &replay->trial),
                              .began = clock_seconds()};
    run_tries(&measure, tries);
    object_set(&result->environment, replay->subject.settings.interpreter.environment);
    replayed->tries = result->trials;
    result->seconds = clock_seconds() - measure.began;
    result->complete = !interrupt_received();
    unchecked_add_all(&result->unchecked, &replay->subject.knowledge.unchecked);
    if (!replayed->recurred && result->complete)
        doubt_absence(&measure);
    text_set(&measure.unfair, NULL);
    result->verdict = result->reason ? VERDICT_BROKEN : replayed->recurred ? VERDICT_FAIL : VERDICT_PASS;
    if (result_is_unfinished(result))
        result->verdict = VERDICT_BROKEN;
    strings_add_all(&replayed->differences, WORDS_OF(replay->stored->data.rebuilt));
    if (record->environment && *result->environment->version)
        note_changes(&replayed->differences, record->environment, result->environment);
}

bool replay_in_debugger(struct replay *replay, struct error *err)
{
    struct trial trial = replay->trial;
    trial.debugged = trial.survey = true;
    if (trial.mix.schedule == SCHEDULE_RACES)
        trial = trial_with_blind_delays(&trial);
    AUTO(observation) seen = rerun(&replay->job.rerunner, &trial);
    if (seen.broken && !seen.evidence.processes.count)
        return error_set(err, "%s", seen.broken);
    return seen.evidence.status != W_EXITCODE(COMMAND_NOT_FOUND, 0) ||
           error_set(err, "--gdb needs gdb on PATH");
}
