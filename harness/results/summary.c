#include "results/summary.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/files.h"

/* Small enough that the sum over every shard still fits. */
#define MAX_COUNT ((int64_t)1 << 46)
enum { MAX_SHARDS = 100000, MAX_FOLDER_DEPTH = 32 };

bool summary_is_complete(const json_t *summary)
{
    return !json_is_false(json_object_get(summary, "complete"));
}

bool summary_is_partial(const json_t *summary)
{
    return json_get_integer(json_object_get(summary, "shard"), "count") > 1;
}

bool summary_is_blank(const json_t *summary)
{
    return !summary_is_complete(summary) && !json_object_get(summary, "campaign") &&
           !json_array_size(json_object_get(summary, "scenarios"));
}

bool scenario_is(const json_t *scenario, const char *verdict)
{
    return strcmp(json_get_text(scenario, "verdict"), verdict) == 0;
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
           error_set(err, "\"%s\" is not a count", key);
}

static bool is_finding_folder(const char *folder)
{
    const char *name = path_name(folder);
    return g_str_has_prefix(folder, "findings/") && name == folder + strlen("findings/") && name[0] &&
           name[0] != '.';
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

bool summary_check(const json_t *summary, const char *path, struct error *err)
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

json_t *summary_load(const char *folder, struct error *err)
{
    char *path = path_join(folder, "summary.json");
    json_t *summary = NULL;
    if (!path_is_folder(folder))
        error_set(err, "%s: %s", folder, path_exists(folder) ? "not a run's folder" : "no such folder");
    else if (!path_exists(path) && access(folder, X_OK) == 0)
        error_set(err, "%s: not a run's folder; it has no summary.json", folder);
    else
        summary = json_read_versioned(path, SUMMARY_FORMAT, err);
    if (summary && !summary_check(summary, path, err)) {
        json_decref(summary);
        summary = NULL;
    }
    free(path);
    return summary;
}

char *summary_path_inside(const char *folder, const char *name)
{
    if (!folder || !name || name[0] == '/')
        return NULL;
    char *joined = path_join(folder, name), *root = realpath(folder, NULL), *real = realpath(joined, NULL);
    if (real && !(root && g_str_has_prefix(real, root) && real[strlen(root)] == '/')) {
        free(real);
        real = NULL;
    }
    free(root);
    free(joined);
    return real;
}

char *summary_finding_folder(const char *folder, const json_t *finding)
{
    const char *name = json_get_text(finding, "folder");
    return is_finding_folder(name) ? summary_path_inside(folder, name) : NULL;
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
    struct strings names = folder_list(from);
    bool ok = folder_make(to, err);
    for (size_t i = 0; ok && i < names.count; i++) {
        char *source = path_join(from, names.items[i]), *target = path_join(to, names.items[i]);
        ok = copy_tree(source, target, depth + 1, err);
        free(target);
        free(source);
    }
    strings_free(&names);
    return ok;
}

bool summary_copy_finding(const char *from, const char *to, struct error *err)
{
    char *parent = path_folder(to), *draft = g_strdup_printf("%s/.gilroy-%d-copy.tmp", parent, (int)getpid());
    folder_remove(draft);
    bool ok = copy_tree(from, draft, 0, err);
    if (ok) {
        folder_remove(to);
        ok = rename(draft, to) == 0 || error_errno(err, "cannot write %s", to);
    }
    folder_remove(draft);
    free(draft);
    free(parent);
    return ok;
}
