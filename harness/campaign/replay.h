/* replay.h: runs a stored finding again. */
#ifndef GILROY_CAMPAIGN_REPLAY_H
#define GILROY_CAMPAIGN_REPLAY_H

#include "campaign/store.h"
#include "results/summary.h"

struct replay {
    const struct stored_finding *stored;
    struct subject subject;
    struct job job;
    struct trial trial;
    double seconds; /* for measuring; replay_open sets the default */
};

/* `python` overrides the finding's, unless NULL. Whether or not it succeeds, the replay is the caller's to
 * free. */
bool replay_open(struct replay *replay, const struct stored_finding *stored, const char *python,
                 struct error *err);
void replay_free(struct replay *replay);

/* Stops at an exact replay; otherwise measures the rate over `tries`, or with 0 over as many as it takes.
 * Gives the summary its `replay` and its one result, which passes only if the finding was ruled out. */
void replay_measure(struct replay *replay, int64_t tries, struct summary *summary);
/* Returns when the debugger ends. */
bool replay_in_debugger(struct replay *replay, struct error *err);

#endif
