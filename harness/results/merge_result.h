/* merge_result.h: adds up the shards' results for one scenario. Pure. */
#ifndef GILROY_RESULTS_MERGE_RESULT_H
#define GILROY_RESULTS_MERGE_RESULT_H

#include "results/result.h"

/* `whole` starts as skipped, with no reason. `origins` maps the findings that it gains to `path`. */
void merge_result(struct result *whole, const struct result *shard, const char *path, GHashTable *origins);

#endif
