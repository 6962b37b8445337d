/* conclusion.h: a search's answer, as fields and as sentences. Pure. */
#ifndef GILROY_BISECT_CONCLUSION_H
#define GILROY_BISECT_CONCLUSION_H

#include "bisect/journal.h"
#include "results/verdict.h"

/* Why a search stopped. */
enum search_ending {
    ENDED_SURE,
    ENDED_EARLY,          /* interrupted, or out of its budget */
    ENDED_NO_FAILURE,     /* the bad end fails too seldom, or never */
    ENDED_BAD_UNTESTABLE, /* the bad end can't be built or run */
};

/* Sets the answer's fields in `bisect` (see docs/bisect.md), appends its sentences to `sentences`, and
 * returns the exit status. */
enum exit_status conclusion_draw(const struct journal *journal, enum search_ending ending, json_t *bisect,
                                 json_t *sentences);

#endif
