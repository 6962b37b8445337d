/* pace.h: how long a scenario's trials take, and so how long to wait for one and how many to spend. */
#ifndef GILROY_PLAN_PACE_H
#define GILROY_PLAN_PACE_H

#include "evidence/evidence.h"
#include "plan/trial.h"

/* A first step may compile for a minute. */
#define FIRST_PATIENCE 120.0

struct pace {
    double cold_start;  /* how long the first fresh trial took */
    double longest_gap; /* between two steps, in trials that finished; 0 before the first */
    bool all_cases_timed, has_hung;
    double step_seconds; /* on average, in the quickest trial */
    bool any_cut_short, any_whole;
    double
        duration; /* the budget, or 0. It counts from the first step, so that slow imports don't use it up */
    double deadline; /* 0 until then */
    bool firm;       /* the user gave it, so nothing but the reruns of a finding may go past it */
    double overhead; /* what trials have spent outside their steps, in processes that had to load */
};

/* How long a trial may go without progress. */
struct patience {
    double fixed;         /* the scenario's `timeout`, or 0 to adapt */
    double cold;          /* until a thread has been through every case; 0 for no limit at all */
    double outside_steps; /* for the import, setup and shutdown */
    double shutdown;      /* in place of that, where a trial is there to shut down; else 0 */
    double least;         /* once a thread has been through every case */
    double slowness;      /* times the longest gap so far, if that is more */
};

void pace_learn(struct pace *pace, const struct trial *trial, const struct trial_evidence *evidence);
/* For a workload whose slow setup is shared: lengthens a budget that the user did not give, so that the few
 * loads that remain are a small part of it. */
void pace_make_up_for_loading(struct pace *pace);
struct patience pace_patience(const struct pace *pace, const struct trial *trial, size_t case_count);
/* How many reruns to spend on a question: `most` where processes start quickly, down to 1. */
int pace_tries(const struct pace *pace, int most);
/* Whether a new process takes long enough to be worth sparing. */
bool pace_starts_slowly(const struct pace *pace);
/* Whether trials are quick enough to spend a few on a cause that is only possible. */
bool pace_allows_extras(const struct pace *pace);

/* Infinite with no budget. */
double pace_time_left(const struct pace *pace);
bool pace_is_past_deadline(const struct pace *pace);

#endif
