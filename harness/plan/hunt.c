#include "plan/hunt.h"

#include "evidence/stacks.h"
#include "util/seeds.h"
#include "util/turn.h"

#define SHORTEST_HOLD 0.25
#define SHORTEST_SLEEP 0.1
#define HOLD_SLOWNESS 5.0
/* Watching a page may slow the second thread by this much. */
#define WATCHING_SECONDS 5.0
/* The likeliest holds in later calls, which come before the first call has been surveyed. */
enum { SURVEYS = 2, FIRST_HOLDS = 16 };

void hunt_open(struct hunt *hunt, const struct trial *base, GMutex *lock)
{
    struct trial plain = trial_unexamined(base);
    *hunt = (struct hunt){trial_without_faults(&plain), .lock = lock,
                          .keeps_schedule = base->mix.schedule == SCHEDULE_SERIAL};
    struct trial *trial = &hunt->base;
    trial->mix.inference_threads = 2;
    trial->mix.churn_threads = 0;
    trial->mix.schedule = SCHEDULE_RACES;
    trial->mix.switch_interval = 0;
    trial->mix.steps = 0;
    trial->passes = 1;
    trial->seconds = 0;
    trial->fresh = trial->own_caches = trial->finalize = trial->measure_memory = trial->mix.memory_checks =
        false;
}

void hunt_free(struct hunt *hunt)
{
    for (size_t warm = 0; warm < SURVEYS; warm++) {
        observation_free(&hunt->surveys[warm]);
        observation_free(&hunt->apart[warm]);
    }
    list_foreach (solved, hunt->solved) {
        object_free(solved->race);
        observation_free(&solved->seen);
        objects_free(&solved->harms);
        g_free(solved);
    }
    g_free(hunt->solved.items);
    holds_free(&hunt->holds);
    writes_free(&hunt->writes);
}

struct trial hunt_trial(const struct rerunner *rerunner, enum race_task task, bool warm)
{
    struct trial trial = rerunner->hunt->base;
    const struct knowledge *knowledge = rerunner->knowledge;
    double pass = knowledge->pace.longest_gap * (double)(knowledge_case_count(knowledge) + 1);
    trial.race =
        (struct race_settings){task, warm, .seconds = MAX(SHORTEST_HOLD, HOLD_SLOWNESS * pass),
                               .longest_sleep = MAX(SHORTEST_SLEEP, 2 * knowledge->pace.longest_gap)};
    trial.survey = task == RACE_TASK_SURVEY;
    trial.may_follow = warm && !trial.survey;
    return trial;
}

struct trial hunt_hold(const struct rerunner *rerunner, const struct hold *hold)
{
    struct trial trial = hunt_trial(rerunner, RACE_TASK_HOLD, hold->write->warm);
    trial.race.before = hold->before;
    trial.race.crossed = hold->crossed;
    trial.race.nth = hold->nth;
    trial.race.site = hold->write->is.site;
    trial.write = hold->write;
    return trial;
}

bool hunt_spares_start(const struct rerunner *rerunner)
{
    return rerunner->hunt && rerunner->hunt->is_hurried && pace_starts_slowly(&rerunner->knowledge->pace);
}

struct trial hunt_naming(const struct rerunner *rerunner, const struct hold *hold)
{
    struct trial trial = hunt_hold(rerunner, hold);
    trial.race.named = true;
    trial.race.ledger = !hold->write->variable;
    trial.fresh = trial.race.ledger || !hunt_spares_start(rerunner);
    trial.race.seconds += WATCHING_SECONDS;
    trial.may_follow = false;
    return trial;
}

/* NULL for a survey that went to its end. */
static char *describe_failure(const struct process_log *log)
{
    const struct event *raised = log_first(log, RECORD_EXCEPTION), *crash = log_first(log, RECORD_CRASH);
    if (raised)
        return g_strdup_printf("it raised %s", event_text(raised, 0));
    if (log_first(log, RECORD_SURVEYED))
        return NULL;
    AUTO(trace) trace = trace_of_event(crash);
    g_autofree char *place = frame_label(trace_frame(&trace, trace_culprit(&trace)));
    return crash ? g_strdup_printf("it crashed in %s", place) : g_strdup("its trial stalled or was ended");
}

static void take_survey(const struct rerunner *rerunner, bool warm)
{
    struct hunt *hunt = rerunner->hunt;
    struct trial trial = hunt_trial(rerunner, RACE_TASK_SURVEY, warm);
    const struct observation *seen = &hunt->surveys[warm];
    hunt->surveys[warm] = rerun(rerunner, &trial);
    const struct process_log *log = evidence_root(&seen->evidence);
    writes_add(&hunt->writes, log, warm);
    hunt->is_unable |= seen->evidence.limits & LIMIT_BIT(LIMIT_NO_SURVEY);
    g_autofree char *failure = seen->interrupted || hunt->is_unable ? NULL : describe_failure(log);
    if (failure)
        unchecked_add(
            &rerunner->knowledge->unchecked, "races",
            "A step failed while its writes were being followed, so later ones were not tried for races: %s.",
            failure);
}

/* Those that the plan has had stay in front. */
static void arrange_anew(struct hunt *hunt, GHashTable *held)
{
    struct holds all = holds_arrange(&hunt->writes, &hunt->base.mix.hold);
    if (held && !hunt->base.mix.hold.function)
        holds_put_new_first(&all, held);
    while (hunt->holds.count > hunt->next)
        g_free(hunt->holds.items[--hunt->holds.count]);
    list_foreach (hold, all) {
        bool is_had = false;
        for (size_t i = 0; i < hunt->next && !is_had; i++)
            is_had = holds_are_same(hunt->holds.items[i], hold);
        if (is_had)
            g_free(hold);
        else
            list_add(&hunt->holds, hold);
    }
    g_free(all.items);
}

/* Later calls come first. */
static void survey_up_to(const struct rerunner *rerunner, size_t count)
{
    struct hunt *hunt = rerunner->hunt;
    const struct hold_wish *wish = &hunt->base.mix.hold;
    turn_take(&hunt->turn, hunt->lock);
    /* A hold lasts by the time of a step, which only an ordinary trial can tell. */
    if (!hunt->surveyed && rerunner->knowledge->pace.longest_gap <= 0) {
        struct trial calm = trial_on_one_thread(&hunt->base);
        calm.survey = true;
        struct observation seen = rerun(rerunner, &calm);
        observation_free(&seen);
    }
    for (; hunt->surveyed < count; hunt->surveyed++) {
        bool warm = !hunt->surveyed;
        if (!wish->function || wish->warm == warm)
            take_survey(rerunner, warm);
        arrange_anew(hunt, rerunner->knowledge->held);
    }
    g_mutex_unlock(&hunt->turn);
}

void hunt_survey(const struct rerunner *rerunner)
{
    survey_up_to(rerunner, SURVEYS);
}

static bool saw_reference_change(const struct observation *survey)
{
    log_foreach (evidence_root(&survey->evidence), event, RECORD_VIOLATION)
        if (event->record.as.violation.act == ACT_REFER)
            return true;
    return false;
}

/* A scenario that names its hold is after one race, and repeats what shows it. */
static const struct solved_race *find_wished(const struct hunt *hunt)
{
    list_foreach (solved, hunt->solved) {
        g_autofree char *function =
            hunt->base.mix.hold.function ? write_function(solved->trial.write->event) : NULL;
        if (function && text_equals(function, hunt->base.mix.hold.function))
            return solved;
    }
    return NULL;
}

static bool next_hold(const struct rerunner *rerunner, size_t rounds, bool thrifty, struct trial *trial)
{
    struct hunt *hunt = rerunner->hunt;
    for (size_t passed = 0; passed <= hunt->holds.count && hunt->next / hunt->holds.count < rounds;
         passed++) {
        size_t number = hunt->next++, round = number / hunt->holds.count;
        struct hold *listed = hunt->holds.items[number % hunt->holds.count], hold = *listed;
        uint64_t count = hold.write->is.count;
        listed->planned = true;
        if (thrifty &&
            (hold.write->solved || (round ? round >= count : hold.searched && !hold.showed_something)))
            continue;
        if (round)
            hold.nth =
                1 + (round >= count ? round % count : 1 + hash_mix(hunt->base.seed, number) % (count - 1));
        else if (rerunner->knowledge->held)
            hold_count(&hold, rerunner->knowledge->held);
        *trial = hunt_hold(rerunner, &hold);
        return true;
    }
    return false;
}

static bool has_likely_hold(const struct hunt *hunt)
{
    const struct hold *hold =
        hunt->next < MIN(hunt->holds.count, FIRST_HOLDS) ? hunt->holds.items[hunt->next] : NULL;
    return hunt->is_hasty && hold && hold_is_likely(hold) && !hold->write->solved;
}

bool hunt_next(const struct rerunner *rerunner, size_t rounds, bool thrifty, struct trial *trial)
{
    struct hunt *hunt = rerunner->hunt;
    bool is_first = !hunt->surveys_passed, endless = rounds == SIZE_MAX;
    survey_up_to(rerunner, 1);
    if (!has_likely_hold(hunt))
        hunt_survey(rerunner);
    while (hunt->surveys_passed < hunt->surveyed) {
        bool warm = !hunt->surveys_passed++;
        *trial = hunt_trial(rerunner, RACE_TASK_SURVEY, warm);
        if (saw_reference_change(&hunt->surveys[warm]))
            return true;
    }
    const struct solved_race *wished = find_wished(hunt);
    if (wished) {
        *trial = wished->trial;
        trial->race.named = trial->race.ledger = trial->fresh = false;
        trial->may_follow = trial->race.warm;
        return endless;
    }
    if (hunt->holds.count && next_hold(rerunner, rounds, thrifty, trial))
        return true;
    *trial = hunt_trial(rerunner, RACE_TASK_APART, false);
    if (hunt->is_unable)
        *trial = trial_with_blind_delays(trial);
    return is_first || endless;
}

void hunt_list_unchecked(const struct hunt *hunt, struct knowledge *knowledge)
{
    size_t all = 0, left = 0;
    list_foreach (hold, hunt->holds) {
        all += hold->is_first;
        left += hold->is_first && !hold->planned && !hold->searched && !hold->write->solved;
    }
    if (hunt->surveyed == 1)
        unchecked_add(&knowledge->unchecked, "races",
                      "The budget ran out before the writes of a first call had been followed.");
    if (left && hunt->is_wanted && !find_wished(hunt))
        unchecked_add(
            &knowledge->unchecked, "races",
            "The budget ran out before a thread had been held at %zu of the %zu writes to shared memory.",
            left, all);
    list_foreach (solved, hunt->solved)
        if (!solved->has_finding)
            knowledge_note(
                knowledge,
                "A hold showed a race on %s, whose harm these trials did not. `schedule: races` reports it.",
                solved->race->variable);
}
