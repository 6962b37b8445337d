/* Which runs belong together, and whether all of them are there. */
#include "results/merge.h"

#include <math.h>

#include "results/merge_result.h"
#include "util/object_json.h"
#include "util/seeds.h"

enum { MAX_NAMED_SHARDS = 10 };

/* A run that was not split is shard 1 of 1. */
static struct shard shard_of(const struct summary *summary)
{
    return summary->shard ? *summary->shard : (struct shard){1, 1};
}

/* What sets two runs apart, or NULL for shards of one campaign. */
static const char *difference(const struct summary *left, const struct summary *right)
{
    bool commits = left->commit && left->commit[0] && right->commit && right->commit[0];
    return left->seed != right->seed                              ? "its seed differs"
           : shard_of(left).count != shard_of(right).count        ? "its number of shards differs"
           : !text_equals(left->campaign, right->campaign)        ? "its scenarios or budget differ"
           : commits && !text_equals(left->commit, right->commit) ? "it ran at another commit"
                                                                  : NULL;
}

/* The stray one should be named as stray even where it is given first. */
static const struct stored_run *most_typical(const struct stored_run *runs, size_t count)
{
    const struct stored_run *typical = runs;
    size_t most = 0;
    for (size_t i = 0; i < count && most <= count / 2; i++) {
        size_t alike = 0;
        for (size_t j = 0; j < count; j++)
            alike += !difference(runs[i].summary, runs[j].summary);
        if (alike > most) {
            most = alike;
            typical = &runs[i];
        }
    }
    return typical;
}

/* Of two attempts at one shard, the one that got further counts. */
static double progress_of(const struct summary *summary)
{
    double trials = 0;
    list_foreach (result, summary->scenarios)
        trials += (double)result->trials;
    return summary->complete ? INFINITY : trials;
}

/* Puts the run in its place among `shards`. Returns false for a stray, which has none. */
static bool place_run(struct stored_run *shards, const struct stored_run *run,
                      const struct stored_run *typical, struct strings *notes)
{
    const char *cause = difference(run->summary, typical->summary);
    if (cause) {
        list_add(notes, g_strdup_printf("%s is of another campaign than %s, and was left out: %s.", run->path,
                                        typical->path, cause));
        return false;
    }
    int64_t index = shard_of(run->summary).index;
    const struct summary *earlier = shards[index - 1].summary;
    if (earlier)
        strings_add_once(notes, "Shard %" PRId64 " was given more than once, and counts once.", index);
    if (!earlier || progress_of(run->summary) > progress_of(earlier))
        shards[index - 1] = *run;
    return true;
}

static bool check_all_there(const struct stored_run *shards, size_t count, struct strings *notes)
{
    size_t lacking = 0;
    for (size_t i = 0; i < count; i++) {
        if ((shards[i].summary && shards[i].summary->complete) || ++lacking > MAX_NAMED_SHARDS)
            continue;
        if (shards[i].summary)
            strings_add_once(notes, "Shard %zu of %zu, in %s, did not finish.", i + 1, count, shards[i].path);
        else
            strings_add_once(notes, "Shard %zu of %zu is missing.", i + 1, count);
    }
    if (lacking > MAX_NAMED_SHARDS)
        strings_add_once(notes, "%zu more shards are missing or did not finish.", lacking - MAX_NAMED_SHARDS);
    return !lacking;
}

/* How the shards fared with one of the merged results. */
struct turnout {
    const struct stored_run *last; /* tells apart scenarios that share a name: a shard adds to each once */
    size_t skipped, complete;
};

static void add_result(struct results *wholes, GArray *turnouts, const struct stored_run *run,
                       const struct result *result, GHashTable *origins)
{
    size_t at = 0;
    while (at < wholes->count && (!text_equals(wholes->items[at]->name, result->name) ||
                                  g_array_index(turnouts, struct turnout, at).last == run))
        at++;
    if (at == wholes->count)
        list_add(wholes, NEW(result, .name = result->name, .file = result->file, .verdict = VERDICT_SKIPPED));
    g_array_set_size(turnouts, (guint)wholes->count);
    struct turnout *turnout = &g_array_index(turnouts, struct turnout, at);
    turnout->last = run;
    turnout->skipped += result->verdict == VERDICT_SKIPPED;
    turnout->complete += result->verdict != VERDICT_SKIPPED && result->complete;
    merge_result(wholes->items[at], result, run->path, origins);
}

static void judge_result(struct result *whole, struct turnout turnout, size_t shards,
                         const struct known *known)
{
    bool ran = whole->verdict != VERDICT_SKIPPED;
    if (ran && turnout.skipped)
        strings_add_once(&whole->notes, "Skipped in %zu of %zu shards, so their trials are missing.",
                         turnout.skipped, shards);
    whole->complete = (ran ? turnout.complete : turnout.skipped) == shards;
    verdict_judge(whole, known, false);
}

static void add_shards(struct summary *merged, const struct stored_run *shards, size_t count,
                       const struct known *known, GHashTable *origins)
{
    g_autoptr(GArray) turnouts = g_array_new(false, true, sizeof(struct turnout));
    /* The same shards always merge to the same name, so that the history counts them once. */
    uint64_t name = 0;
    merged->seconds = 0;
    for (size_t i = 0; i < count; i++) {
        const struct summary *summary = shards[i].summary;
        if (!summary)
            continue;
        object_keep_unread(merged, summary);
        name = hash_text(name, summary->run_id);
        text_set(&merged->run_id, count == 1 ? summary->run_id : text_hex(name).text);
        merged->seconds = fmax(merged->seconds, summary->seconds);
        if (summary->started[0] && strcmp(summary->started, merged->started) < 0)
            text_set(&merged->started, summary->started);
        list_foreach (note, summary->notes)
            strings_add_once(&merged->notes, "%s", note);
        list_foreach (result, summary->scenarios)
            add_result(&merged->scenarios, turnouts, &shards[i], result, origins);
    }
    for (size_t i = 0; i < merged->scenarios.count; i++)
        judge_result(merged->scenarios.items[i], g_array_index(turnouts, struct turnout, i), count, known);
}

bool merge_runs(struct summary *merged, const struct stored_run *runs, size_t count,
                const struct known *known, GHashTable *origins)
{
    const struct stored_run *typical = most_typical(runs, count);
    size_t shard_count = (size_t)shard_of(typical->summary).count;
    g_autofree struct stored_run *shards = g_new0(struct stored_run, shard_count);
    bool one_campaign = true;
    for (size_t i = 0; i < count; i++)
        one_campaign &= place_run(shards, &runs[i], typical, &merged->notes);
    merged->complete = check_all_there(shards, shard_count, &merged->notes) && one_campaign;
    merged->seed = typical->summary->seed;
    text_set(&merged->campaign, typical->summary->campaign);
    text_set(&merged->commit, typical->summary->commit);
    add_shards(merged, shards, shard_count, known, origins);
    return one_campaign;
}
