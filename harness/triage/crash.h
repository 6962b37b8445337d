/* crash.h: whether a crash is where it seems: a first bad act may lie earlier, and a race keeps to no place.
 */
#ifndef GILROY_TRIAGE_CRASH_H
#define GILROY_TRIAGE_CRASH_H

#include "triage/inquiry.h"

bool crash_identify(struct inquiry *inquiry);

#endif
