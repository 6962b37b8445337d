#include "plan/pace.h"

#include <math.h>

#include "util/clock.h"

#define LEAST_PATIENCE 10.0
/* Where hangs are likely to come again, as in a sweep, each must not cost so much. */
#define SHORT_PATIENCE 2.0
#define SLOWNESS 10.0
#define SECONDS_FOR_A_QUESTION 4.0
#define TIME_PER_OVERHEAD 7.0
#define SLOW_START 0.5
#define SLOW_STEP 1.0
#define SLOW_PROCESS 10.0
#define LONGEST_DEFAULT 240.0

static void start_clock(struct pace *pace, double began)
{
    if (pace->duration > 0 && pace->deadline <= 0)
        pace->deadline = began + pace->duration;
}

static void learn_time(struct pace *pace, const struct trial *trial, const struct trial_evidence *evidence)
{
    const struct process_header *header = &evidence_root(evidence)->header;
    double began = header->steps_began > 0 ? header->steps_began : evidence->ended_at - evidence->seconds;
    double each = (evidence->ended_at - began) / (double)MAX(header->steps, 1);
    bool cut_short = evidence->limits & LIMIT_BIT(LIMIT_TIME);
    start_clock(pace, began);
    if (header->steps && (pace->step_seconds <= 0 || each < pace->step_seconds))
        pace->step_seconds = each;
    pace->overhead +=
        evidence->forked ? evidence->load_seconds : evidence->seconds - evidence_seconds_in_steps(evidence);
    pace->any_cut_short |= cut_short;
    pace->any_whole |= !cut_short && !trial->survey;
}

void pace_learn(struct pace *pace, const struct trial *trial, const struct trial_evidence *evidence)
{
    /* Its steps are slowed or held. */
    if (trial_race_task(trial) || trial->audit.task || trial->fill.on) {
        start_clock(pace, evidence->ended_at - evidence->seconds);
        return;
    }
    bool hung = evidence->ending == ENDED_IN_HANG;
    bool timed = evidence->ending == ENDED_BY_ITSELF && evidence_root(evidence)->header.warmed;
    bool calm = !trial_is_concurrent(trial) && !trial->mix.memory_checks && !trial->census;
    if (!evidence->forked && !hung && (pace->cold_start <= 0 || (trial->own_caches && !trial->caches)))
        pace->cold_start = evidence->seconds + evidence->early_seconds;
    if (timed && (calm || pace->longest_gap <= 0))
        pace->longest_gap = MAX(pace->longest_gap, evidence->longest_gap);
    pace->all_cases_timed |= timed && !trial->order_length;
    learn_time(pace, trial, evidence);
    /* An impatient trial may only have been slow. */
    pace->has_hung |= hung && !trial->impatient && ways[trial->way].reach != REACH_EVENT;
}

void pace_make_up_for_loading(struct pace *pace)
{
    double more = MIN(TIME_PER_OVERHEAD * pace->overhead, LONGEST_DEFAULT) - pace->duration;
    if (pace->firm || pace->deadline <= 0 || more <= 0)
        return;
    pace->duration += more;
    pace->deadline += more;
}

struct patience pace_patience(const struct pace *pace, const struct trial *trial, size_t case_count)
{
    const struct scenario *mix = &trial->mix;
    if (trial->debugged || !trial->traits->takes_steps)
        return (struct patience){.fixed = trial->debugged || trial->traits->serves ? 0 : mix->timeout};
    bool may_hang = trial_has_faults(trial) || trial_race_task(trial) || trial->way == WAY_SIGNALS_ANYWHERE;
    double least = may_hang || pace->has_hung ? SHORT_PATIENCE : LEAST_PATIENCE;
    double slowness = SLOWNESS * (mix->memory_checks || trial->census ? 4 : 1);
    double known = MAX(least, slowness * pace->longest_gap * mix->inference_threads);
    bool cold = pace->longest_gap <= 0 || trial->own_caches || (!pace->all_cases_timed && case_count > 1);
    return (struct patience){
        .fixed = mix->timeout,
        .cold = cold && !trial->impatient ? MAX(known, FIRST_PATIENCE) : known,
        .outside_steps = FIRST_PATIENCE,
        .shutdown = trial->way ? MAX(MAX(known, LEAST_PATIENCE), slowness * pace->cold_start) : 0,
        .least = known,
        .slowness = slowness};
}

int pace_tries(const struct pace *pace, int most)
{
    return (int)CLAMP(SECONDS_FOR_A_QUESTION / (pace->cold_start + 1e-3), 1, most);
}

bool pace_starts_slowly(const struct pace *pace)
{
    return pace->cold_start >= SLOW_START;
}

bool pace_allows_extras(const struct pace *pace)
{
    return pace->longest_gap < SLOW_STEP && pace->cold_start < SLOW_PROCESS;
}

double pace_time_left(const struct pace *pace)
{
    if (pace->duration <= 0)
        return INFINITY;
    return pace->deadline > 0 ? pace->deadline - clock_seconds() : pace->duration;
}

bool pace_is_past_deadline(const struct pace *pace)
{
    return pace_time_left(pace) < 0;
}
