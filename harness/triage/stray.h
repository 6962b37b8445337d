/* stray.h: whether an earlier step made an output wrong by writing to a shared buffer, and who wrote. */
#ifndef GILROY_TRIAGE_STRAY_H
#define GILROY_TRIAGE_STRAY_H

#include "triage/inquiry.h"

/* For a mismatch whose trial is a few steps on one thread. */
void stray_explain(struct inquiry *inquiry);

#endif
