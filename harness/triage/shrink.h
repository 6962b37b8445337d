/* shrink.h: removes threads, faults, cases and steps for as long as the same finding recurs. */
#ifndef GILROY_TRIAGE_SHRINK_H
#define GILROY_TRIAGE_SHRINK_H

#include "plan/rerunner.h"

/* Makes `trial` as small as it can be, and returns sentences on what matters. */
struct strings shrink_trial(const struct rerunner *rerunner, struct trial *trial,
                            const struct finding *finding);

#endif
