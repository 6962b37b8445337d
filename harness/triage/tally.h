/* tally.h: a scenario's findings, one for each cause however often and wherever it shows. */
#ifndef GILROY_TRIAGE_TALLY_H
#define GILROY_TRIAGE_TALLY_H

#include "triage/inquiry.h"

/* It borrows what comes before the gap; the rest starts zeroed. */
struct tally {
    struct findings *findings;
    const char *subject; /* its name, for ids */
    bool count_only;     /* skip the reruns that confirm a finding and find its cause */
    bool hurried;        /* the run ends at its first finding */
    GMutex *lock;        /* that the callers hold */
    /* Told of a sighting whose reruns are to begin, and with NULL when they are over. May be NULL. */
    void (*on_sighting)(void *context, const struct inquiry *inquiry);
    /* Told of a finding that is new, or that now describes a worse sighting of its bug. */
    void (*on_news)(void *context, struct finding *finding, const struct inquiry *inquiry);
    void *context;

    struct strings dismissed; /* ids that a rerun showed to be no finding */
    int slow_confirmations[2];
    GMutex turn;
};

struct entry {
    bool clean;      /* nothing but minor findings */
    bool news;       /* on_news was called */
    bool void_trial; /* forking caused what it showed, so it must be run again */
};

/* Counts what a trial showed. A new finding is first explained, which runs more trials. */
struct entry tally_enter(struct tally *tally, const struct rerunner *rerunner, const struct trial *trial,
                         struct observation *seen);
void tally_free(struct tally *tally);

#endif
