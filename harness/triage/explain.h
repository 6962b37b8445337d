/* explain.h: the reruns that turn a first sighting into a finding: its cause, and whether it is real. */
#ifndef GILROY_TRIAGE_EXPLAIN_H
#define GILROY_TRIAGE_EXPLAIN_H

#include "subject/observe.h"

struct inquiry {
    struct runner *runner;
    struct trial trial;        /* becomes the simplest one that was seen to show it */
    struct sighting *sighting; /* may be replaced by a better one */
    bool forked;               /* it has shown only in forked trials so far */
    uint64_t steps;            /* that the trial had taken */
    double seconds;            /* and how long it ran */
};

/* Settles what the finding is, and so its id. Returns false where it turns out to be none. */
bool explain_identify(struct inquiry *inquiry);
/* Adds its cause, and confirms it in a fresh process. Returns false where forking itself caused it. */
bool explain_cause(struct inquiry *inquiry);

/* The part of explain_cause for wrong outputs. */
void explain_mismatch(struct inquiry *inquiry);
/* Runs the trial, up to `tries` times, until it shows the finding. With `adopt`, the inquiry then takes both
 * over. */
bool explain_recurs(struct inquiry *inquiry, const struct trial *trial, int tries, bool adopt);

#endif
