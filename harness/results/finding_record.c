#include "results/finding_record.h"

#include "util/files.h"
#include "util/object_json.h"

static const struct member stored_trial_members[] = {
    MEMBER(stored_trial, number, ALWAYS),         MEMBER(stored_trial, seed, ALWAYS),
    MEMBER(stored_trial, schedule, ALWAYS),       MEMBER(stored_trial, passes, ALWAYS),
    MEMBER(stored_trial, own_caches, ALWAYS),     MEMBER(stored_trial, finalize, ALWAYS),
    MEMBER(stored_trial, measure_memory, ALWAYS), MEMBER(stored_trial, lenient, ALWAYS),
    MEMBER(stored_trial, site, OPTIONAL),         MEMBER(stored_trial, nth, OPTIONAL),
    MEMBER(stored_trial, hash_seed, ALWAYS),      MEMBER(stored_trial, schedule_hash, ALWAYS),
    MEMBER(stored_trial, step, UNLESS_NEGATIVE),  MEMBER(stored_trial, read_input, OPTIONAL),
};
DEFINE_SHAPE(stored_trial);

static const struct member data_file_members[] = {
    MEMBER(data_file, place, ALWAYS),
    MEMBER(data_file, path, ALWAYS),
    MEMBER(data_file, sha256, ALWAYS),
    MEMBER(data_file, copied, ALWAYS),
};
DEFINE_SHAPE(data_file);

static const struct member finding_record_members[] = {
    MEMBER(finding_record, format, ALWAYS),
    MEMBER(finding_record, scenario, ALWAYS),
    MEMBER(finding_record, seed, ALWAYS),
    OBJECT(finding_record, finding, finding, ALWAYS),
    OBJECT(finding_record, trial, stored_trial, ALWAYS),
    OBJECT(finding_record, environment, environment, ALWAYS),
    MEMBER(finding_record, golden, NULLABLE),
    MEMBER(finding_record, trials, UNLESS_NEGATIVE),
    OBJECTS(finding_record, data, data_file, OPTIONAL),
};
DEFINE_SHAPE(finding_record);

struct finding_record *finding_record_read(const char *folder, struct error *err)
{
    g_autofree char *path = path_join(folder, FINDING_FILE);
    json_auto_t *json = json_read_versioned(path, FINDING_FORMAT, err);
    return object_from_json(&finding_record_shape, json);
}

struct finding_record *finding_record_load(const char *folder, struct error *err)
{
    g_autofree char *path = path_join(folder, FINDING_FILE);
    AUTO_OBJECT struct finding_record *record = finding_record_read(folder, err);
    if (!path_exists(path))
        error_set(err, "%s is not a finding's folder, such as RUN/findings/ID: it has no " FINDING_FILE,
                  folder);
    else if (record && !record->finding)
        error_set(err, "%s: it holds no finding", path);
    if (!record || !record->finding)
        return NULL;
    if (!record->trial)
        record->trial = NEW(stored_trial, .step = -1);
    return g_steal_pointer(&record);
}

bool finding_record_save(const struct finding_record *record, const char *folder, struct error *err)
{
    g_autofree char *path = path_join(folder, FINDING_FILE);
    json_auto_t *json = object_to_json(record);
    return json_write(path, json, err);
}

bool finding_record_update(const char *run_folder, const struct finding *finding, int64_t trials,
                           struct error *err)
{
    if (!finding->folder)
        return true;
    g_autofree char *folder = path_join(run_folder, finding->folder);
    AUTO_OBJECT struct finding_record *record = finding_record_load(folder, err);
    if (!record)
        return false;
    object_set(&record->finding, finding);
    record->trials = trials;
    return finding_record_save(record, folder, err);
}

char *finding_record_free_name(const char *run_folder, const char *id)
{
    /* A stored id is not trusted, so only its hex digits go into a path. */
    int length = (int)strspn(id, "0123456789abcdef");
    for (int number = 1;; number++) {
        g_autofree char *name =
            g_strdup_printf(number == 1 && length ? "findings/%.*s" : "findings/%.*s-%d", length, id, number);
        g_autofree char *path = path_join(run_folder, name);
        if (!path_exists(path))
            return g_steal_pointer(&name);
    }
}
