/* warm.h: what showed in a process that had served earlier trials may be their doing. */
#ifndef GILROY_TRIAGE_WARM_H
#define GILROY_TRIAGE_WARM_H

#include "triage/inquiry.h"

/* Looks for it in fresh processes, and adopts what they show. Returns whether it is a finding. */
bool warm_confirm(struct inquiry *inquiry);

#endif
