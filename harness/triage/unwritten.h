/* unwritten.h: whether an output follows what memory is filled with, and which block's that is. */
#ifndef GILROY_TRIAGE_UNWRITTEN_H
#define GILROY_TRIAGE_UNWRITTEN_H

#include "triage/inquiry.h"

/* For a mismatch. Returns whether it does; the inquiry then has a trial with fills, and the finding a
 * culprit. */
bool unwritten_explain(struct inquiry *inquiry);

#endif
