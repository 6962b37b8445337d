/* merge.c: which runs belong together, and whether all of them are there. */
#include "results/merge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "results/finding.h"
#include "results/summary.h"
#include "util/seeds.h"

enum { MAX_NAMED_SHARDS = 10 };

static json_t *summary_of(const json_t *run)
{
    return json_object_get(run, "summary");
}

/* A run that was not split is shard 1 of 1. */
static int64_t shard_of(const json_t *run, const char *key)
{
    int64_t value = json_get_integer(json_object_get(summary_of(run), "shard"), key);
    return value > 0 ? value : 1;
}

static bool same_member(const json_t *left, const json_t *right, const char *key)
{
    const json_t *ours = json_object_get(summary_of(left), key),
                 *theirs = json_object_get(summary_of(right), key);
    return ours == theirs || json_equal(ours, theirs);
}

/* What sets two runs apart, or NULL for shards of one campaign. */
static const char *difference(const json_t *left, const json_t *right)
{
    bool commits =
        json_get_text(summary_of(left), "commit")[0] && json_get_text(summary_of(right), "commit")[0];
    return !same_member(left, right, "seed")                     ? "its seed differs"
           : shard_of(left, "count") != shard_of(right, "count") ? "its number of shards differs"
           : !same_member(left, right, "campaign")               ? "its scenarios or budget differ"
           : commits && !same_member(left, right, "commit")      ? "it ran at another commit"
                                                                 : NULL;
}

/* The stray one should be named as stray even where it is given first. */
static const json_t *most_typical(const json_t *runs)
{
    const json_t *typical = NULL;
    size_t most = 0, count = json_array_size(runs);
    for (size_t i = 0; i < count && most <= count / 2; i++) {
        size_t alike = 0;
        for (size_t j = 0; j < count; j++)
            alike += !difference(json_array_get(runs, i), json_array_get(runs, j));
        if (alike > most) {
            most = alike;
            typical = json_array_get(runs, i);
        }
    }
    return typical;
}

/* Of two attempts at one shard, the one that got further counts. */
static double progress_of(const json_t *run)
{
    const json_t *scenarios = json_object_get(summary_of(run), "scenarios");
    double trials = 0;
    for (size_t i = 0; i < json_array_size(scenarios); i++)
        trials += json_get_number(json_array_get(scenarios, i), "trials");
    return json_is_complete(summary_of(run)) ? INFINITY : trials;
}

/* An array with the run for each shard, or null. */
static json_t *choose_shards(const json_t *runs, const json_t *typical, json_t *notes, bool *strays)
{
    json_t *shards = json_array();
    for (int64_t i = 0; i < shard_of(typical, "count"); i++)
        json_array_append_new(shards, json_null());
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        if (difference(run, typical)) {
            json_array_append_new(notes,
                                  json_textf("%s is of another campaign than %s, and was left out: %s.",
                                             json_get_text(run, "path"), json_get_text(typical, "path"),
                                             difference(run, typical)));
            *strays = true;
            continue;
        }
        size_t slot = (size_t)shard_of(run, "index") - 1;
        const json_t *earlier = json_array_get(shards, slot);
        if (!json_is_null(earlier))
            json_append_once(notes,
                             json_textf("Shard %zu was given more than once, and counts once.", slot + 1));
        if (json_is_null(earlier) || progress_of(run) > progress_of(earlier))
            json_array_set(shards, slot, run);
    }
    return shards;
}

static bool check_all_there(const json_t *shards, json_t *notes)
{
    size_t count = json_array_size(shards), lacking = 0;
    for (size_t i = 0; i < count; i++) {
        const json_t *run = json_array_get(shards, i);
        if ((!json_is_null(run) && json_is_complete(summary_of(run))) || ++lacking > MAX_NAMED_SHARDS)
            continue;
        json_array_append_new(notes, json_is_null(run)
                                         ? json_textf("Shard %zu of %zu is missing.", i + 1, count)
                                         : json_textf("Shard %zu of %zu, in %s, did not finish.", i + 1,
                                                      count, json_get_text(run, "path")));
    }
    if (lacking > MAX_NAMED_SHARDS)
        json_array_append_new(
            notes, json_textf("%zu more shards are missing or did not finish.", lacking - MAX_NAMED_SHARDS));
    return !lacking;
}

/* `joined` maps "N NAME" to {"whole", "complete", "skipped"}: N tells apart scenarios that share a name. */
static void add_scenarios(json_t *joined, const json_t *run)
{
    const json_t *scenarios = json_object_get(summary_of(run), "scenarios");
    json_t *seen = json_object();
    for (size_t i = 0; i < json_array_size(scenarios); i++) {
        const json_t *part = json_array_get(scenarios, i);
        const char *name = json_get_text(part, "name");
        json_add_integer(seen, name, 1);
        char *key = g_strdup_printf("%lld %s", (long long)json_get_integer(seen, name), name);
        json_t *entry = json_table(joined, key);
        merge_scenario(json_table(entry, "whole"), part, json_get_text(run, "path"));
        json_add_integer(entry, json_scenario_is(part, "skipped") ? "skipped" : "complete",
                         json_scenario_is(part, "skipped") || json_is_complete(part));
        free(key);
    }
    json_decref(seen);
}

static void judge_scenarios(json_t *scenarios, json_t *joined, int64_t shards, const struct known *known)
{
    const char *key;
    json_t *entry;
    json_object_foreach (joined, key, entry) {
        json_t *whole = json_object_get(entry, "whole");
        long long skipped = json_get_integer(entry, "skipped");
        bool ran = !json_scenario_is(whole, "skipped");
        if (ran && skipped)
            json_array_append_new(json_list(whole, "notes"),
                                  json_textf("Skipped in %lld of %lld shards, so their trials are missing.",
                                             skipped, (long long)shards));
        json_object_set_new(whole, "complete",
                            json_boolean(json_get_integer(entry, ran ? "complete" : "skipped") == shards));
        json_judge(whole, known, false);
        json_array_append(scenarios, whole);
    }
}

bool merge_runs(json_t *merged, const json_t *runs, const struct known *known)
{
    bool strays = false;
    const json_t *typical = most_typical(runs);
    json_t *notes = json_list(merged, "notes"), *joined = json_object();
    json_t *shards = choose_shards(runs, typical, notes, &strays);
    bool complete = check_all_there(shards, notes) && !strays;
    /* The same shards always merge to the same name, so that the history counts them once. */
    uint64_t name = 0;
    double seconds = 0;
    for (size_t i = 0; i < json_array_size(shards); i++) {
        const json_t *run = json_array_get(shards, i), *summary = summary_of(run);
        if (!summary)
            continue;
        add_scenarios(joined, run);
        name = hash_text(name, json_get_text(summary, "run_id"));
        seconds = fmax(seconds, json_get_number(summary, "seconds"));
        const char *started = json_get_text(summary, "started");
        if (started[0] && strcmp(started, json_get_text(merged, "started")) < 0)
            json_object_set_new(merged, "started", json_text(started));
        for (size_t j = 0; j < json_array_size(json_object_get(summary, "notes")); j++)
            json_append_once(notes, json_incref(json_array_get(json_object_get(summary, "notes"), j)));
    }
    static const char *const shared[] = {"seed", "campaign", "commit"};
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        if (json_object_get(summary_of(typical), shared[i]))
            json_object_set(merged, shared[i], json_object_get(summary_of(typical), shared[i]));
    json_object_set_new(merged, "run_id",
                        json_array_size(shards) == 1
                            ? json_text(json_get_text(summary_of(json_array_get(shards, 0)), "run_id"))
                            : json_textf("%016llx", (unsigned long long)name));
    json_object_set_new(merged, "seconds", json_real(seconds));
    json_object_set_new(merged, "complete", json_boolean(complete));
    judge_scenarios(json_list(merged, "scenarios"), joined, (int64_t)json_array_size(shards), known);
    json_decref(shards);
    json_decref(joined);
    return !strays;
}
