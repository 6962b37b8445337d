/* replay.h: runs a stored finding again, and shrinks it. */
#ifndef GILROY_CAMPAIGN_REPLAY_H
#define GILROY_CAMPAIGN_REPLAY_H

#include "campaign/store.h"

struct replay {
    struct subject subject;
    struct runner runner;
    struct trial trial;
    const struct stored_finding *stored;
    json_t *finding; /* borrowed: the stored one */
};

struct recurrence {
    int tries, hits;
    bool exact;
    uint64_t steps;
    json_t *sighted; /* the first hit's finding, or NULL */
    json_t *others;  /* the titles of other findings that showed */
    char *broken;
};

/* Whether or not it succeeds, the replay is the caller's to close. */
bool replay_open(struct replay *replay, const struct stored_finding *stored,
                 const struct campaign_options *options, struct error *err);
void replay_close(struct replay *replay);

/* Stops at an exact replay; otherwise measures the rate over `tries`. */
struct recurrence replay_measure(struct replay *replay, int tries);
void recurrence_free(struct recurrence *recurrence);
/* Returns when the debugger ends. */
bool replay_in_debugger(struct replay *replay, struct error *err);
/* A new list of sentences on how this environment differs from the finding's. */
json_t *replay_differences(const struct replay *replay);

/* Makes the replay's trial as small as it can be, and returns a new list of sentences on what matters. */
json_t *replay_shrink(struct replay *replay);

#endif
