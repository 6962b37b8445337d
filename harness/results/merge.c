#include "results/merge.h"

#include <math.h>

#include "finding/identity.h"
#include "finding/likeness.h"
#include "finding/rank.h"
#include "protocol/limits.h"
#include "util/object_json.h"
#include "util/seeds.h"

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

static void add_sweep(struct sweep_result *whole, const struct sweep_result *shard)
{
    object_keep_unread(whole, shard);
    whole->allocations = MAX(whole->allocations, shard->allocations);
    whole->sites = MAX(whole->sites, shard->sites);
    list_foreach (site, shard->results)
        sweep_result_add(whole, site);
}

/* As in one run, the first finding names the bug, and describes it unless a later one is worse. One with a
 * race does both. Returns the
 * one of the two that now stands for both, and frees the other. A run caps its aliases and places, but a
 * merge drops none that were stored. */
static struct finding *join_findings(struct finding *ours, struct finding *theirs)
{
    bool earlier = MAX(ours->first_trial, 0) <= MAX(theirs->first_trial, 0);
    struct finding *first = earlier ? ours : theirs, *later = earlier ? theirs : ours;
    bool names_race = later->race && !first->race;
    bool worse = !later->race == !first->race ? finding_is_worse(later, first) : names_race;
    struct finding *kept = worse ? later : first, *other = worse ? first : later;
    if (worse) {
        kept->first_trial = first->first_trial;
        kept->first_after = first->first_after;
    }
    if (worse && !names_race) {
        AUTO_OBJECT struct finding *former = NEW(finding, .id = kept->id);
        identity_adopt(kept, first);
        identity_absorb(kept, former, SIZE_MAX);
    }
    identity_join(kept, other, SIZE_MAX);
    kept->hits = (int64_t)((uint64_t)kept->hits + (uint64_t)other->hits);
    kept->confirmed |= other->confirmed;
    list_foreach (place, other->places)
        finding_count_place(kept, place, SIZE_MAX);
    object_free(other);
    return kept;
}

void merge_finding(struct findings *findings, struct finding *finding)
{
    for (size_t i = findings->count; i-- > 0;) {
        if (finding_is_same(findings->items[i], finding, SAME_BUILD)) {
            finding = join_findings(findings->items[i], finding);
            list_remove(findings, i);
        }
    }
    list_add(findings, finding);
}

/* Broken in any shard is broken, and skipped takes all of them. The rest is judged anew. */
static void add_verdict(struct result *whole, const struct result *shard)
{
    const char *reason = shard->reason ? shard->reason : "";
    bool skipped = shard->verdict == VERDICT_SKIPPED;
    bool broken =
        (shard->verdict == VERDICT_BROKEN && !result_is_unfinished(shard)) || (!skipped && reason[0]);
    if (whole->verdict == VERDICT_BROKEN || (skipped && (whole->verdict != VERDICT_SKIPPED || whole->reason)))
        return;
    whole->verdict = broken ? VERDICT_BROKEN : skipped ? VERDICT_SKIPPED : VERDICT_PASS;
    text_set(&whole->reason, broken || skipped ? reason : NULL);
}

/* `whole` starts as skipped, with no reason. `origins` maps the findings that it gains to `path`. */
static void merge_result(struct result *whole, const struct result *shard, const char *path,
                         GHashTable *origins)
{
    object_keep_unread(whole, shard);
    if (!whole->environment)
        object_set(&whole->environment, shard->environment);
    if (!whole->against)
        object_set(&whole->against, shard->against);
    for (size_t i = whole->expect.count; i < shard->expect.count; i++)
        list_add(&whole->expect, object_copy(shard->expect.items[i]));
    add_verdict(whole, shard);
    whole->bad_input |= shard->bad_input;
    whole->trials += shard->trials;
    whole->steps += shard->steps;
    whole->seconds_in_steps += shard->seconds_in_steps;
    whole->clean_trials += shard->clean_trials;
    whole->seconds += shard->seconds;
    whole->planned_trials = MAX(whole->planned_trials, shard->planned_trials);
    whole->next_trial = MAX(whole->next_trial, shard->next_trial);
    list_foreach (note, shard->notes)
        strings_add_once(&whole->notes, "%s", note);
    unchecked_add_all(&whole->unchecked, &shard->unchecked);
    margins_add_all(&whole->margins, &shard->margins);
    list_foreach (part, shard->parts)
        result_count_part(whole, part->name, part->trials);
    list_foreach (sweep, shard->sweeps)
        add_sweep(result_sweep(whole, sweep->allocator, sweep->phase), sweep);
    list_foreach (finding, shard->findings) {
        struct finding *copy = object_copy(finding);
        object_set(&copy->history, NULL);
        g_hash_table_insert(origins, copy, (char *)path);
        merge_finding(&whole->findings, copy);
    }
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
