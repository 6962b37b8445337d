/* finding_record.h: finding.json, in a finding's folder. The structs are objects (see util/object.h). */
#ifndef GILROY_RESULTS_FINDING_RECORD_H
#define GILROY_RESULTS_FINDING_RECORD_H

#include "results/result.h"

#define FINDING_FILE "finding.json"
enum { FINDING_FORMAT = 1 };

/* What the scenario.yaml beside it leaves out of the trial that showed the finding. */
struct stored_trial {
    int64_t number, seed, passes, nth, hash_seed;
    int64_t step; /* in which it showed, or -1 */
    bool own_caches, finalize, measure_memory, lenient, read_input;
    const char *schedule, *site, *schedule_hash;
};

/* A file other than a Python source that the workload read. */
struct data_file {
    const char *place; /* where the workload's copy looks for it, in the finding's folder */
    const char *path, *sha256;
    bool copied;
};
LIST_TYPE(data_files, struct data_file *);

struct finding_record {
    int64_t format, seed, trials; /* `trials` is the campaign's, and -1 until that has ended */
    const char *scenario, *golden;
    struct finding *finding;
    struct stored_trial *trial;
    struct environment *environment;
    struct data_files data;
};

extern const struct shape stored_trial_shape, data_file_shape, finding_record_shape;

/* As it is stored. */
struct finding_record *finding_record_read(const char *folder, struct error *err);
/* The same, but its `finding` and `trial` are never NULL. */
struct finding_record *finding_record_load(const char *folder, struct error *err);
bool finding_record_save(const struct finding_record *record, const char *folder, struct error *err);
/* Brings a finding's record in `run_folder`, if it has one, up to date with its final count. */
bool finding_record_update(const char *run_folder, const struct finding *finding, int64_t trials,
                           struct error *err);
/* findings/ID, or findings/ID-2 and so on where the run has that already. The caller frees it. */
char *finding_record_free_name(const char *run_folder, const char *id);

#endif
