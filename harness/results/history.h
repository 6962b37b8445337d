/* history.h: questions to the history of runs, and pruning it. */
#ifndef GILROY_RESULTS_HISTORY_H
#define GILROY_RESULTS_HISTORY_H

#include "util/object.h"

/* One finding in one scenario, under one Python. An object (see util/object.h). */
struct track {
    const char *id, *kind, *title, *status, *scenario, *setting, *first_seen, *last_seen, *last_clean;
    const char *folder; /* NULL where none is left */
    int64_t hits, trials, clean_trials;
};
LIST_TYPE(tracks, struct track *);

/* Adds all of them, the news first. */
bool history_list(const char *database, struct tracks *tracks, struct error *err);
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
