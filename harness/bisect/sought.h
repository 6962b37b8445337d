/* sought.h: which finding a search follows, with which scenario, and what a campaign says about it. Pure. */
#ifndef GILROY_BISECT_SOUGHT_H
#define GILROY_BISECT_SOUGHT_H

#include "finding/likeness.h"
#include "results/bisection.h"
#include "results/result.h"
#include "scenario/scenario.h"

/* What the user asked for. The first member that is set decides; with none, any finding that is not minor. */
struct criteria {
    const char *id;
    const struct finding *finding;
    struct expectations expect;
    enum likeness likeness;
};

/* Borrows all. */
struct sought {
    const struct finding *finding;
    /* The findings that showed beside it when it was chosen. They are other bugs, however alike. */
    struct findings beside;
    enum likeness likeness;
};

/* Those of `findings` that fit, best first. The caller frees the list's array alone. */
struct findings sought_candidates(const struct criteria *criteria, const struct findings *findings);
/* The first candidate that the good end's result lacks, or NULL. The result may be NULL. */
struct finding *sought_first_new(const struct findings *candidates, const struct result *good,
                                 enum likeness likeness);

bool sought_matches(const struct sought *sought, const struct finding *finding);
/* Fills in the batch's counts and other findings. A try is a trial, or with `as_one` the whole campaign. */
void sought_tally(const struct sought *sought, const struct result *result, bool as_one, struct batch *batch);

/* Fits a scenario to counting `finding` at other revisions. */
void sought_adapt_scenario(struct scenario *scenario, const struct finding *finding);
/* Mixed schedules take turns from a campaign's start, so a batch must hold whole rounds of them. */
int64_t sought_round_up(const struct scenario *scenario, int64_t trials);
/* Whether its trials differ by design, so that only a whole campaign says whether the bug is there. */
bool sought_needs_whole_campaigns(const struct scenario *scenario);

#endif
