/* provoked.h: whether a finding needs the provocation that showed it, and forcing a deadlock that was met. */
#ifndef GILROY_TRIAGE_PROVOKED_H
#define GILROY_TRIAGE_PROVOKED_H

#include "triage/inquiry.h"

/* Afterwards the finding has a provocation only if reruns without it were clean. Returns false where Python
 * code is to blame, and so it is no finding. */
bool provoked_check(struct inquiry *inquiry);
/* Looks for a trial that shows this deadlock every time. */
void provoked_force_deadlock(struct inquiry *inquiry);

#endif
