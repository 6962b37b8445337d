#include "triage/tally.h"

#include "detect/draft.h"
#include "detect/oom_habit.h"
#include "finding/identity.h"
#include "finding/likeness.h"
#include "finding/rank.h"
#include "plan/hunt.h"
#include "triage/explain.h"
#include "triage/path.h"
#include "triage/race.h"
#include "triage/test_body.h"
#include "triage/warm.h"
#include "util/turn.h"

void tally_free(struct tally *tally)
{
    strings_free(&tally->dismissed);
}

/* Whether a sighting says more than the finding that it belongs to. */
static bool says_more(const struct sighting *sighting, const struct finding *finding)
{
    const struct finding *sighted = sighting->finding;
    if (finding->race || sighted->race)
        return !finding->race;
    /* It turns out to need no event that libraries do not promise to survive. */
    if (finding->provocation && finding->minor && !sighted->minor)
        return true;
    if (finding->unwritten || sighted->unwritten)
        return !finding->unwritten;
    if (finding_is(finding, KIND_OOM) && finding_is(sighted, KIND_OOM))
        return finding_is_worse(sighted, finding);
    return finding->wanders && !finding->culprit && sighted->culprit && !sighting->in_allocator &&
           finding_is(sighted, KIND_CRASH);
}

/* In place, since other jobs may be about to count a hit on it. */
static void describe_anew(struct finding *finding, const struct finding *better)
{
    AUTO_OBJECT struct finding *old = object_copy(better);
    struct finding swapped = *old;
    *old = *finding;
    *finding = swapped;
    /* A race keeps its own id, since another race may have the same claim to the old one. */
    if (!finding->race)
        identity_adopt(finding, old);
    identity_join(finding, old, MAX_ALIASES);
    text_set(&finding->folder, old->folder);
    finding->hits = old->hits;
    finding->first_trial = old->first_trial;
    finding->first_after = old->first_after;
    finding->wanders |= old->wanders;
    finding->habit = finding->habit ? finding->habit : old->habit;
    if (old->places.items) {
        objects_free(&finding->places);
        finding->places = old->places;
        old->places = (struct places){0};
    }
}

/* The finding that the sighting belongs to, by what is known of it so far, or NULL. */
static struct finding *find_earlier(const struct tally *tally, const struct sighting *sighting)
{
    if (sighting->finding->race)
        regroup_by_race(sighting->finding, tally->subject);
    oom_share_if_habitual(sighting);
    return findings_find(tally->findings, sighting->finding, SAME_BUILD);
}

/* For what only gilroy's way of sparing work gave. The trial is run again without that. */
static void stop_sharing(const struct inquiry *inquiry, struct entry *entry)
{
    struct knowledge *knowledge = inquiry->rerunner->knowledge;
    const char *title = inquiry->sighting->finding->title;
    entry->void_trial = true;
    sharing_rule_out(&knowledge->sharing, inquiry->lineage.warm ? SHARE_WARM : SHARE_BY_FORK);
    if (inquiry->lineage.warm) {
        knowledge_note(knowledge,
                       "Each trial runs setup again, since only a process that trials shared gave this: %s.",
                       title);
    } else if (inquiry->lineage.shared_setup) {
        knowledge_note(knowledge, "Trials are not forked after setup, since that alone caused this: %s.",
                       title);
    } else {
        knowledge_note(knowledge, "Trials start new processes, since forking alone caused this: %s.", title);
        knowledge->never_fork = knowledge->sharing.import_unforkable = true;
    }
}

/* What one provocation is rightly allowed to do is still a finding without it. */
static char *dismissal_of(const struct inquiry *inquiry)
{
    return g_strconcat(inquiry->sighting->finding->id, ways[inquiry->trial.way].name, NULL);
}

/* Returns the finding that the sighting counts towards, or NULL where it turned out to be none. */
static struct finding *investigate(struct tally *tally, struct inquiry *inquiry, double steps_began,
                                   struct entry *entry)
{
    const struct sighting *sighting = inquiry->sighting;
    int64_t number = inquiry->trial.number;
    double after = sighting->when.time - steps_began;
    if (inquiry->lineage.earlier_trials && !warm_confirm(inquiry)) {
        stop_sharing(inquiry, entry);
        return NULL;
    }
    if (!explain_identify(inquiry)) {
        /* The same call may lose a descriptor in a later test that keeps nothing. */
        if (!inquiry->broke && !sighting->may_be_kept)
            list_add(&tally->dismissed, dismissal_of(inquiry));
        return NULL;
    }
    struct finding *finding = find_earlier(tally, sighting);
    if (!finding)
        finding = test_body_find_race(inquiry, tally->findings);
    bool is_news = !finding || says_more(sighting, finding);
    if (is_news && !tally->count_only) {
        if (!explain_cause(inquiry))
            return NULL;
        if (!explain_try_fresh_process(inquiry, tally->slow_confirmations)) {
            stop_sharing(inquiry, entry);
            return NULL;
        }
    }
    /* The cause may be a race that is known by another harm. */
    if (sighting->finding->race) {
        finding = find_earlier(tally, sighting);
        is_news = !finding || says_more(sighting, finding);
    }
    if (!is_news) {
        identity_join(finding, sighting->finding, MAX_ALIASES);
        return finding;
    }
    path_describe(sighting->finding);
    sighting->finding->first_trial = number;
    sighting->finding->first_after = after > 0 && after < 1e9 ? after : 0;
    if (finding)
        describe_anew(finding, sighting->finding);
    else
        finding = list_add(tally->findings, object_copy(sighting->finding));
    tally->on_news(tally->context, finding, inquiry);
    entry->news = true;
    return finding;
}

/* Whether it needs no rerun. Then `finding` is the one that it counts towards, or NULL. */
static bool is_settled(const struct tally *tally, const struct inquiry *inquiry, struct finding **finding)
{
    const struct sighting *sighting = inquiry->sighting;
    /* What also happens with no failed allocation is not that allocation's doing. */
    if ((*finding = findings_find(tally->findings, sighting->symptom, SAME_BUILD)))
        return true;
    if ((*finding = find_earlier(tally, sighting)) && !says_more(sighting, *finding)) {
        identity_join(*finding, sighting->finding, MAX_ALIASES);
        return true;
    }
    *finding = NULL;
    g_autofree char *dismissal = dismissal_of(inquiry);
    if (tally->findings->count < MAX_FINDINGS || !sighting->finding->minor)
        return strings_contain(&tally->dismissed, dismissal);
    knowledge_reach(inquiry->rerunner->knowledge, LIMIT_FINDINGS);
    return true;
}

static void tell_of(const struct tally *tally, const struct inquiry *inquiry)
{
    if (tally->on_sighting)
        tally->on_sighting(tally->context, inquiry);
}

static struct finding *settle(struct tally *tally, struct inquiry *inquiry, double steps_began,
                              struct entry *entry)
{
    struct finding *finding;
    /* Another race may do the same harm as one that is known. */
    if (!race_is_suspected(inquiry) && is_settled(tally, inquiry, &finding))
        return finding;
    turn_take(&tally->turn, tally->lock);
    tell_of(tally, inquiry);
    race_explain_hold(inquiry);
    /* Another job may have been explaining this very finding. */
    if (!is_settled(tally, inquiry, &finding))
        finding = investigate(tally, inquiry, steps_began, entry);
    tell_of(tally, NULL);
    g_mutex_unlock(&tally->turn);
    return finding;
}

static void count_hit(struct finding *finding, const struct sighting *sighting, struct observation *seen)
{
    const struct finding *sighted = sighting->finding;
    const struct frame *place = sighted->race || sighting->harmed_at ? sighting->harmed_at
                                : sighted->culprit                   ? sighted->culprit
                                                                     : innermost(sighted->stack);
    /* What also happens with no failure kept this one from being judged. */
    if (seen->sightings.after_fault == sighting->harm && !finding_is(finding, KIND_OOM))
        seen->sightings.after_fault = HARM_NOT_REACHED;
    if (sighted->fault && finding->fault && sighted->fault->outcome != finding->fault->outcome)
        draft_detail(finding, "in other trials", "%s", harm_names[sighted->fault->outcome]);
    if (place && finding->places.items)
        finding_count_hit_at(finding, place);
    finding->hits++;
    if (!seen->forked)
        explain_confirm(finding);
}

static void enter_sightings(struct tally *tally, const struct rerunner *rerunner, const struct trial *trial,
                            struct observation *seen, struct entry *entry)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    list_foreach (sighting, seen->sightings) {
        struct inquiry inquiry = inquiry_open(rerunner, tally->subject, trial, seen, sighting);
        inquiry.hurried = tally->hurried;
        g_ptr_array_add(findings, settle(tally, &inquiry, seen->steps_began, entry));
        if (inquiry.further) {
            enter_sightings(tally, rerunner, &inquiry.further->trial, &inquiry.further->seen, entry);
            observation_free(&inquiry.further->seen);
            g_free(inquiry.further);
        }
        if (entry->void_trial)
            return;
    }
    /* A trial is one hit, however many of its sightings belong to a finding. */
    for (guint i = 0, first; i < findings->len; i++) {
        if (!findings->pdata[i] || !g_ptr_array_find(findings, findings->pdata[i], &first) || first < i)
            continue;
        count_hit(findings->pdata[i], seen->sightings.items[i], seen);
        entry->clean &= seen->sightings.items[i]->finding->minor;
    }
}

struct entry tally_enter(struct tally *tally, const struct rerunner *rerunner, const struct trial *trial,
                         struct observation *seen)
{
    struct entry entry = {.clean = true};
    enter_sightings(tally, rerunner, trial, seen, &entry);
    for (size_t i = 0; rerunner->hunt && i < rerunner->hunt->solved.count && !entry.void_trial; i++) {
        struct solved_race *solved = rerunner->hunt->solved.items[i];
        if (!solved->is_owed)
            continue;
        solved->is_owed = false;
        solved->trial.number = trial->number;
        enter_sightings(tally, rerunner, &solved->trial, &solved->seen, &entry);
    }
    return entry;
}
