#include "bisect/git.h"

#include "util/files.h"
#include "util/interrupt.h"

/* The user's hooks are for their own tree. */
#define GIT(...) WORDS("git", "-c", "core.hooksPath=/dev/null", __VA_ARGS__)

/* Removes what would point git at the user's repository, as when gilroy is run from a hook. */
#define CLEAN_ENVIRONMENT                                                                                    \
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",    \
        "GIT_NAMESPACE", "GIT_TERMINAL_PROMPT=0"

static bool run(const char *folder, const char *const *argv, const struct build *build)
{
    struct subprocess command = {argv, folder, WORDS(CLEAN_ENVIRONMENT), build->log,
                                 .cancelled = interrupt_received};
    return subprocess_run(&command, NULL, build->err);
}

/* NULL where git has no answer. */
static char *ask(const char *folder, const char *const *argv)
{
    return subprocess_output(&(struct subprocess){argv, folder, .env = WORDS(CLEAN_ENVIRONMENT)}, IGNORED);
}

static bool has_repository(const char *folder)
{
    g_autofree char *marker = path_join(folder, ".git");
    return path_exists(marker);
}

static bool clone_shared(const char *source, const char *folder, const struct build *build)
{
    folder_remove(folder);
    /* The relative URLs of submodules start from the real origin. */
    g_autofree char *origin = ask(source, GIT("config", "remote.origin.url"));
    return run(NULL,
               GIT("clone", "--quiet", "--shared", "--no-checkout", "--origin=origin", "--", source, folder),
               build) &&
           (!origin || run(folder, GIT("config", "--", "remote.origin.url", origin), build));
}

/* The user's own copy of a submodule, which needs no network and has their unpushed commits. Or NULL. */
static char *find_local_copy(const char *source, const char *name, const char *path)
{
    g_autofree char *copy = path_join(source, path);
    if (has_repository(copy))
        return g_steal_pointer(&copy);
    g_autofree char *store = ask(source, GIT("rev-parse", "--absolute-git-dir"));
    g_autofree char *stored = store ? g_strdup_printf("%s/modules/%s", store, name) : NULL;
    return stored && path_is_folder(stored) ? g_steal_pointer(&stored) : NULL;
}

static bool switch_to(const char *source, const char *folder, const char *commit, const struct build *build);

/* `key` is submodule.NAME.path. */
static bool switch_submodule(const char *source, const char *folder, const char *key,
                             const struct build *build)
{
    static const char link_prefix[] = "160000 commit ";
    g_autofree char *path = ask(folder, GIT("config", "--blob=HEAD:.gitmodules", "--get", key));
    /* .gitmodules is not trusted: only a path that the commit itself records as a submodule is touched. */
    g_autofree char *entry =
        path ? ask(folder, GIT("--literal-pathspecs", "ls-tree", "-z", "HEAD", "--", path)) : NULL;
    char *tab = entry ? strchr(entry, '\t') : NULL;
    if (!tab || !g_str_has_prefix(entry, link_prefix) || strcmp(tab + 1, path) != 0)
        return true;
    *tab = '\0';
    g_autofree char *name = g_strndup(key + strlen("submodule."), strlen(key) - strlen("submodule..path"));
    g_autofree char *copy = find_local_copy(source, name, path), *inner = path_join(folder, path);
    if (copy && switch_to(copy, inner, entry + strlen(link_prefix), build) &&
        run(folder, GIT("submodule", "--quiet", "init", "--", path), build))
        return true;
    return run(folder, GIT("submodule", "--quiet", "sync", "--", path), build) &&
           run(folder, GIT("submodule", "update", "--init", "--force", "--recursive", "--", path), build);
}

static bool switch_to(const char *source, const char *folder, const char *commit, const struct build *build)
{
    bool ok =
        (has_repository(folder) || clone_shared(source, folder, build)) &&
        run(folder, GIT("checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit),
            build);
    g_autofree char *keys = ask(folder, GIT("config", "--blob=HEAD:.gitmodules", "--name-only",
                                            "--get-regexp", "^submodule\\..*\\.path$"));
    for (char *rest = keys, *key; ok && (key = strsep(&rest, "\n"));)
        ok = switch_submodule(source, folder, key, build);
    return ok;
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

/* Under a prefix, Python repeats the source's path as it was given or as getcwd has it. */
static void remove_caches_under(const char *prefix, const char *checkout)
{
    if (!prefix)
        return;
    g_autofree char *real = realpath(checkout, NULL), *root = path_join(checkout, prefix);
    for (const char *const *path = WORDS(checkout, real); *path; path++) {
        g_autofree char *mirror = g_strconcat(root, *path, NULL);
        remove_caches(mirror);
    }
}

static bool run_build_command(const struct range *range, const char *checkout, const struct build *build)
{
    g_autofree char *python = g_strconcat("GILROY_PYTHON=", range->python, NULL);
    struct subprocess command = {.argv = WORDS("/bin/sh", "-c", range->build),
                                 .directory = checkout,
                                 .env = WORDS(CLEAN_ENVIRONMENT, python),
                                 .log = build->log,
                                 .timeout = range->build_timeout,
                                 .cancelled = interrupt_received};
    AUTO(subprocess_result) result = {0};
    struct error cause;
    if (subprocess_run(&command, &result, &cause))
        return true;
    if (result.stopped)
        return error_set(build->err, "the build did not finish in %s", text_seconds(command.timeout).text);
    if (g_str_has_prefix(cause.message, command.argv[0]))
        return error_set(build->err, "the build%s", cause.message + strlen(command.argv[0]));
    return error_set(build->err, "%s", cause.message);
}

/* Files that git does not track stay in the checkout, so that builds are incremental. */
static bool prepare(struct revisions *revisions, size_t index, const struct build *build)
{
    if (!revisions->checkout)
        revisions->checkout = path_join(build->folder, "checkout");
    const char *checkout = revisions->checkout, *commit = revisions->items[index].name;
    memset(revisions->ready, 0, revisions->graph.count * sizeof *revisions->ready);
    if (!switch_to(revisions->tree, checkout, commit, build))
        return false;
    /* Python takes cached bytecode for current if the source has the same size and the same second. */
    remove_caches(checkout);
    remove_caches_under(getenv("PYTHONPYCACHEPREFIX"), checkout);
    remove_caches_under(revisions->range.trial_cache_prefix, checkout);
    /* Again, for any bytecode that the commit itself holds. */
    return switch_to(revisions->tree, checkout, commit, build) &&
           (!revisions->range.build || run_build_command(&revisions->range, checkout, build));
}

/* In the user's repository, which their variables may name. */
static char *ask_theirs(const struct range *range, const char *const *argv, struct error *err)
{
    return subprocess_output(&(struct subprocess){.argv = argv, .directory = range->repository}, err);
}

static bool find_tree(struct revisions *revisions, struct error *err)
{
    struct error cause;
    const struct range *range = &revisions->range;
    g_autofree char *store = ask_theirs(range, WORDS("git", "rev-parse", "--absolute-git-dir"), &cause);
    g_autofree char *top = ask_theirs(range, WORDS("git", "rev-parse", "--show-toplevel"), IGNORED);
    revisions->tree = g_strdup(top && top[0] ? top : store);
    return store || error_set(err, "no git repository to bisect; name one with --repo, or use --package (%s)",
                              cause.message);
}

static char *resolve(const struct range *range, const char *option, const char *name, struct error *err)
{
    /* In two steps, since ":/text" would take the suffix for part of its text. */
    g_autofree char *object =
        name[0] == '-' ? NULL : ask_theirs(range, WORDS("git", "rev-parse", "--verify", name), err);
    g_autofree char *peeled = object ? g_strdup_printf("%s^{commit}", object) : NULL;
    char *commit = peeled ? ask_theirs(range, WORDS("git", "rev-parse", "--verify", peeled), err) : NULL;
    if (!commit)
        error_set(err, "--%s: \"%s\" is not a commit of this repository", option, name);
    return commit;
}

/* A line holds the hash, the short hash, the parents and the subject. */
static void add_commit(struct revisions *revisions, char *line)
{
    const char *name = strsep(&line, "\t"), *label = strsep(&line, "\t");
    char *parents = strsep(&line, "\t");
    size_t index = revisions_add(revisions, name, label, line);
    for (const char *parent; index != GOOD_END && (parent = strsep(&parents, " "));) {
        /* The good end answers for everything outside the range. */
        size_t found = revisions_find(revisions, parent);
        graph_link(&revisions->graph, index, found == NO_REVISION ? GOOD_END : found);
    }
}

static bool add_commits(struct revisions *revisions, const char *commit, const char *limit, struct error *err)
{
    const char *format = "--format=%H%x09%h%x09%P%x09%s";
    g_autofree char *text =
        ask_theirs(&revisions->range,
                   WORDS("git", "rev-list", "--topo-order", "--reverse", format, commit, limit, "--"), err);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (strchr(line, '\t'))
            add_commit(revisions, line);
    return text != NULL;
}

bool git_list_commits(struct revisions *revisions, struct error *err)
{
    const struct range *range = &revisions->range;
    revisions->noun = "commit";
    revisions->prepare = prepare;
    g_autofree char *good = find_tree(revisions, err) ? resolve(range, "good", range->good, err) : NULL;
    g_autofree char *bad = good ? resolve(range, "bad", range->bad, err) : NULL;
    if (!bad)
        return false;
    if (strcmp(good, bad) == 0)
        return error_set(err, "--good and --bad are the same commit");
    g_autofree char *base = ask_theirs(range, WORDS("git", "merge-base", good, bad), err);
    if (!base)
        return error_set(err, "%s and %s have no history in common; is this a shallow clone?", range->good,
                         range->bad);
    if (strcmp(base, bad) == 0)
        return error_set(err, "--bad %s is an ancestor of --good %s; are they swapped?", range->bad,
                         range->good);
    revisions->good_is_merge_base = strcmp(base, good) != 0;
    g_autofree char *outside = g_strdup_printf("^%s", good);
    return add_commits(revisions, base, "--max-count=1", err) && add_commits(revisions, bad, outside, err);
}
