/* rounds.h: gives each test of a suite a plan of its own, and a share of the budget. */
#ifndef GILROY_CAMPAIGN_ROUNDS_H
#define GILROY_CAMPAIGN_ROUNDS_H

#include "plan/plan.h"
#include "subject/subject.h"

/* All are borrowed. `plan` has the whole run's budget, and has not been started; it then holds each test's.
 * Shards, and what `result` says is done, go by the test's number. */
struct rounds *rounds_open(struct subject *subject, struct plan *plan, struct result *result, int shard,
                           int shard_count);
/* Lists what went unchecked, by the number of tests, and gives the subject its own scenario back. */
void rounds_close(struct rounds *rounds);

/* False where the present plan is at its end. */
bool rounds_plan(struct rounds *rounds, struct job *job, struct planned *planned);
/* Then, once no trial is running: goes on to the next plan. False at the end, perhaps with why it is
 * `broken`. */
bool rounds_advance(struct rounds *rounds, struct job *job, char **broken);

#endif
