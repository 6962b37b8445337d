#include "results/merge_result.h"

#include "finding/identity.h"
#include "finding/likeness.h"
#include "finding/rank.h"
#include "util/object_json.h"

static void add_sweep(struct sweep_result *whole, const struct sweep_result *shard)
{
    object_keep_unread(whole, shard);
    whole->allocations = MAX(whole->allocations, shard->allocations);
    whole->sites = MAX(whole->sites, shard->sites);
    list_foreach (site, shard->results)
        sweep_result_add(whole, site);
}

/* As in one run, the first finding names the bug, and describes it unless a later one is worse. Returns the
 * one of the two that now stands for both, and frees the other. A run caps its aliases and places, but a
 * merge drops none that were stored. */
static struct finding *join_findings(struct finding *ours, struct finding *theirs)
{
    bool earlier = MAX(ours->first_trial, 0) <= MAX(theirs->first_trial, 0);
    struct finding *first = earlier ? ours : theirs, *later = earlier ? theirs : ours;
    bool worse = finding_is_worse(later, first);
    struct finding *kept = worse ? later : first, *other = worse ? first : later;
    if (worse) {
        AUTO_OBJECT struct finding *former = NEW(finding, .id = kept->id);
        identity_adopt(kept, first);
        identity_absorb(kept, former, SIZE_MAX);
        kept->first_trial = first->first_trial;
        kept->first_after = first->first_after;
    }
    identity_absorb(kept, other, SIZE_MAX);
    kept->hits = (int64_t)((uint64_t)kept->hits + (uint64_t)other->hits);
    kept->confirmed |= other->confirmed;
    list_foreach (place, other->places)
        finding_count_place(kept, place, SIZE_MAX);
    object_free(other);
    return kept;
}

/* Takes `finding`. Its aliases may tie together several that were apart until now. */
static void add_finding(struct findings *findings, struct finding *finding)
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
    bool broken = shard->verdict == VERDICT_BROKEN || (!skipped && reason[0]);
    if (whole->verdict == VERDICT_BROKEN || (skipped && (whole->verdict != VERDICT_SKIPPED || whole->reason)))
        return;
    whole->verdict = broken ? VERDICT_BROKEN : skipped ? VERDICT_SKIPPED : VERDICT_PASS;
    text_set(&whole->reason, broken || skipped ? reason : NULL);
}

void merge_result(struct result *whole, const struct result *shard, const char *path, GHashTable *origins)
{
    object_keep_unread(whole, shard);
    if (!whole->environment)
        object_set(&whole->environment, shard->environment);
    for (size_t i = whole->expect.count; i < shard->expect.count; i++)
        list_add(&whole->expect, object_copy(shard->expect.items[i]));
    add_verdict(whole, shard);
    whole->bad_input |= shard->bad_input;
    whole->trials += shard->trials;
    whole->steps += shard->steps;
    whole->clean_trials += shard->clean_trials;
    whole->seconds += shard->seconds;
    whole->planned_trials = MAX(whole->planned_trials, shard->planned_trials);
    whole->next_trial = MAX(whole->next_trial, shard->next_trial);
    list_foreach (note, shard->notes)
        strings_add_once(&whole->notes, "%s", note);
    list_foreach (part, shard->parts)
        result_count_part(whole, part->name, part->trials);
    list_foreach (sweep, shard->sweeps)
        add_sweep(result_sweep(whole, sweep->allocator, sweep->phase), sweep);
    list_foreach (finding, shard->findings) {
        struct finding *copy = object_copy(finding);
        object_set(&copy->history, NULL);
        g_hash_table_insert(origins, copy, (char *)path);
        add_finding(&whole->findings, copy);
    }
}
