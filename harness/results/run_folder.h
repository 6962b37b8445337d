/* run_folder.h: the folder that holds one run. It is locked while open. */
#ifndef GILROY_RESULTS_RUN_FOLDER_H
#define GILROY_RESULTS_RUN_FOLDER_H

#include "results/summary.h"

/* Where runs go by default, and their history. */
#define RESULTS_FOLDER "results"
#define DEFAULT_HISTORY RESULTS_FOLDER "/history.sqlite"
/* What report/ writes beside the summary. */
#define JUNIT_FILE "junit.xml"
#define HTML_FILE "report.html"

struct run_folder {
    char *path; /* as the user would type it */
    struct summary *summary;
    int lock;
    double clock_at_start; /* moved back by the time that a resumed run had already taken */
};

/* Makes `out`, which must be absent or empty, or for NULL a new folder under results/ with results/latest
 * pointing at it (but for a replay, which is often of results/latest). Writes a first, incomplete summary. */
struct run_folder *run_folder_create(const char *out, const char *command, uint64_t seed, struct error *err);
/* Opens the run in `out`, to go on with it. NULL with an empty message where `out` holds no run yet. */
struct run_folder *run_folder_resume(const char *out, struct error *err);
/* Brings the summary's `seconds` up to date. */
void run_folder_note_time(struct run_folder *run);
/* Does that, and writes the summary as it stands. */
bool run_folder_checkpoint(struct run_folder *run, struct error *err);
void run_folder_close(struct run_folder *run);

/* Keeps other gilroy processes out of a run's folder until the descriptor is closed. -1 on failure. */
int run_folder_lock(const char *path, struct error *err);

#endif
