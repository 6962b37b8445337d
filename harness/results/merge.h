/* merge.h: joins the shards of a campaign into the results that one run would have given. Pure. */
#ifndef GILROY_RESULTS_MERGE_H
#define GILROY_RESULTS_MERGE_H

#include "results/finding.h"

/* `runs` is [{"path", "summary"}], with at least one member, and summaries that summary_check passed. Fills
 * the members of `merged` that describe the campaign, and judges its scenarios. Each finding gets "from", the
 * path of the run that holds its folder. Returns false where a run belongs to another campaign and was left
 * out. */
bool merge_runs(json_t *merged, const json_t *runs, const struct known *known);

/* Adds one shard's part of a scenario to `whole`, which starts as an empty object. */
void merge_scenario(json_t *whole, const json_t *part, const char *path);

#endif
