/* bisection.h: a summary's "bisect", as docs/bisect.md describes it. The structs are objects (see
 * util/object.h). */
#ifndef GILROY_RESULTS_BISECTION_H
#define GILROY_RESULTS_BISECTION_H

#include "finding/finding.h"

/* A finding other than the sought one. */
struct mention {
    const char *id, *kind, *title;
};
LIST_TYPE(mentions, struct mention *);

/* One campaign at one revision. A number is -1 where there was no build, no campaign, or nothing to count. */
struct batch {
    const char *revision, *untestable;
    int64_t seed, trials;
    double build_seconds, seconds;
    int64_t tries, hits, clean; /* tries that are neither ended in another failure */
    bool held; /* it held a thread at the write of a named race, and so goes the same way each time */
    struct mentions others, renamed; /* those failures, and the hits that had another id */
};

struct tested_revision {
    const char *revision, *untestable;
    int64_t tries, hits, clean;
};

/* All that earlier trials depend on. The build command and the requirements may hold secrets, so only their
 * hashes are kept. */
struct bisect_request {
    const char *good, *bad, *package, *python, *finding;
    bool exact, isolated;
    const char *build_hash, *with_hash, *target_hash;
};

enum bisect_outcome {
    BISECT_UNDECIDED,
    BISECT_FOUND,
    BISECT_TURNED,
    BISECT_RANGE,
    BISECT_GOOD_END_FAILS,
    BISECT_BAD_END_PASSES,
    BISECT_BAD_END_UNTESTABLE,
};

enum bisect_direction { BISECT_FOR_REGRESSION, BISECT_FOR_FIX };

struct bisection {
    /* What a search goes on from. */
    const char *package, *good, *bad;
    struct bisect_request *request;
    struct finding *finding; /* NULL until it is settled */
    LIST_TYPE(batches, struct batch *) batches;

    /* What follows from that. */
    enum bisect_outcome outcome;
    enum bisect_direction direction;
    const char *first_bad, *fixed_in, *last_bad;
    struct mention *turned_into, *turned_from;
    double confidence, rate;
    int64_t trials, builds;
    struct strings candidates;
    LIST_TYPE(tested_revisions, struct tested_revision *) tested;
};

extern const struct shape bisection_shape, mention_shape, batch_shape, tested_revision_shape,
    bisect_request_shape;

/* The first option in which they differ, as the user knows it, or NULL. */
const char *bisect_request_difference(const struct bisect_request *left, const struct bisect_request *right);

#endif
