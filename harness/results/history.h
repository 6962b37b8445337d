/* history.h: questions to the history of runs, and pruning it. history_record, in run_folder.h, adds to it.
 */
#ifndef GILROY_RESULTS_HISTORY_H
#define GILROY_RESULTS_HISTORY_H

#include "util/json.h"

/* A new array with a row for each finding in each scenario that showed it, the news first:
 * {"id", "kind", "title", "status", "scenario", "setting", "hits", "trials", "clean_trials", "first_seen",
 * "last_seen", "last_clean", "folder"}. "folder" is null where none is left. */
json_t *history_list(const char *database, struct error *err);
/* The last commit at which the finding's scenario ran without it, before it appeared or came back. Empty
 * where there is none, and NULL for an unknown id. The caller frees it. */
char *history_last_clean(const char *database, const char *id, struct error *err);

struct pruned {
    int runs, folders, findings;
};
/* Forgets all but the newest `keep` runs, and removes their folders where those lie under the database's. The
 * last folder of each finding moves to pruned/findings/ID there. */
bool history_prune(const char *database, int64_t keep, struct pruned *pruned, struct error *err);

#endif
