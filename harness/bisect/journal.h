/* journal.h: all that a search has seen. It is the list "batches" in the summary, and all else here follows
 * from that list, so a search goes on from its summary alone. docs/bisect.md describes a batch. Pure. */
#ifndef GILROY_BISECT_JOURNAL_H
#define GILROY_BISECT_JOURNAL_H

#include "bisect/choice.h"
#include "bisect/revisions.h"
#include "util/json.h"

/* The sums for one revision. */
struct account {
    int64_t tries, hits, clean;
    double seconds;
    const char *untestable; /* the reason, or NULL */
    bool masked;            /* untestable since its every try ended in another failure */
    json_t *others;         /* its other findings, as {"id", "kind", "title"}; NULL for none */
};

struct journal {
    const struct revisions *revisions;
    json_t *batches; /* borrowed */
    struct posterior *posterior;
    struct account *accounts;
    int64_t trials, builds;
};

/* Takes in the batches that are already there. */
struct journal *journal_open(const struct revisions *revisions, json_t *batches);
/* Takes `batch`. */
void journal_add(struct journal *journal, json_t *batch);
void journal_free(struct journal *journal);

/* In seconds, as measured so far. */
struct costs journal_costs(const struct journal *journal);

#endif
