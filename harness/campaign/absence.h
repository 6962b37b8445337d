/* absence.h: what it takes for tries that do not show a stored finding to say that it is gone. Pure. */
#ifndef GILROY_CAMPAIGN_ABSENCE_H
#define GILROY_CAMPAIGN_ABSENCE_H

#include "evidence/observation.h"
#include "finding/unchecked.h"
#include "plan/trial.h"
#include "results/finding_record.h"

/* Whether this allocation was asked for by the finding's culprit, in whatever build. */
bool absence_is_culprits(const struct finding *finding, const struct event *allocation);
/* Why this try gave the finding no chance to show, or NULL. The caller frees it. */
char *absence_unfair(const struct finding_record *record, const struct observation *seen);
/* Why the check that made the finding was not made, or NULL. Points into `unchecked`. */
const char *absence_unchecked(const struct finding *finding, const struct unchecked_list *unchecked);

/* How many fair tries would, 19 times in 20, show it if it were as frequent as in its run. */
int64_t absence_tries_needed(const struct finding_record *record, const struct trial *trial);
/* Whether the trial should go the same way each time, as far as gilroy has a say in that. */
bool absence_is_repeatable(const struct finding *finding, const struct trial *trial);

#endif
