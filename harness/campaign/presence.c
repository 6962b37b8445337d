#include "campaign/presence.h"

#include "campaign/absence.h"
#include "campaign/replay.h"
#include "util/interrupt.h"

#define REPLAY_SECONDS 10.0
enum { FEW_TRIES = 3 };

/* The environment whose trials did not show a finding. */
struct other_side {
    const char *name;
    const struct result *result;
    bool is_old;
    int replays;
};

static void mark(struct finding *finding, enum presence_status status, char *evidence)
{
    object_free(finding->against);
    finding->against = NEW(finding_presence, status, evidence);
    g_free(evidence);
}

/* The replay's one result, or NULL with the reason. */
static struct result *replay_in(const char *python, const char *run_folder, const struct finding *finding,
                                struct error *err)
{
    g_autofree char *folder = summary_finding_folder(run_folder, finding->folder);
    AUTO(stored_finding) stored = {0};
    if (!folder)
        error_set(err, "it has no folder");
    if (!folder || !store_open(&stored, folder, err) || !store_find_data(&stored, err))
        return NULL;
    AUTO(replay) replay;
    if (!replay_open(&replay, &stored, python, err))
        return NULL;
    AUTO_OBJECT struct summary *summary = NEW(summary, .format = SUMMARY_FORMAT);
    replay.seconds = REPLAY_SECONDS;
    replay_measure(&replay, absence_tries_needed(stored.record, &replay.trial) <= FEW_TRIES ? FEW_TRIES : 0,
                   summary);
    return object_copy(summary->scenarios.items[0]);
}

static void decide_by_replay(struct finding *finding, const char *run_folder, struct other_side *other)
{
    struct error err;
    error_set(&err, "only the first %d such findings are replayed", MAX_AGAINST_REPLAYS);
    AUTO_OBJECT struct result *replayed =
        other->replays++ < MAX_AGAINST_REPLAYS && !interrupt_received()
            ? replay_in(other->result->environment->python, run_folder, finding, &err)
            : NULL;
    const struct finding *again = replayed && replayed->findings.count ? replayed->findings.items[0] : NULL;
    const char *reason = !replayed ? err.message : replayed->reason ? replayed->reason : "it was interrupted";
    g_autofree char *why = text_last_line(again ? again->title : reason);
    if (again && (other->is_old ? against_is_same_bug(again, finding) : against_is_same_bug(finding, again)))
        mark(finding, PRESENCE_BOTH,
             g_strdup_printf("the %s environment's trials missed it, but %" PRId64 " of %" PRId64
                             " replays there showed it",
                             other->name, again->hits, replayed->trials));
    else if (replayed && replayed->verdict == VERDICT_PASS)
        mark(finding, other->is_old ? PRESENCE_NEW : PRESENCE_GONE,
             g_strdup_printf("the %s environment showed it neither in its trials nor in %" PRId64 " replay%s",
                             other->name, replayed->clean_trials, replayed->clean_trials == 1 ? "" : "s"));
    else
        mark(finding, PRESENCE_UNDECIDED,
             g_strdup_printf("the %s environment's trials did not show it, but %s: %s", other->name,
                             again ? "a replay there showed something like it" : "no replay ruled it out",
                             why));
}

static const struct finding *find_old(const struct result *old, const struct finding *finding)
{
    list_foreach (earlier, old->findings)
        if (against_is_same_bug(earlier, finding))
            return earlier;
    return NULL;
}

static bool is_still_there(const struct finding *earlier, const struct result *result)
{
    list_foreach (finding, result->findings)
        if (against_is_same_bug(earlier, finding))
            return true;
    return false;
}

void presence_decide(struct result *result, const char *folder, const struct result *old,
                     const char *old_folder)
{
    struct other_side before = {"old", old, .is_old = true}, after = {"new", result, .is_old = false};
    list_foreach (finding, result->findings) {
        const struct finding *earlier = find_old(old, finding);
        if (finding_is(finding, KIND_MISMATCH) && finding->mismatch &&
            finding->mismatch->reference == REFERENCE_AGAINST)
            mark(finding, PRESENCE_NEW, NULL);
        else if (earlier)
            mark(finding, PRESENCE_BOTH,
                 g_strdup_printf("the old environment showed it in %" PRId64 " of %" PRId64 " trials",
                                 earlier->hits, old->trials));
        else
            decide_by_replay(finding, folder, &before);
    }
    list_foreach (earlier, old->findings)
        if (!is_still_there(earlier, result))
            decide_by_replay(list_add(&result->against->findings, object_copy(earlier)), old_folder, &after);
    AUTO(knowledge) limits = {0};
    if (MAX(before.replays, after.replays) > MAX_AGAINST_REPLAYS)
        knowledge_reach(&limits, LIMIT_AGAINST_REPLAYS);
    unchecked_add_all(&result->unchecked, &limits.unchecked);
}
