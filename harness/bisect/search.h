/* search.h: a bisection from start to end: settle which finding is sought, run batches until sure, and
 * conclude. */
#ifndef GILROY_BISECT_SEARCH_H
#define GILROY_BISECT_SEARCH_H

#include "bisect/revisions.h"
#include "campaign/campaign.h"
#include "results/run_folder.h"

/* Everything is borrowed. */
struct search_options {
    const struct scenario *scenario;
    const struct finding *finding; /* the one to seek, from an earlier run; or NULL */
    const char *finding_id;        /* the same, by id; or NULL */
    bool exact;                    /* match findings by id alone */
    double confidence;             /* above 0.5 and below 1 */
    int64_t trials;                /* the budgets; 0 for none */
    double duration;
    struct campaign_options campaign; /* its jobs, only and skip */
};

/* Goes on from whatever the summary's bisection holds, keeps the summary current, and prints its progress and
 * its answer. Returns the exit status. `err` has a message only where the search could not go on. */
int search_run(struct revisions *revisions, const struct search_options *options, struct run_folder *run,
               struct error *err);

#endif
