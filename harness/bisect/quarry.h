/* quarry.h: settles which finding to hunt, and with which scenario. Pure. */
#ifndef GILROY_BISECT_QUARRY_H
#define GILROY_BISECT_QUARRY_H

#include "bisect/sought.h"
#include "scenario/scenario.h"
#include "util/json.h"

/* What the user asked for. The first member that is set decides; with none, any finding that is not minor. */
struct wish {
    const char *id;
    const json_t *finding;
    const json_t *expect;
    enum likeness likeness;
};

/* A new array of the findings in `result` that fit, best first. */
json_t *quarry_candidates(const struct wish *wish, const json_t *result);
/* The first candidate that the good end's result lacks, or NULL. Borrowed. */
json_t *quarry_first_new(const json_t *candidates, const json_t *good_result, enum likeness likeness);

/* Fits a scenario to counting `finding` at other revisions. */
void quarry_adapt_scenario(struct scenario *scenario, const json_t *finding);
/* Mixed schedules take turns from a campaign's start, so a batch must hold whole rounds of them. */
int64_t quarry_round_up(const struct scenario *scenario, int64_t trials);
/* Whether its trials differ by design, so that only a whole campaign says whether the bug is there. */
bool quarry_needs_whole_campaigns(const struct scenario *scenario);

#endif
