/* search.h: a bisection from start to end: settle what to hunt, run batches until sure, and conclude. */
#ifndef GILROY_BISECT_SEARCH_H
#define GILROY_BISECT_SEARCH_H

#include "bisect/revisions.h"
#include "campaign/campaign.h"
#include "report/printer.h"
#include "results/run_folder.h"

/* Everything is borrowed. */
struct search_options {
    const struct scenario *scenario;
    const json_t *finding;  /* the one to hunt, from an earlier run; or NULL */
    const char *finding_id; /* the same, by id; or NULL */
    bool exact;             /* match findings by id alone */
    double confidence;      /* above 0.5 and below 1 */
    int64_t trials;         /* the budgets; 0 for none */
    double duration;
    struct campaign_options campaign; /* its python, jobs, only and skip */
    const struct printer *printer;    /* for progress and the answer */
};

/* Goes on from whatever the summary's "bisect" holds, and keeps the summary current. Returns the exit status.
 * `err` has a message only where the search could not go on. */
int search_run(struct revisions *revisions, const struct search_options *options, struct run_folder *run,
               struct error *err);

#endif
