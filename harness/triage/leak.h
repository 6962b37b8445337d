/* leak.h: the reruns that tell a leak from a cache and name its culprit, and that trace a crash to a count.
 */
#ifndef GILROY_TRIAGE_LEAK_H
#define GILROY_TRIAGE_LEAK_H

#include "triage/inquiry.h"

/* For growth, or an audit's suspicion. Returns false where it is no leak. */
bool leak_identify(struct inquiry *inquiry);
/* Makes a crash a `refcount` finding, and says so, if it ends once a count is kept from falling. */
bool leak_explain_crash(struct inquiry *inquiry);

#endif
