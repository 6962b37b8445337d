/* batch.h: gets a revision ready and runs a campaign on it. */
#ifndef GILROY_BISECT_BATCH_H
#define GILROY_BISECT_BATCH_H

#include "bisect/revisions.h"
#include "campaign/campaign.h"

struct testing {
    struct revisions *revisions;
    const char *folder; /* the run's, absolute: builds go in work/ and their output in logs/ */
};

/* Starts a new record of a batch (see journal.h) in `batch`, with "untestable" where the revision can't be
 * built or run. Returns the campaign's result, or NULL where there was none. `options` needs no checkout. */
json_t *testing_run(const struct testing *testing, size_t revision, const struct scenario *scenario,
                    struct campaign_options options, json_t **batch);
/* Removes the builds. */
void testing_clear(const struct testing *testing);

#endif
