/* conclusion.h: a search's answer, as fields and as sentences. Pure. */
#ifndef GILROY_BISECT_CONCLUSION_H
#define GILROY_BISECT_CONCLUSION_H

#include "bisect/journal.h"
#include "results/verdict.h"

/* Fills in the answer of the journal's bisection, adds its sentences, and returns the exit status. `ending`
 * is why the search stopped: BISECT_FOUND, which the evidence refines, BISECT_UNDECIDED, or the bad end's
 * fault. */
enum exit_status conclusion_draw(const struct journal *journal, enum bisect_outcome ending,
                                 struct strings *sentences);

#endif
