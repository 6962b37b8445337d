#include "bisect/package.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "bisect/environment.h"
#include "bisect/version.h"
#include "util/files.h"

/* A search goes back to its latest few releases, and a large package takes gigabytes for each. */
enum { KEPT_ENVIRONMENTS = 3 };

struct installed {
    size_t index;
    char *folder, *python; /* NULL while the slot is free */
};

struct package {
    struct package_range range;
    struct base_python *base;
    struct installed slots[KEPT_ENVIRONMENTS];
    size_t next_slot;
};

static void clear_slot(struct installed *slot)
{
    free(slot->folder);
    free(slot->python);
    *slot = (struct installed){0};
}

static bool prepare(struct revisions *revisions, size_t index, const struct workshop *workshop,
                    struct error *err)
{
    struct package *package = revisions->state;
    struct installed *slot = &package->slots[package->next_slot];
    if (slot->folder) {
        revisions->ready[slot->index] = false;
        folder_remove(slot->folder);
        clear_slot(slot);
    }
    char *folder = g_strdup_printf("%s/environment-%zu", workshop->folder, index);
    struct environment_recipe recipe = {package->range.name, revisions->items[index].name,
                                        package->range.others, package->range.isolated};
    if (!environment_make(package->base, folder, &recipe, workshop, err)) {
        folder_remove(folder);
        free(folder);
        return false;
    }
    *slot = (struct installed){index, folder, path_join(folder, "bin/python")};
    package->next_slot = (package->next_slot + 1) % KEPT_ENVIRONMENTS;
    return true;
}

static struct testbed testbed(const struct revisions *revisions, size_t index)
{
    const struct package *package = revisions->state;
    struct testbed found = {0};
    for (size_t i = 0; i < KEPT_ENVIRONMENTS; i++)
        if (package->slots[i].folder && package->slots[i].index == index)
            found.python = package->slots[i].python;
    return found;
}

static void free_state(void *state)
{
    struct package *package = state;
    for (size_t i = 0; i < KEPT_ENVIRONMENTS; i++)
        clear_slot(&package->slots[i]);
    base_python_free(package->base);
    free(package);
}

static const struct revisions_kind releases = {"release", true, prepare, testbed, free_state};

static bool check_name(const char *name, struct error *err)
{
    bool ok = isalnum((unsigned char)name[0]);
    for (const char *at = name; *at; at++)
        ok &= isalnum((unsigned char)*at) || strchr("._-", *at);
    return ok || error_set(err, "--package: \"%s\" is not a package's name", name);
}

static bool find_end(const struct strings *versions, const char *package, const char *option,
                     const char *wanted, size_t *index, struct error *err)
{
    /* The oldest match is the one without a local part, where there is one. */
    for (*index = versions->count; (*index)-- > 0;)
        if (version_matches(versions->items[*index], wanted))
            return true;
    return error_set(err, "--%s: pip offers no %s %s for this Python; it has %zu releases, from %s to %s",
                     option, package, wanted, versions->count, versions->items[versions->count - 1],
                     versions->items[0]);
}

static bool add_range(struct revisions *revisions, const struct strings *versions, struct error *err)
{
    const struct package_range *range = &((struct package *)revisions->state)->range;
    size_t good, bad;
    if (!find_end(versions, range->name, "good", range->good, &good, err) ||
        !find_end(versions, range->name, "bad", range->bad, &bad, err))
        return false;
    if (good == bad)
        return error_set(err, "--good and --bad are the same release");
    revisions->finds_fix = good < bad;
    for (size_t i = good;; i = good < bad ? i + 1 : i - 1) {
        const char *version = versions->items[i];
        if (i != good && i != bad && version_is_prerelease(version))
            continue;
        size_t index =
            revisions_add(revisions, (struct revision){g_strdup(version), g_strdup(version), NULL});
        if (index != GOOD_END)
            graph_link(&revisions->graph, index, index - 1);
        if (i == bad)
            return true;
    }
}

struct revisions *package_revisions(const struct package_range *range, struct error *err)
{
    struct package *package = xcalloc(1, sizeof *package);
    package->range = *range;
    struct revisions *revisions = revisions_new(&releases, package);
    struct strings versions = {0};
    bool early = version_is_prerelease(range->good) || version_is_prerelease(range->bad);
    bool ok = check_name(range->name, err) && (package->base = base_python_open(range->python, err)) &&
              base_python_list_releases(package->base, range->name, early, &versions, err) &&
              add_range(revisions, &versions, err);
    strings_free(&versions);
    if (ok)
        return revisions;
    revisions_free(revisions);
    return NULL;
}
