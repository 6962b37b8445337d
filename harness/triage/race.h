/* race.h: which race a finding comes from. Each of these does nothing for a subject with no hunt. */
#ifndef GILROY_TRIAGE_RACE_H
#define GILROY_TRIAGE_RACE_H

#include "triage/inquiry.h"

/* For any sighting. Whether a hold gave it, so that race_explain_hold has a word to say. */
bool race_is_suspected(const struct inquiry *inquiry);
/* Gives it the race of the write that its trial held at, where that is or can be proved. */
void race_explain_hold(struct inquiry *inquiry);

/* For one that needs threads: holds at each write, to find a race that does this harm. Any other that does it
 * too is marked as owed. */
void race_search(struct inquiry *inquiry);

#endif
