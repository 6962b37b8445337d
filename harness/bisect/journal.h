/* journal.h: all that a search has seen. It is a bisection's batches, and all else here follows from those,
 * so a search goes on from its summary alone. Pure. */
#ifndef GILROY_BISECT_JOURNAL_H
#define GILROY_BISECT_JOURNAL_H

#include "bisect/choice.h"
#include "bisect/revisions.h"
#include "results/bisection.h"

/* The sums for one revision. It borrows from the batches. */
struct account {
    int64_t tries, hits, clean;
    double seconds;
    const char *untestable; /* the reason, or NULL */
    bool masked;            /* untestable since its every try ended in another failure */
    struct mentions others;
};

struct journal {
    const struct revisions *revisions;
    struct bisection *bisection; /* borrowed; its trials and builds are kept current */
    struct posterior *posterior;
    struct account *accounts;
};

/* Takes in the batches that are already there. */
struct journal journal_open(const struct revisions *revisions, struct bisection *bisection);
/* Takes `batch`. */
void journal_add(struct journal *journal, struct batch *batch);
void journal_free(struct journal *journal);

/* In seconds, as measured so far. */
struct costs journal_costs(const struct journal *journal);

#endif
