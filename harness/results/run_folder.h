/* run_folder.h: the folder that holds one run. It is locked while open. */
#ifndef GILROY_RESULTS_RUN_FOLDER_H
#define GILROY_RESULTS_RUN_FOLDER_H

#include "results/summary.h"

struct run_folder {
    char *path;      /* as the user would type it */
    json_t *summary; /* see docs/results.md */
    int lock;
    double clock_at_start; /* moved back by the time that a resumed run had already taken */
};

/* Makes `out`, which must be absent or empty, or for NULL a new folder under results/ with results/latest
 * pointing at it (but for a replay, which is often of results/latest). Writes a first, incomplete summary. */
struct run_folder *run_folder_create(const char *out, const char *command, uint64_t seed, struct error *err);
/* Opens the run in `out`, to go on with it. NULL with an empty message where `out` holds no run yet. */
struct run_folder *run_folder_resume(const char *out, struct error *err);
/* Writes summary.json as it stands, with "seconds" brought up to date. */
bool run_folder_checkpoint(struct run_folder *run, struct error *err);
/* Writes summary.json, junit.xml and report.html. */
bool run_folder_finish(struct run_folder *run, struct error *err);
void run_folder_close(struct run_folder *run);

/* Keeps other gilroy processes out of a run's folder until the descriptor is closed. -1 on failure. */
int run_folder_lock(const char *path, struct error *err);
/* Where runs go by default, and their history. */
#define RESULTS_FOLDER "results"
#define DEFAULT_HISTORY RESULTS_FOLDER "/history.sqlite"

/* Records a complete run in the database and adds "history" to its findings and scenarios. `database` is NULL
 * for the default: history.sqlite in results/ for a run made there, and none for other runs and for shards.
 */
bool history_record(struct run_folder *run, const char *database, struct error *err);

#endif
