/* batch.h: gets a revision ready and runs a campaign on it. `folder` is the run's, and absolute: builds go in
 * its work/ and their output in its logs/. */
#ifndef GILROY_BISECT_BATCH_H
#define GILROY_BISECT_BATCH_H

#include "bisect/revisions.h"
#include "campaign/campaign.h"
#include "results/bisection.h"

/* Returns a new batch with nothing counted yet, which says so where the revision can't be built or run.
 * `result` gets the campaign's, where there was one. `options` needs no checkout or python. */
struct batch *batch_run(struct revisions *revisions, size_t revision, const char *folder,
                        const struct scenario *scenario, struct campaign_options options,
                        struct result **result);
void batch_remove_builds(const char *folder);

#endif
