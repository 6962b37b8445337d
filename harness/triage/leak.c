#include "triage/leak.h"

#include "detect/growth.h"
#include "evidence/stacks.h"
#include "finding/identity.h"

enum { LEAK_STRETCH = 16, HALF_A_BLOCK = 500, FEWEST_REQUESTS = 4 };
#define LEAK_SECONDS 3.0
/* About what an audit costs, since following each line and block slows its steps; and what any test may take.
 */
enum { STEPS_IN_AUDIT = 200 };
#define SPARE_SECONDS 10.0

/* Returns whether there was any. */
static bool note_bounded_caches(struct knowledge *knowledge, const struct observation *seen)
{
    bool any = false;
    log_foreach (evidence_root(&seen->evidence), event, RECORD_LEAK) {
        if (event->record.as.leak.holding != HOLDING_BOUNDED)
            continue;
        knowledge_note(
            knowledge, "Memory grows, and is held by a bounded cache: %s keeps at most %" PRIu64 " entries.",
            *event_text(event, 1) ? event_text(event, 1) : event_text(event, 2), event->record.as.leak.bound);
        any = true;
    }
    return any;
}

/* What it shows is entered after the inquiry's own finding. */
static struct observation *audit(struct inquiry *inquiry, uint64_t middle_steps)
{
    struct further *further = inquiry->further = g_new(struct further, 1);
    further->trial = trial_for_audit(&inquiry->trial, AUDIT_LEAKS, inquiry->trial.audit.new_threads);
    further->trial.audit.middle_steps = middle_steps;
    /* Two passes make a quarter, and each quarter must have a request of the sort that leaks. */
    if (further->trial.traits->serves)
        further->trial.mix.steps = (int64_t)MAX(
            inquiry->rerunner->knowledge->remains.longest_gap % INT32_MAX / 2 + 1, FEWEST_REQUESTS);
    further->seen = inquiry_rerun(inquiry, &further->trial);
    inquiry->rerunner->knowledge->audited[further->trial.audit.new_threads] |= !middle_steps;
    return &further->seen;
}

static void adopt_from_audit(struct inquiry *inquiry, struct sighting *better)
{
    struct sightings *sightings = &inquiry->further->seen.sightings;
    inquiry_adopt(inquiry, &inquiry->further->trial, &inquiry->further->seen, better);
    size_t at = 0;
    while (sightings->items[at] != better)
        at++;
    sighting_free(better);
    sightings->items[at] = sightings->items[--sightings->count];
}

/* For growth that no block accounts for, as in a library's own pool. A cache that is still filling looks like
 * a leak, until it is given longer. */
static bool goes_on_growing(struct inquiry *inquiry)
{
    struct trial longer = inquiry->trial;
    longer.mix.steps = (int64_t)inquiry->steps * LEAK_STRETCH;
    longer.seconds = LEAK_SECONDS;
    longer.fresh = true;
    longer.finalize = false;
    AUTO(observation) seen = inquiry_rerun(inquiry, &longer);
    struct sighting *again = observation_find(&seen, inquiry->sighting->finding);
    if (again) {
        again->finding->leak = growth_measure(evidence_root(&seen.evidence));
        inquiry_adopt(inquiry, &longer, &seen, again);
    } else if (inquiry->broke)
        unchecked_add(&inquiry->rerunner->knowledge->unchecked, "leaks",
                      "Memory grew, and the longer trial that tells a leak from a cache did not finish.");
    return again || (seen.steps < 2 * inquiry->steps && !inquiry->broke);
}

/* With new threads, only what grows faster than on one is worth another whole audit. */
static bool is_audited(const struct knowledge *knowledge, bool new_threads)
{
    const struct audited_payload *one = &knowledge->suspected[false], *many = &knowledge->suspected[true];
    bool is_more = many->grows >= one->grows + HALF_A_BLOCK || many->falls >= one->falls + HALF_A_BLOCK;
    return knowledge->audited[new_threads] || (new_threads && knowledge->audited[false] && !is_more);
}

/* A suite's budget is for all of its tests, and one audit could take the whole of it. A falling count is
 * worth that. */
static bool would_outlast_budget(const struct inquiry *inquiry)
{
    struct knowledge *knowledge = inquiry->rerunner->knowledge;
    const struct pace *pace = &knowledge->pace;
    if (!inquiry->trial.traits->steps_tests || !pace->firm ||
        knowledge->suspected[inquiry->trial.audit.new_threads].falls ||
        pace->step_seconds * STEPS_IN_AUDIT <= MAX(pace_time_left(pace), SPARE_SECONDS))
        return false;
    unchecked_add(&knowledge->unchecked, "leaks",
                  "Something grows with every step, but at %s a step it is too slow to audit in the "
                  "budget.",
                  text_seconds(pace->step_seconds).text);
    return true;
}

bool leak_identify(struct inquiry *inquiry)
{
    struct knowledge *knowledge = inquiry->rerunner->knowledge;
    bool is_suspicion = inquiry->sighting->is_suspicion;
    if (inquiry->trial.audit.task == AUDIT_LEAKS)
        return true;
    if (!(inquiry->rerunner->hunt || inquiry->trial.traits->serves) ||
        is_audited(knowledge, inquiry->trial.audit.new_threads))
        return !is_suspicion && goes_on_growing(inquiry);
    if (would_outlast_budget(inquiry))
        return false;
    const struct observation *seen = audit(inquiry, 0);
    bool bounded = note_bounded_caches(knowledge, seen);
    struct sighting *named =
        is_suspicion ? innermost(seen->sightings) : observation_find(seen, inquiry->sighting->finding);
    if (named && !is_suspicion)
        text_set(&named->finding->former_title, inquiry->sighting->finding->title);
    if (named)
        adopt_from_audit(inquiry, named);
    return named || (!is_suspicion && !bounded && goes_on_growing(inquiry));
}

/* `expect` still finds the crash in it. */
static void keep_crash(struct sighting *cause, const struct finding *crash)
{
    text_set(&cause->finding->signal, crash->signal);
    text_set(&cause->finding->former_title, crash->title);
    draft_detail(cause->finding, "then", "%s", crash->title);
    object_set(&cause->harmed_at, crash->culprit ? crash->culprit : innermost(crash->stack));
    finding_keep_places(cause->finding);
}

/* A short audit can't tell a leak from a cache. */
static void keep_only(struct sightings *sightings, struct sighting *kept)
{
    for (size_t at = sightings->count; at-- > 0;) {
        if (sightings->items[at] != kept) {
            sighting_free(sightings->items[at]);
            list_remove(sightings, at);
        }
    }
}

static bool count_falls(struct inquiry *inquiry)
{
    struct trial next = trial_for_audit(&inquiry->trial, AUDIT_LEAKS, false);
    if (inquiry->hurried && !inquiry->needs_threads)
        foresee(inquiry->rerunner, &next, 1);
    struct trial quick = trial_for_audit(&inquiry->trial, AUDIT_SUSPECT, false);
    /* Nobody has asked for this one, so nothing goes unchecked if it crashes too. */
    quick.mix.audit = AUDIT_MODE_NONE;
    AUTO(observation) seen = inquiry_rerun(inquiry, &quick);
    const struct event *audited = log_first(evidence_root(&seen.evidence), RECORD_AUDITED);
    if (!audited || !audited->record.as.audited.falls)
        return false;
    struct observation *whole = audit(inquiry, inquiry->hurried ? 2 * inquiry->steps + 1 : 0);
    struct sighting *falling = observation_find_kind(whole, KIND_REFCOUNT);
    if (inquiry->hurried)
        keep_only(&whole->sightings, falling);
    /* With the count raised, it went on for longer than the trial that crashed. */
    if (!falling || whole->steps <= inquiry->steps)
        return false;
    keep_crash(falling, inquiry->sighting->finding);
    adopt_from_audit(inquiry, falling);
    return true;
}

static bool reference_is_borrowed(struct inquiry *inquiry)
{
    struct trial mended = inquiry_alone_for_longer(inquiry);
    mended.audit.task = AUDIT_BORROWED;
    mended.survey = true;
    mended.fresh = mended.finalize = mended.measure_memory = false;
    AUTO(observation) seen = inquiry_rerun(inquiry, &mended);
    const struct event *event = log_first(evidence_root(&seen.evidence), RECORD_BORROWED);
    if (!event || !seen.reached_shutdown || seen.steps <= inquiry->steps)
        return false;
    AUTO(trace) trace = trace_of_event(event);
    struct sighting cause = {draft_new(KIND_REFCOUNT, &trace, 0), .when = inquiry->sighting->when};
    g_autofree char *name = frame_label(cause.finding->culprit);
    draft_title(cause.finding, "%s %s a reference to a %s that it does not own", name,
                event->record.as.borrowed.is_result ? "returns" : "drops", event_text(event, 0));
    draft_note(cause.finding, "With that reference made up for, the steps did not crash.");
    keep_crash(&cause, inquiry->sighting->finding);
    identity_absorb(cause.finding, inquiry->sighting->finding, MAX_ALIASES);
    object_free(inquiry->sighting->finding);
    inquiry->sighting->finding = cause.finding;
    inquiry->sighting->harmed_at = cause.harmed_at;
    return true;
}

bool leak_explain_crash(struct inquiry *inquiry)
{
    const struct sighting *crash = inquiry->sighting;
    if (!inquiry->rerunner->hunt || !crash->finding->signal || trial_has_faults(&inquiry->trial) ||
        !pace_allows_extras(&inquiry->rerunner->knowledge->pace))
        return false;
    bool is_innocent =
        crash->first_bad_act || crash->in_allocator || !crash->finding->culprit || crash->finding->wanders;
    return count_falls(inquiry) || (is_innocent && !inquiry->needs_threads && reference_is_borrowed(inquiry));
}
