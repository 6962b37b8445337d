#include "results/summary.h"

#include <sys/stat.h>
#include <unistd.h>

#include "protocol/limits.h"
#include "util/files.h"
#include "util/object_json.h"

/* Small enough that the sum over every shard still fits. */

static const struct member shard_members[] = {MEMBER(shard, index, ALWAYS), MEMBER(shard, count, ALWAYS)};
DEFINE_SHAPE(shard);

static const struct member replay_result_members[] = {
    MEMBER(replay_result, id, ALWAYS),        MEMBER(replay_result, recurred, ALWAYS),
    MEMBER(replay_result, exact, ALWAYS),     MEMBER(replay_result, tries, ALWAYS),
    MEMBER(replay_result, hits, ALWAYS),      MEMBER(replay_result, differences, ALWAYS),
    MEMBER(replay_result, matters, OPTIONAL), MEMBER(replay_result, shrunk, OPTIONAL),
};
DEFINE_SHAPE(replay_result);

static const struct member summary_members[] = {
    MEMBER(summary, format, ALWAYS),
    MEMBER(summary, gilroy, ALWAYS),
    MEMBER(summary, command, ALWAYS),
    MEMBER(summary, run_id, ALWAYS),
    MEMBER(summary, started, ALWAYS),
    MEMBER(summary, seconds, ALWAYS),
    MEMBER(summary, seed, ALWAYS),
    MEMBER(summary, complete, ASSUMED),
    OBJECTS(summary, scenarios, result, ALWAYS),
    MEMBER(summary, campaign, OPTIONAL),
    MEMBER(summary, commit, OPTIONAL),
    OBJECT(summary, shard, shard, OPTIONAL),
    OBJECT(summary, replay, replay_result, OPTIONAL),
    OBJECT(summary, bisect, bisection, OPTIONAL),
    MEMBER(summary, notes, OPTIONAL),
};
DEFINE_SHAPE(summary);

bool summary_has_seed(const struct summary *summary)
{
    return !text_equals(summary->command, "inspect");
}

bool summary_is_partial(const struct summary *summary)
{
    return summary->shard && summary->shard->count > 1;
}

bool summary_is_blank(const struct summary *summary)
{
    return !summary->complete && !summary->campaign && !summary->scenarios.count;
}

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

static bool check_list(const json_t *owner, const char *key, struct error *err)
{
    const json_t *list = json_object_get(owner, key);
    bool ok = is_absent(list) || json_is_array(list);
    for (size_t i = 0; ok && i < json_array_size(list); i++)
        ok = json_is_object(json_array_get(list, i));
    return ok || error_set(err, "\"%s\" is not a list of objects", key);
}

static bool check_count(const json_t *owner, const char *key, struct error *err)
{
    const json_t *value = json_object_get(owner, key);
    int64_t count = json_integer_value(value);
    return is_absent(value) || (json_is_integer(value) && count >= 0 && count <= MAX_COUNT) ||
           error_set(err, "\"%s\" is not a count from 0 to %" PRId64, key, MAX_COUNT);
}

static bool is_finding_folder(const char *folder)
{
    const char *name = path_below("findings", folder);
    return name && name[0] && name[0] != '.' && !strchr(name, '/');
}

static bool check_scenario(const json_t *scenario, struct error *err)
{
    if (!check_list(scenario, "findings", err) || !check_list(scenario, "sweeps", err) ||
        !check_count(scenario, "trials", err) || !check_count(scenario, "steps", err) ||
        !check_count(scenario, "clean_trials", err))
        return false;
    const json_t *findings = json_object_get(scenario, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        if (!check_count(finding, "hits", err))
            return false;
        if (!is_absent(json_object_get(finding, "folder")) &&
            !is_finding_folder(json_get_text(finding, "folder")))
            return error_set(err, "a finding's \"folder\" is not findings/ID, inside the run");
    }
    return true;
}

static bool check_summary(const json_t *summary, const char *path, struct error *err)
{
    struct error cause;
    const json_t *scenarios = json_object_get(summary, "scenarios"),
                 *shard = json_object_get(summary, "shard");
    int64_t index = json_get_integer(shard, "index"), count = json_get_integer(shard, "count");
    if (!is_absent(shard) && (index < 1 || index > count || count > MAX_SHARDS))
        return error_set(err, "%s: \"shard\" is not K of N, with N at most %d", path, MAX_SHARDS);
    if (!check_list(summary, "scenarios", &cause))
        return error_set(err, "%s: %s", path, cause.message);
    for (size_t i = 0; i < json_array_size(scenarios); i++)
        if (!check_scenario(json_array_get(scenarios, i), &cause))
            return error_set(err, "%s: scenario %zu: %s", path, i + 1, cause.message);
    return true;
}

struct summary *summary_load(const char *folder, struct error *err)
{
    g_autofree char *path = path_join(folder, SUMMARY_FILE);
    json_auto_t *json = NULL;
    if (!path_is_folder(folder))
        error_set(err, "%s: %s", folder, path_exists(folder) ? "not a run's folder" : "no such folder");
    else if (!path_exists(path) && access(folder, X_OK) == 0)
        error_set(err, "%s: not a run's folder; it has no " SUMMARY_FILE, folder);
    else
        json = json_read_versioned(path, SUMMARY_FORMAT, err);
    return json && check_summary(json, path, err) ? object_from_json(&summary_shape, json) : NULL;
}

bool summary_save(const struct summary *summary, const char *folder, struct error *err)
{
    g_autofree char *path = path_join(folder, SUMMARY_FILE);
    json_auto_t *json = object_to_json(summary);
    return json_write(path, json, err);
}

char *summary_path_inside(const char *folder, const char *name)
{
    if (!folder || !name || name[0] == '/')
        return NULL;
    g_autofree char *joined = path_join(folder, name);
    g_autofree char *root = realpath(folder, NULL), *real = realpath(joined, NULL);
    return root && real && path_below(root, real) ? g_steal_pointer(&real) : NULL;
}

char *summary_finding_folder(const char *run_folder, const char *name)
{
    return name && is_finding_folder(name) ? summary_path_inside(run_folder, name) : NULL;
}

static bool copy_tree(const char *from, const char *to, int depth, struct error *err)
{
    struct stat info;
    if (lstat(from, &info) != 0 || (S_ISDIR(info.st_mode) && access(from, R_OK) != 0))
        return error_errno(err, "%s", from);
    if (!S_ISDIR(info.st_mode))
        return !S_ISREG(info.st_mode) || file_copy(from, to, err);
    if (depth > MAX_FOLDER_DEPTH)
        return error_set(err, "folders are nested more than %d deep at %s", MAX_FOLDER_DEPTH, from);
    AUTO(strings) names = folder_list(from);
    bool ok = folder_make(to, err);
    list_foreach (name, names) {
        g_autofree char *source = path_join(from, name), *target = path_join(to, name);
        ok = ok && copy_tree(source, target, depth + 1, err);
    }
    return ok;
}

bool summary_copy_finding(const char *from, const char *to, struct error *err)
{
    g_autofree char *parent = path_folder(to);
    g_autofree char *draft = g_strdup_printf("%s/.gilroy-%d-copy.tmp", parent, (int)getpid());
    folder_remove(draft);
    bool ok = copy_tree(from, draft, 0, err);
    if (ok) {
        folder_remove(to);
        ok = rename(draft, to) == 0 || error_errno(err, "cannot write %s", to);
    }
    folder_remove(draft);
    return ok;
}
