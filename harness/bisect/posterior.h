/* posterior.h: what the trials so far say about the first bad revision. Pure.
 *
 * The model: one revision brought the bug. It and its descendants fail each trial at one unknown rate, and no
 * other revision ever does. The good end is a suspect like any other, which is how a wrong --good shows. */
#ifndef GILROY_BISECT_POSTERIOR_H
#define GILROY_BISECT_POSTERIOR_H

#include "bisect/graph.h"

/* The arrays have a member for each revision. Read them freely; change them through the functions. */
struct posterior {
    const struct graph *graph; /* borrowed */
    int64_t hits;              /* at all revisions */
    size_t earliest_hit;       /* the bad end until a trial fails */
    bool *suspect;             /* an ancestor of `earliest_hit` */
    bool *tested, *untestable;
    int64_t *missed; /* clean trials that would have run the bug, had this revision brought it */
    double *probability;
};

/* The belief about the failure rate: a beta distribution. */
struct rate {
    double hits, misses;
};

/* Suspects that no trial could tell apart: one, unless some are untestable. */
struct suspects {
    size_t *items; /* in order; the caller frees it */
    size_t count;
    double probability;
};

struct posterior *posterior_new(const struct graph *graph);
void posterior_free(struct posterior *posterior);

/* `revision` is a suspect. Testing only suspects keeps the evidence consistent even where the model is wrong,
 * as when a bad commit was copied to two branches. */
void posterior_record(struct posterior *posterior, size_t revision, int64_t hits, int64_t clean);
void posterior_mark_untestable(struct posterior *posterior, size_t revision);

struct suspects posterior_likeliest(const struct posterior *posterior);
/* The rate, supposing that `first_bad` brought the bug. */
struct rate posterior_rate(const struct posterior *posterior, size_t first_bad);
/* The chance that a bad revision passes so many trials in a row. */
double rate_chance_of_missing(struct rate rate, int64_t trials);

#endif
