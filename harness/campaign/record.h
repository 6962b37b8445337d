/* record.h: counts trials into a scenario's result. Pure: run.c is who writes that into summary.json. */
#ifndef GILROY_CAMPAIGN_RECORD_H
#define GILROY_CAMPAIGN_RECORD_H

#include "plan/plan.h"
#include "results/result.h"

/* What planning has learnt: the size of a sweep. */
void record_plan(struct result *result, const struct planned *planned);
/* A trial that ran and was triaged. It is `clean` if it showed nothing but minor findings. */
void record_trial(struct result *result, const struct planned *planned, const struct observation *seen,
                  bool clean);

/* A trial that is done, whether or not it ran here, is not run again when the run is resumed. */
void record_done(struct result *result, int64_t number);
bool record_is_done(const struct result *result, int64_t number);

#endif
