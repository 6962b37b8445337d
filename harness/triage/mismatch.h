/* mismatch.h: why an output is wrong: threads, an earlier case, or the code itself. */
#ifndef GILROY_TRIAGE_MISMATCH_H
#define GILROY_TRIAGE_MISMATCH_H

#include "triage/inquiry.h"

void mismatch_find_cause(struct inquiry *inquiry);

#endif
