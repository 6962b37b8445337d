/* explain.h: the reruns that turn a first sighting into a finding: what it is, its cause, and whether it is
 * real. */
#ifndef GILROY_TRIAGE_EXPLAIN_H
#define GILROY_TRIAGE_EXPLAIN_H

#include "triage/inquiry.h"

/* Settles what the finding is, and so its id. Returns false where it turns out to be none. */
bool explain_identify(struct inquiry *inquiry);
/* Adds its cause. Returns false where that makes it no finding. */
bool explain_cause(struct inquiry *inquiry);
/* Confirms it. Returns false where forking itself caused it. `slow_confirmations` counts those of the
 * scenario that were dear: the second is for lasting damage. */
bool explain_try_fresh_process(struct inquiry *inquiry, int slow_confirmations[2]);
/* For a finding that a fresh process has shown: takes back any doubt of that. */
void explain_confirm(struct finding *finding);

#endif
