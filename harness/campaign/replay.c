#include "campaign/replay.h"

#include <stdlib.h>
#include <string.h>

#include "util/clock.h"
#include "util/seeds.h"

#define MEASURE_SECONDS 30.0
enum { MAX_DIFFERENCES = 12, LEAST_TRIES = 3 };

bool replay_open(struct replay *replay, const struct stored_finding *stored,
                 const struct campaign_options *options, struct error *err)
{
    const json_t *trial = json_object_get(stored->document, "trial");
    const char *verdict;
    *replay = (struct replay){.stored = stored, .finding = json_object_get(stored->document, "finding")};
    replay->runner.subject = &replay->subject;
    replay->trial = trial_from_json(stored->scenario, trial);
    bool usable = subject_open(&replay->subject, stored->scenario, options, &verdict, err);
    replay->subject.hash_seed = (uint64_t)json_get_integer(trial, "hash_seed");
    return usable;
}

void replay_close(struct replay *replay)
{
    runner_stop(&replay->runner);
    subject_close(&replay->subject);
}

/* One thread has only one schedule. Several have the same one only if it was serialised and hashes alike. */
static bool is_exact(const struct replay *replay, const struct sighting *sighting)
{
    const char *stored = json_get_text(json_object_get(replay->stored->document, "trial"), "schedule_hash");
    return (!trial_is_concurrent(&replay->trial) || replay->trial.mix.schedule == SCHEDULE_SERIAL) &&
           sighting->when.schedule_hash == strtoull(stored, NULL, 16);
}

struct recurrence replay_measure(struct replay *replay, int tries)
{
    struct recurrence result = {.others = json_array()};
    double began = clock_seconds();
    while (result.tries < tries && !result.exact && !result.broken && !campaign_interrupted() &&
           (result.tries < LEAST_TRIES || clock_seconds() - began < MEASURE_SECONDS)) {
        struct trial trial = replay->trial;
        /* A forked trial is quicker, and finds what only forked ones had shown. */
        trial.fresh = result.tries % 4 == 0;
        struct observation seen = observe(&replay->runner, &trial);
        const struct sighting *sighting = observation_find(&seen, replay->finding);
        result.broken = g_strdup(seen.broken);
        result.tries += !seen.interrupted && !seen.broken;
        result.steps += seen.steps;
        if (sighting && !result.hits++)
            result.sighted = json_incref(sighting->finding);
        result.exact = sighting && result.tries == 1 && is_exact(replay, sighting);
        for (size_t i = 0; i < seen.sightings.count; i++)
            if (&seen.sightings.items[i] != sighting && json_array_size(result.others) < 3)
                json_append_once(result.others,
                                 json_incref(json_object_get(seen.sightings.items[i].finding, "title")));
        observation_free(&seen);
    }
    return result;
}

void recurrence_free(struct recurrence *recurrence)
{
    json_decref(recurrence->sighted);
    json_decref(recurrence->others);
    free(recurrence->broken);
}

bool replay_in_debugger(struct replay *replay, struct error *err)
{
    struct trial trial = replay->trial;
    struct outcome outcome;
    trial.debugged = true;
    bool ran = runner_run(&replay->runner, &trial, &outcome, err);
    if (ran && outcome.status == 127 << 8)
        ran = error_set(err, "--gdb needs gdb on PATH");
    outcome_free(&outcome);
    return ran;
}

static void compare_member(json_t *differences, const char *what, const json_t *then, const json_t *now,
                           const char *key)
{
    const char *before = json_get_text(then, key), *after = json_get_text(now, key);
    if (strcmp(before, after) != 0 && json_array_size(differences) < MAX_DIFFERENCES)
        json_append_once(differences,
                         json_textf("%s was %s, and is now %s", what, *before ? before : "not installed",
                                    *after ? after : "not installed"));
}

json_t *replay_differences(const struct replay *replay)
{
    json_t *then = json_object_get(replay->stored->document, "environment"),
           *now = replay->subject.interpreter.environment;
    json_t *differences = json_array(), *version;
    json_t *old_packages = json_object_get(then, "packages"),
           *new_packages = json_object_get(now, "packages");
    const char *name;
    compare_member(differences, "Python", then, now, "version");
    compare_member(differences, "the machine", then, now, "machine");
    compare_member(differences, "the C library", then, now, "libc");
    json_object_foreach (old_packages, name, version)
        if (json_object_get(new_packages, name))
            compare_member(differences, name, old_packages, new_packages, name);
    json_object_foreach (old_packages, name, version)
        compare_member(differences, name, old_packages, new_packages, name);
    compare_member(differences, "the interpreter", then, now, "python");
    return differences;
}
