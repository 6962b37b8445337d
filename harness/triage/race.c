#include "triage/race.h"

#include "detect/draft.h"
#include "detect/race.h"
#include "finding/identity.h"
#include "finding/likeness.h"
#include "triage/proof.h"
#include "util/clock.h"
#include "util/interrupt.h"

enum { SERIAL_TRIES = 4 };
/* For a second race, once the first has been found. */
#define SECONDS_FOR_A_TEST 2.0
#define FURTHER_SECONDS 2.0

static void describe(struct sighting *sighting, const struct solved_race *solved)
{
    const struct race_settings *how = &solved->trial.race;
    const char *side = how->before ? "before" : "after", *other = how->before ? "after" : "before";
    g_autofree char *where = how->site.with_gil
                                 ? g_strdup("after that write, where the GIL could next change hands,")
                                 : g_strdup_printf("just %s that write", side);
    race_describe(sighting, solved->race);
    draft_note(
        sighting->finding,
        "This is a race%s. One thread was held %s while the other %s. Held just %s it, nothing went wrong.",
        how->warm ? "" : " between first calls", where,
        how->crossed ? "came to make it too, and waited there in turn" : "took its steps", other);
}

/* The first sighting gives way to that of the trial which named the race, so that a replay holds there. */
static void attribute(struct inquiry *inquiry, struct solved_race *solved)
{
    struct sighting *own = inquiry->sighting;
    struct sighting *same = observation_find(&solved->seen, own->finding);
    struct sighting *better =
        same ? same : proof_find_harm(inquiry->rerunner, solved->trial.race.warm, &solved->seen);
    describe(own, solved);
    if (!solved->has_finding && better && better != own && !inquiry->rerunner->hunt->keeps_schedule) {
        /* Under the ids that it has as this race, since its kind decides some of them. */
        regroup_by_race(own->finding, inquiry->subject);
        object_set(&better->harmed_at, own->harmed_at);
        describe(better, solved);
        regroup_by_race(better->finding, inquiry->subject);
        identity_join(better->finding, own->finding, MAX_ALIASES);
        better->when.time = own->when.time;
        solved->trial.number = inquiry->trial.number;
        inquiry_adopt(inquiry, &solved->trial, &solved->seen, better);
    }
    solved->has_finding = true;
    solved->is_owed = false;
}

bool race_is_suspected(const struct inquiry *inquiry)
{
    const struct trial *trial = &inquiry->trial;
    return inquiry->held_at && trial_race_task(trial) == RACE_TASK_HOLD &&
           !inquiry->sighting->finding->race && proof_applies_to(inquiry->sighting) &&
           (trial->write->solved || proof_is_due(inquiry->rerunner->hunt, trial));
}

void race_explain_hold(struct inquiry *inquiry)
{
    const struct write *write = inquiry->trial.write;
    if (!race_is_suspected(inquiry) || !proof_is_harm(inquiry->rerunner, write->warm, inquiry->sighting))
        return;
    if (!write->solved)
        proof_try(inquiry->rerunner, &inquiry->trial, inquiry->held_at, inquiry->sighting->finding);
    if (!write->solved)
        return;
    if (!findings_find(&write->solved->harms, inquiry->sighting->finding, SAME_ID))
        list_add(&write->solved->harms, object_copy(inquiry->sighting->finding));
    attribute(inquiry, write->solved);
}

static bool is_at_its_line(const struct solved_race *solved, const struct finding *finding)
{
    list_foreach (access, solved->race->accesses)
        list_foreach (frame, access->python_stack)
            if (python_frames_share_line(frame, finding->python))
                return true;
    return false;
}

static struct solved_race *find_cause(const struct hunt *hunt, const struct finding *finding)
{
    struct solved_race *cause = proof_find_by_harm(hunt, finding);
    list_foreach (solved, hunt->solved)
        if (!cause && is_at_its_line(solved, finding))
            cause = solved;
    return cause;
}

static void try_hold(const struct rerunner *rerunner, struct hold *hold)
{
    struct trial trial = hunt_hold(rerunner, hold);
    AUTO(observation) seen = rerun(rerunner, &trial);
    const struct sighting *harm = proof_find_harm(rerunner, hold->write->warm, &seen);
    if (harm && proof_is_due(rerunner->hunt, &trial))
        proof_try(rerunner, &trial, proof_held_at(&seen), harm->finding);
    if (harm && hold->write->solved)
        list_add(&hold->write->solved->harms, object_copy(harm->finding));
    hold->searched = true;
    hold->showed_something = seen.sightings.count;
}

/* Returns whether it came to their end. */
static bool try_holds(const struct inquiry *inquiry)
{
    const struct rerunner *rerunner = inquiry->rerunner;
    struct hunt *hunt = rerunner->hunt;
    double found_at = 0;
    list_foreach (hold, hunt->holds) {
        double now = clock_seconds(), wasted = hunt->wasted_seconds;
        if (!found_at && find_cause(hunt, inquiry->sighting->finding))
            found_at = now;
        if (hold->planned || hold->searched || hold->write->solved)
            continue;
        if (interrupt_received() ||
            (found_at && (inquiry->hurried || hunt->is_wanted || now - found_at > FURTHER_SECONDS)))
            return false;
        /* Many a suite has tests that are simply not fit for threads. */
        if (inquiry->trial.traits->steps_tests && wasted >= SECONDS_FOR_A_TEST)
            return false;
        if (wasted >= MAX_RACE_SEARCH_SECONDS) {
            knowledge_reach(rerunner->knowledge, LIMIT_RACE_SEARCH_SECONDS);
            return false;
        }
        try_hold(rerunner, hold);
        hunt->wasted_seconds = hold->write->solved || found_at ? wasted : wasted + clock_seconds() - now;
    }
    return true;
}

/* One race may give a wrong value here and an exception there. The likeliest other cause is a race in Python
 * code, which gives no crash, and shows when threads take turns. One that is made without the GIL does not.
 */
static bool may_be_sole_races_doing(struct inquiry *inquiry)
{
    const struct hunt *hunt = inquiry->rerunner->hunt;
    const struct sighting *sighting = inquiry->sighting;
    if (hunt->solved.count != 1)
        return false;
    /* A crash in a library's own code may be another bug, which a known file would then hide. */
    if (finding_is(sighting->finding, KIND_CRASH))
        return sighting->in_allocator || sighting->met_damage || !sighting->finding->culprit;
    if (hunt->solved.items[0]->trial.race.site.with_gil || inquiry->trial.mix.schedule == SCHEDULE_SERIAL)
        return false;
    struct trial serial = inquiry_limit_time(inquiry, inquiry->trial, 3);
    serial.mix.schedule = SCHEDULE_SERIAL;
    serial.fresh = serial.finalize = false;
    for (int i = 0; i < SERIAL_TRIES; i++) {
        serial.seed = trial_seed(inquiry->trial.seed, "serial", i);
        AUTO(observation) seen = inquiry_rerun(inquiry, &serial);
        if (inquiry->broke || observation_find(&seen, inquiry->sighting->finding))
            return false;
    }
    return true;
}

void race_search(struct inquiry *inquiry)
{
    struct hunt *hunt = inquiry->rerunner->hunt;
    const struct finding *finding = inquiry->sighting->finding;
    if (!hunt || hunt->is_forbidden || finding->race || !proof_applies_to(inquiry->sighting) ||
        inquiry->trial.mix.inference_threads < 2 || trial_has_faults(&inquiry->trial))
        return;
    hunt_survey(inquiry->rerunner);
    bool tried_all = try_holds(inquiry);
    struct solved_race *cause = find_cause(hunt, finding);
    if (!cause && tried_all && may_be_sole_races_doing(inquiry))
        cause = hunt->solved.items[0];
    /* A scenario that did not ask for races must not come to fail for one whose harm it never showed. */
    list_foreach (solved, hunt->solved)
        solved->is_owed |=
            !solved->has_finding && (hunt->is_wanted || findings_find(&solved->harms, finding, SAME_TRIAL));
    if (cause)
        attribute(inquiry, cause);
}
