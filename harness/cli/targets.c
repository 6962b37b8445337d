/* targets.c: from the paths on a command line to scenarios. */
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "util/files.h"

struct targets {
    struct scenario **items;
    size_t count;
};

static bool is_scenario_file(const char *path)
{
    return g_str_has_suffix(path, ".yaml") || g_str_has_suffix(path, ".yml");
}

static const char *origin(const struct scenario *scenario)
{
    return scenario->file ? scenario->file : scenario->workload;
}

/* Takes the scenario. Results, seeds and history go by name, so no two may share one. */
static bool add(struct targets *targets, struct scenario *scenario, struct error *err)
{
    for (size_t i = 0; scenario && i < targets->count; i++) {
        const struct scenario *other = targets->items[i];
        if (strcmp(other->name, scenario->name) != 0)
            continue;
        if (strcmp(origin(other), origin(scenario)) == 0) {
            scenario_free(scenario);
            return true;
        }
        char *folder = path_folder(origin(scenario)),
             *longer = g_strdup_printf("%s/%s", path_name(folder), scenario->name);
        free(scenario->name);
        free(folder);
        scenario->name = longer;
        return add(targets, scenario, err);
    }
    if (!scenario)
        return false;
    targets->items = g_realloc_n(targets->items, targets->count + 2, sizeof(struct scenario *));
    targets->items[targets->count++] = scenario;
    targets->items[targets->count] = NULL;
    return true;
}

static struct scenario *bare_workload(const char *path)
{
    char *name = path_stem(path);
    struct scenario *scenario = scenario_new(name);
    scenario->workload = path_absolute(path);
    scenario->plan = true;
    free(name);
    return scenario;
}

static bool add_folder(struct targets *targets, const char *folder, struct error *err)
{
    struct strings names = folder_list(folder);
    bool ok = true, any = false;
    for (size_t i = 0; ok && i < names.count; i++) {
        char *path = path_join(folder, names.items[i]);
        if (is_scenario_file(path) && names.items[i][0] != '.') {
            any = true;
            ok = add(targets, scenario_load(path, err), err);
        }
        free(path);
    }
    strings_free(&names);
    return ok && (any || error_set(err, "%s: no scenario (.yaml) in this folder", folder));
}

struct scenario **targets_load(const struct strings *paths, struct error *err)
{
    struct targets targets = {xcalloc(1, sizeof(struct scenario *)), 0};
    bool ok = true;
    for (size_t i = 0; ok && i < paths->count; i++) {
        const char *path = paths->items[i];
        if (!path_exists(path))
            ok = error_errno(err, "%s", path);
        else if (path_is_folder(path))
            ok = add_folder(&targets, path, err);
        else
            ok = add(&targets, g_str_has_suffix(path, ".py") ? bare_workload(path) : scenario_load(path, err),
                     err);
    }
    if (ok)
        return targets.items;
    targets_free(targets.items);
    return NULL;
}

void targets_free(struct scenario **scenarios)
{
    for (size_t i = 0; scenarios && scenarios[i]; i++)
        scenario_free(scenarios[i]);
    free(scenarios);
}
