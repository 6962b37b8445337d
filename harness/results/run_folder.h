/* run_folder.h: the folder that holds one run. It is locked while open. */
#ifndef GILROY_RESULTS_RUN_FOLDER_H
#define GILROY_RESULTS_RUN_FOLDER_H

#include "util/json.h"

enum { SUMMARY_FORMAT = 1 };

struct run_folder {
    char *path;      /* as the user would type it */
    json_t *summary; /* see docs/results.md */
    int lock;
};

/* Makes `out`, which must be absent or empty, or for NULL a new folder under results/ with results/latest
 * pointing at it. Writes a first, incomplete summary. */
struct run_folder *run_folder_create(const char *out, const char *command, uint64_t seed, struct error *err);
/* Opens the run in `out`, to go on with it. NULL with an empty message where `out` holds no run yet. */
struct run_folder *run_folder_resume(const char *out, struct error *err);
/* Writes summary.json as it stands. */
bool run_folder_checkpoint(struct run_folder *run, struct error *err);
/* Writes summary.json, junit.xml and report.html. */
bool run_folder_finish(struct run_folder *run, struct error *err);
void run_folder_close(struct run_folder *run);

/* Reads and checks the summary of a run, given its folder. */
json_t *summary_load(const char *folder, struct error *err);

/* Records a complete run in the database and adds "history" to its findings and scenarios. `database` is NULL
 * for the default: history.sqlite in results/ for a run made there, and none for other runs and for shards. */
bool history_record(struct run_folder *run, const char *database, struct error *err);

#endif
