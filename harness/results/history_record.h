/* history_record.h: adds a run to the history, and tells it which findings are new, known, gone or back. */
#ifndef GILROY_RESULTS_HISTORY_RECORD_H
#define GILROY_RESULTS_HISTORY_RECORD_H

#include "results/run_folder.h"

/* Records a complete run, and sets the `history` of its findings and results. `database` is NULL for the
 * default: DEFAULT_HISTORY for a run made beside it, and none for other runs and for shards. */
bool history_record(struct run_folder *run, const char *database, struct error *err);

#endif
