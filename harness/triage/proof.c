#include "triage/proof.h"

#include "detect/race.h"
#include "finding/likeness.h"
#include "util/clock.h"
#include "util/interrupt.h"

enum { EARLIER_WRITES = 32, CONTROLS = 2, NAMINGS = 3 };

bool proof_applies_to(const struct sighting *sighting)
{
    const struct finding *finding = sighting->finding;
    return !finding->minor && (finding_is(finding, KIND_CRASH) || finding_is(finding, KIND_MISMATCH) ||
                               finding_is(finding, KIND_EXCEPTION) || finding_is(finding, KIND_HANG));
}

bool proof_is_harm(const struct rerunner *rerunner, bool warm, const struct sighting *sighting)
{
    struct hunt *hunt = rerunner->hunt;
    if (!proof_applies_to(sighting))
        return false;
    if (!hunt->has_apart[warm]) {
        struct trial apart = hunt_trial(rerunner, RACE_TASK_APART, warm);
        struct observation seen = rerun(rerunner, &apart);
        observation_free(&hunt->apart[warm]);
        hunt->apart[warm] = seen;
        hunt->has_apart[warm] = true;
    }
    return !observation_find(&hunt->apart[warm], sighting->finding);
}

uint64_t proof_held_at(const struct observation *seen)
{
    const struct event *hold = log_first(evidence_root(&seen->evidence), RECORD_HOLD);
    return hold ? hold->record.as.access.nth & UINT32_MAX : 0;
}

struct sighting *proof_find_harm(const struct rerunner *rerunner, bool warm, const struct observation *seen)
{
    list_foreach (sighting, seen->sightings)
        if (proof_held_at(seen) && proof_is_harm(rerunner, warm, sighting))
            return sighting;
    return NULL;
}

bool proof_is_due(const struct hunt *hunt, const struct trial *trial)
{
    return trial_race_task(trial) == RACE_TASK_HOLD && !trial->write->solved &&
           !trial->write->refuted[trial->race.crossed] && hunt->wasted_seconds < MAX_RACE_SEARCH_SECONDS;
}

/* A harmless variable that is written in the midst of a race does the same harm from either side. */
static bool other_side_is_clean(const struct rerunner *rerunner, struct hold hold)
{
    hold.before = !hold.before;
    struct trial control = hunt_hold(rerunner, &hold);
    for (int tries = pace_tries(&rerunner->knowledge->pace, CONTROLS); tries > 0; tries--) {
        AUTO(observation) seen = rerun(rerunner, &control);
        if (seen.broken || seen.interrupted || !proof_held_at(&seen) ||
            proof_find_harm(rerunner, hold.write->warm, &seen))
            return false;
    }
    return true;
}

static void name_group(const struct hunt *hunt, const struct write *write, struct race *race)
{
    list_foreach (other, hunt->writes) {
        g_autofree char *name =
            race->memory == RACE_STATIC && other->variable && writes_share_call(write, other)
                ? race_static_name(other->variable)
                : NULL;
        if (name && !text_equals(name, race->variable) && race->group.count < MAX_ALIASES)
            strings_add_once(&race->group, "%s", name);
    }
}

/* What one library writes in one stretch is one race, in the first call and in later ones. */
static void mark_solved(const struct hunt *hunt, const struct write *write, struct solved_race *solved)
{
    list_foreach (twin, hunt->writes)
        if (writes_share_instruction(twin, write))
            list_foreach (other, hunt->writes)
                if (!other->solved && writes_share_call(twin, other))
                    other->solved = solved;
}

/* A write with the GIL is held some way further on, and what did the harm may have come in between, unseen.
 * So its thread must go on to use the variable in that step, or else a hold at the very write must do harm
 * too. */
static bool is_needed_later(const struct rerunner *rerunner, const struct hold *hold,
                            const struct process_log *log)
{
    const struct event *write = log_first(log, RECORD_HOLD),
                       *next = log_last_before(log, NULL, RECORD_ACCESS);
    if (!hold->write->is.site.with_gil ||
        (next->record.as.access.resumed && next->record.step == write->record.step &&
         next->record.frame_count &&
         next->frames[0].offset - hold->write->is.site.offset + RACE_CODE_BYTES >
             (uint64_t)2 * RACE_CODE_BYTES))
        return true;
    struct trial control = hunt_hold(rerunner, hold);
    control.race.at_once = true;
    AUTO(observation) seen = rerun(rerunner, &control);
    return proof_find_harm(rerunner, hold->write->warm, &seen);
}

/* A library that another calls with the GIL, such as NumPy, recycles its blocks, and is done with each by the
 * time that it returns. */
static bool is_helpers_own_business(const struct write *write, const struct race *race)
{
    bool is_own = write->is.site.with_gil && race->memory != RACE_STATIC && write_is_a_helpers(write);
    list_foreach (access, race->accesses)
        is_own &=
            access->gil == RACE_GIL_HELD && text_equals(access->module, race->accesses.items[0]->module);
    return is_own;
}

/* A new process also confirms it, and knows who allocated each block. The last try is any, for a harm that
 * needs a fork's layout. */
static bool name_race(const struct rerunner *rerunner, const struct hold *hold)
{
    struct hunt *hunt = rerunner->hunt;
    struct trial trial = hunt_naming(rerunner, hold);
    for (int left = pace_tries(&rerunner->knowledge->pace, NAMINGS - 1); left >= 0 && !interrupt_received();
         left--) {
        trial.fresh &= left > 0;
        AUTO(observation) seen = rerun(rerunner, &trial);
        AUTO_OBJECT struct race *race = race_of_log(evidence_root(&seen.evidence));
        if (!race || !proof_find_harm(rerunner, hold->write->warm, &seen))
            continue;
        if (is_helpers_own_business(hold->write, race) ||
            !is_needed_later(rerunner, hold, evidence_root(&seen.evidence)))
            return false;
        name_group(hunt, hold->write, race);
        struct solved_race *solved = list_add(&hunt->solved, g_new(struct solved_race, 1));
        *solved = (struct solved_race){g_steal_pointer(&race), trial, .seen = seen};
        seen = (struct observation){0};
        list_foreach (sighting, solved->seen.sightings)
            if (proof_is_harm(rerunner, hold->write->warm, sighting))
                list_add(&solved->harms, object_copy(sighting->finding));
        mark_solved(hunt, hold->write, solved);
        return true;
    }
    return false;
}

/* `nth` is 0 where the hold has yet to be tried. */
static bool is_cause(const struct rerunner *rerunner, struct hold hold)
{
    if (!hold.nth) {
        struct trial trial = hunt_hold(rerunner, &hold);
        AUTO(observation) seen = rerun(rerunner, &trial);
        hold.nth = proof_find_harm(rerunner, hold.write->warm, &seen) ? proof_held_at(&seen) : 0;
    }
    return hold.nth && other_side_is_clean(rerunner, hold) && name_race(rerunner, &hold);
}

/* Where both sides do harm, an earlier write has opened the way. Writes with the GIL are held only at their
 * window's end, so any of them may have. */
static struct solved_race *find_cause(const struct rerunner *rerunner, const struct hold *harmful,
                                      bool of_helpers, double deadline)
{
    const struct writes *writes = &rerunner->hunt->writes;
    bool reached = harmful->write->is.site.with_gil;
    int left = EARLIER_WRITES;
    for (size_t at = writes->count;
         at-- > 0 && left > 0 && clock_seconds() < deadline && !interrupt_received();) {
        struct write *write = writes->items[at];
        reached |= write == harmful->write;
        if (!reached || !writes_share_window(write, harmful->write) || write->refuted[harmful->crossed])
            continue;
        if (write->solved)
            break;
        /* An allocator that the GIL guards is whole again by the time that its caller lets go of that. */
        if (write->is.site.with_gil && write_is_a_helpers(write) &&
            (!of_helpers || write_is_an_allocators(write)))
            continue;
        if (is_cause(rerunner,
                     write == harmful->write ? *harmful : (struct hold){write, .crossed = harmful->crossed}))
            return write->solved;
        write->refuted[harmful->crossed] = true;
        left--;
    }
    return NULL;
}

/* A library may set its variables up with the GIL, and then work on them without. */
static void try_what_led_into(const struct rerunner *rerunner, const struct write *harmful)
{
    struct write *last = NULL;
    list_foreach (write, rerunner->hunt->writes)
        last = write_leads_into(write, harmful) ? write : last;
    if (last && !last->solved && !last->refuted[false] && is_cause(rerunner, (struct hold){.write = last}))
        last->solved->is_owed = rerunner->hunt->is_wanted;
}

struct solved_race *proof_find_by_harm(const struct hunt *hunt, const struct finding *finding)
{
    list_foreach (solved, hunt->solved)
        if (findings_find(&solved->harms, finding, SAME_TRIAL))
            return solved;
    return NULL;
}

void proof_try(const struct rerunner *rerunner, const struct trial *trial, uint64_t nth,
               const struct finding *harm)
{
    struct hunt *hunt = rerunner->hunt;
    double began = clock_seconds();
    struct hold hold = {trial->write, trial->race.before, trial->race.crossed, .nth = nth};
    struct trial naming = hunt_naming(rerunner, &hold);
    foresee(rerunner, &naming, 1);
    double deadline = began + MAX_RACE_SEARCH_SECONDS - hunt->wasted_seconds;
    /* All of a window's writes with the GIL are held at one place. The library that Python called is the one
     * that is still at work there, so it comes before those that it has called, such as NumPy's allocator. */
    struct solved_race *cause = find_cause(rerunner, &hold, false, deadline);
    if (!cause && hold.write->is.site.with_gil)
        cause = find_cause(rerunner, &hold, true, deadline);
    if (!cause && !proof_find_by_harm(hunt, harm))
        try_what_led_into(rerunner, hold.write);
    /* Then it was held in the midst of a race that is known. */
    if (!cause)
        cause = proof_find_by_harm(hunt, harm);
    if (cause) {
        mark_solved(hunt, trial->write, cause);
        return;
    }
    trial->write->refuted[hold.crossed] = true;
    hunt->wasted_seconds += clock_seconds() - began;
    if (hunt->wasted_seconds >= MAX_RACE_SEARCH_SECONDS)
        knowledge_reach(rerunner->knowledge, LIMIT_RACE_SEARCH_SECONDS);
}
