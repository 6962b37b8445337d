/* merge.h: joins the shards of a campaign into the results that one run would have given. Pure. */
#ifndef GILROY_RESULTS_MERGE_H
#define GILROY_RESULTS_MERGE_H

#include "results/verdict.h"

struct stored_run {
    const char *path;
    struct summary *summary;
};

/* Fills the members of `merged` that describe the campaign from at least one run, and judges its results.
 * `origins` learns, for each of its findings, the path of the run that holds the folder. Returns false where
 * a run belongs to another campaign and was left out. */
bool merge_runs(struct summary *merged, const struct stored_run *runs, size_t count,
                const struct known *known, GHashTable *origins);

/* Adds `finding`, which it takes. Its aliases may tie together several that were apart until now. */
void merge_finding(struct findings *findings, struct finding *finding);

#endif
