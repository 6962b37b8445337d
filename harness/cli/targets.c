#include "cli/targets.h"

#include "scenario/load.h"
#include "util/files.h"

static const char *origin(const struct scenario *scenario)
{
    return scenario->file ? scenario->file : scenario->workload;
}

/* Takes the scenario. Results, seeds and history go by name, so no two may share one. */
static bool add(struct scenarios *scenarios, struct scenario *scenario)
{
    if (!scenario)
        return false;
    list_foreach (other, *scenarios) {
        if (!text_equals(other->name, scenario->name))
            continue;
        if (text_equals(origin(other), origin(scenario))) {
            object_free(scenario);
            return true;
        }
        g_autofree char *folder = path_folder(origin(scenario)), *shorter = scenario->name;
        scenario->name = g_strdup_printf("%s/%s", path_name(folder), shorter);
        return add(scenarios, scenario);
    }
    list_add(scenarios, scenario);
    return true;
}

static bool add_folder(struct scenarios *scenarios, const char *folder, struct error *err)
{
    AUTO(strings) names = folder_list(folder);
    bool any = false;
    list_foreach (name, names) {
        if (name[0] == '.' || !(g_str_has_suffix(name, ".yaml") || g_str_has_suffix(name, ".yml")))
            continue;
        g_autofree char *path = path_join(folder, name);
        if (!add(scenarios, scenario_load(path, err)))
            return false;
        any = true;
    }
    return any || error_set(err, "%s: no scenario (.yaml) in this folder", folder);
}

static bool add_target(struct scenarios *scenarios, const char *path, struct error *err)
{
    if (!path_exists(path))
        return error_errno(err, "%s", path);
    if (path_is_folder(path))
        return add_folder(scenarios, path, err);
    if (!g_str_has_suffix(path, ".py"))
        return add(scenarios, scenario_load(path, err));
    g_autofree char *name = path_stem(path);
    struct scenario *scenario = scenario_new(name);
    scenario->workload = path_absolute(path);
    scenario->plan = true;
    return add(scenarios, scenario);
}

bool targets_load(const struct strings *paths, struct scenarios *scenarios, struct error *err)
{
    list_foreach (path, *paths)
        if (!add_target(scenarios, path, err))
            return false;
    return true;
}
