/* summary.h: a stored run, which is never trusted. The members are the fields of docs/results.md, and the
 * structs are objects (see util/object.h). summary.c says which may be NULL. The caller frees what is
 * returned. */
#ifndef GILROY_RESULTS_SUMMARY_H
#define GILROY_RESULTS_SUMMARY_H

#include "results/bisection.h"
#include "results/result.h"

#define SUMMARY_FILE "summary.json"
enum { SUMMARY_FORMAT = 1 };

struct shard {
    int64_t index, count;
};

struct replay_result {
    const char *id, *shrunk;
    bool recurred, exact;
    int64_t tries, hits;
    struct strings differences, matters;
};

struct summary {
    int64_t format, seed;
    const char *gilroy, *command, *run_id, *started, *campaign, *commit;
    double seconds;
    bool complete;
    struct shard *shard;
    struct strings notes;
    LIST_TYPE(results, struct result *) scenarios;
    struct replay_result *replay;
    struct bisection *bisect;
};

extern const struct shape summary_shape, shard_shape, replay_result_shape;

/* Both take the run's folder. Loading checks what others rely on: lists of objects, counts that can be
 * summed, and paths that stay inside the run. A missing field is fine. */
struct summary *summary_load(const char *folder, struct error *err);
bool summary_save(const struct summary *summary, const char *folder, struct error *err);

/* An inspection draws nothing. */
bool summary_has_seed(const struct summary *summary);
/* One shard of several. */
bool summary_is_partial(const struct summary *summary);
/* A run that was killed before it recorded anything. */
bool summary_is_blank(const struct summary *summary);

/* The real path of `name` under `folder`. NULL where either is NULL, there is no such file, or it lies
 * outside, through links too. */
char *summary_path_inside(const char *folder, const char *name);
/* The same for a finding's `folder`, given its run's. */
char *summary_finding_folder(const char *run_folder, const char *name);
/* Copies a finding's folder, leaving out links and special files. `to` appears whole or not at all. */
bool summary_copy_finding(const char *from, const char *to, struct error *err);

#endif
