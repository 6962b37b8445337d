/* summary.h: reading a stored run, which is never trusted. The caller frees what is returned. */
#ifndef GILROY_RESULTS_SUMMARY_H
#define GILROY_RESULTS_SUMMARY_H

#include "util/json.h"

enum { SUMMARY_FORMAT = 1 };

/* Reads and checks the summary of a run, given its folder. */
json_t *summary_load(const char *folder, struct error *err);
/* Checks what others rely on: lists of objects, counts that can be summed, and paths that stay inside the
 * run. A missing field is fine. `path` only names the file in messages. */
bool summary_check(const json_t *summary, const char *path, struct error *err);

/* Takes a summary or a scenario. Only "complete": false makes it incomplete. */
bool summary_is_complete(const json_t *summary);
/* One shard of several. */
bool summary_is_partial(const json_t *summary);
/* A run that was killed before it recorded anything. */
bool summary_is_blank(const json_t *summary);
bool scenario_is(const json_t *scenario, const char *verdict);

/* The real path of `name` under `folder`. NULL where either is NULL, there is no such file, or it lies
 * outside, through links too. */
char *summary_path_inside(const char *folder, const char *name);
/* The same for the folder of a finding of the run in `folder`. */
char *summary_finding_folder(const char *folder, const json_t *finding);
/* Copies a finding's folder, leaving out links and special files. `to` appears whole or not at all. */
bool summary_copy_finding(const char *from, const char *to, struct error *err);

#endif
