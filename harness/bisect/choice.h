/* choice.h: which trials to run next: those that tell the most for the time that they take. Pure. */
#ifndef GILROY_BISECT_CHOICE_H
#define GILROY_BISECT_CHOICE_H

#include "bisect/posterior.h"

/* A clean trial says little while the rate is unknown, so the bad end must first fail this often. */
enum { OPENING_HITS = 4 };

/* In any one unit of time. */
struct costs {
    double build; /* of a revision that is not ready */
    double start; /* of each batch */
    double trial;
    const bool *ready; /* for each revision, whether it is built */
};

/* The next batch, which may end at its first hit. */
struct choice {
    size_t revision;
    int64_t trials;
    double worth; /* information for each unit of time */
};

/* Until OPENING_HITS, that is the bad end. Afterwards it is a testable suspect, or NO_REVISION. */
struct choice choice_next(const struct posterior *posterior, const struct costs *costs);

#endif
