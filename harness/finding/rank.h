/* rank.h: which findings matter most. Pure. */
#ifndef GILROY_FINDING_RANK_H
#define GILROY_FINDING_RANK_H

#include "finding/finding.h"

/* A request of fewer bytes seldom fails. */
enum { SMALL_REQUEST = 4096 };

/* Of two findings of one bug, whether `ours` did more harm, and so should describe it. */
bool finding_is_worse(const struct finding *ours, const struct finding *theirs);
/* Most harmful first. The order they came in does not matter. */
void findings_rank(struct findings *findings);
/* Whether it was provoked by more than what threads may do by themselves. */
bool finding_needs_event(const struct finding *finding);

#endif
