#include "bisect/checkout.h"

#include <stdlib.h>
#include <string.h>

#include "util/files.h"

/* The user's hooks are for their own tree. */
#define GIT(...) WORDS("git", "-c", "core.hooksPath=/dev/null", __VA_ARGS__)

const char *const checkout_environment[] = {"GIT_DIR",        "GIT_WORK_TREE",         "GIT_INDEX_FILE",
                                            "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",  "GIT_PREFIX",
                                            "GIT_NAMESPACE",  "GIT_TERMINAL_PROMPT=0", NULL};

static bool run(const char *folder, const char *const *argv, const struct workshop *workshop,
                struct error *err)
{
    struct subprocess command = {.argv = argv,
                                 .directory = folder,
                                 .env = checkout_environment,
                                 .log = workshop->log,
                                 .cancelled = workshop->cancelled};
    return subprocess_run(&command, NULL, err);
}

/* NULL where git has no answer. */
static char *ask(const char *folder, const char *const *argv)
{
    struct error ignored;
    return subprocess_output(
        &(struct subprocess){.argv = argv, .directory = folder, .env = checkout_environment}, &ignored);
}

static bool has_repository(const char *folder)
{
    char *marker = path_join(folder, ".git");
    bool has = path_exists(marker);
    free(marker);
    return has;
}

static bool clone_shared(const char *source, const char *folder, const struct workshop *workshop,
                         struct error *err)
{
    folder_remove(folder);
    if (!run(NULL,
             GIT("clone", "--quiet", "--shared", "--no-checkout", "--origin=origin", "--", source, folder),
             workshop, err))
        return false;
    /* The relative URLs of submodules start from the real origin. */
    char *origin = ask(source, GIT("config", "remote.origin.url"));
    bool ok = !origin || run(folder, GIT("config", "--", "remote.origin.url", origin), workshop, err);
    free(origin);
    return ok;
}

/* The user's own copy of a submodule, which needs no network and has their unpushed commits. Or NULL. */
static char *find_local_copy(const char *source, const char *name, const char *path)
{
    char *copy = path_join(source, path);
    if (has_repository(copy))
        return copy;
    free(copy);
    char *store = ask(source, GIT("rev-parse", "--absolute-git-dir"));
    copy = store ? g_strdup_printf("%s/modules/%s", store, name) : NULL;
    free(store);
    if (copy && path_is_folder(copy))
        return copy;
    free(copy);
    return NULL;
}

static bool switch_submodule(const char *source, const char *folder, const char *name, const char *path,
                             const struct workshop *workshop, struct error *err)
{
    static const char link_prefix[] = "160000 commit ";
    /* .gitmodules is not trusted: only a path that the commit itself records as a submodule is touched. */
    char *entry = ask(folder, GIT("--literal-pathspecs", "ls-tree", "-z", "HEAD", "--", path));
    char *tab = entry ? strchr(entry, '\t') : NULL;
    if (!tab || !g_str_has_prefix(entry, link_prefix) || strcmp(tab + 1, path) != 0) {
        free(entry);
        return true;
    }
    *tab = '\0';
    char *copy = find_local_copy(source, name, path), *inner = path_join(folder, path);
    bool ok = copy && checkout_switch(copy, inner, entry + strlen(link_prefix), workshop, err) &&
              run(folder, GIT("submodule", "--quiet", "init", "--", path), workshop, err);
    if (!ok)
        ok = run(folder, GIT("submodule", "--quiet", "sync", "--", path), workshop, err) &&
             run(folder, GIT("submodule", "update", "--init", "--force", "--recursive", "--", path), workshop,
                 err);
    free(inner);
    free(copy);
    free(entry);
    return ok;
}

static bool switch_submodules(const char *source, const char *folder, const struct workshop *workshop,
                              struct error *err)
{
    char *keys = ask(folder, GIT("config", "--blob=HEAD:.gitmodules", "--name-only", "--get-regexp",
                                 "^submodule\\..*\\.path$"));
    bool ok = true;
    for (char *rest = keys, *key; ok && (key = strsep(&rest, "\n"));) {
        char *path = ask(folder, GIT("config", "--blob=HEAD:.gitmodules", "--get", key));
        if (!path)
            continue;
        key[strlen(key) - strlen(".path")] = '\0';
        ok = switch_submodule(source, folder, key + strlen("submodule."), path, workshop, err);
        free(path);
    }
    free(keys);
    return ok;
}

bool checkout_switch(const char *source, const char *folder, const char *commit,
                     const struct workshop *workshop, struct error *err)
{
    return (has_repository(folder) || clone_shared(source, folder, workshop, err)) &&
           run(folder, GIT("checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit),
               workshop, err) &&
           switch_submodules(source, folder, workshop, err);
}

/* A cache is tagged with its Python's version, or lies beside its source. Any other .pyc is a module. */
static bool is_cache(const char *path)
{
    if (!g_str_has_suffix(path, ".pyc"))
        return text_equals(path_name(path), "__pycache__");
    g_autofree char *stem = path_stem(path), *source = g_strndup(path, strlen(path) - strlen("c"));
    return strchr(stem, '.') || path_exists(source);
}

/* Not with git clean, which stops at each submodule. */
static void remove_caches(const char *folder)
{
    AUTO(strings) names = folder_list(folder);
    list_foreach (name, names) {
        g_autofree char *path = path_join(folder, name);
        if (is_cache(path))
            folder_remove(path);
        else if (!text_equals(name, ".git") && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            remove_caches(path);
    }
}

void checkout_forget_bytecode(const char *folder, const char *const *prefixes)
{
    remove_caches(folder);
    /* Under a prefix, Python repeats the source's path as it was given or as getcwd has it. */
    g_autofree char *real = realpath(folder, NULL);
    for (; *prefixes; prefixes++) {
        g_autofree char *root = path_join(folder, *prefixes);
        for (const char *const *path = WORDS(folder, real); *path; path++) {
            g_autofree char *mirror = g_strconcat(root, *path, NULL);
            remove_caches(mirror);
        }
    }
}
