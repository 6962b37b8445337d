#include "bisect/git.h"

#include <stdlib.h>
#include <string.h>

#include "bisect/checkout.h"
#include "util/files.h"

struct repository {
    struct git_range range;
    char *top; /* of the user's tree, or the repository itself where it is bare */
    char *checkout;
};

static char *ask(const char *folder, const char *const *argv, struct error *err)
{
    return subprocess_output(&(struct subprocess){.argv = argv, .directory = folder}, err);
}

static bool build(const struct repository *repository, const struct workshop *workshop, struct error *err)
{
    struct strings env = {0};
    for (const char *const *change = checkout_environment; *change; change++)
        strings_add(&env, *change);
    list_add(&env, g_strdup_printf("GILROY_PYTHON=%s", repository->range.python));
    struct subprocess command = {.argv = WORDS("/bin/sh", "-c", repository->range.build),
                                 .directory = repository->checkout,
                                 .env = (const char *const *)env.items,
                                 .log = workshop->log,
                                 .timeout = repository->range.build_timeout,
                                 .cancelled = workshop->cancelled};
    struct subprocess_result result;
    struct error cause;
    bool ok = subprocess_run(&command, &result, &cause);
    if (!ok && result.stopped)
        error_set(err, "the build did not finish in %s", text_seconds(command.timeout).text);
    else if (!ok && g_str_has_prefix(cause.message, command.argv[0]))
        error_set(err, "the build%s", cause.message + strlen(command.argv[0]));
    else if (!ok)
        *err = cause;
    subprocess_result_free(&result);
    strings_free(&env);
    return ok;
}

static bool prepare(struct revisions *revisions, size_t index, const struct workshop *workshop,
                    struct error *err)
{
    struct repository *repository = revisions->state;
    if (!repository->checkout)
        repository->checkout = path_join(workshop->folder, "checkout");
    memset(revisions->ready, 0, revisions->graph.count * sizeof *revisions->ready);
    const char *commit = revisions->items[index].name;
    if (!checkout_switch(repository->top, repository->checkout, commit, workshop, err))
        return false;
    const char *inherited = getenv("PYTHONPYCACHEPREFIX"), *own = repository->range.trial_cache_prefix;
    checkout_forget_bytecode(repository->checkout, inherited ? WORDS(inherited, own) : WORDS(own));
    /* Again, for any bytecode that the commit itself holds. */
    return checkout_switch(repository->top, repository->checkout, commit, workshop, err) &&
           (!repository->range.build || build(repository, workshop, err));
}

static struct testbed testbed(const struct revisions *revisions, size_t index)
{
    (void)index;
    const struct repository *repository = revisions->state;
    return (struct testbed){.checkout = repository->checkout, .original = repository->top};
}

static void free_state(void *state)
{
    struct repository *repository = state;
    free(repository->top);
    free(repository->checkout);
    free(repository);
}

static const struct revisions_kind commits = {"commit", false, prepare, testbed, free_state};

static char *find_top(const char *folder, struct error *err)
{
    struct error cause;
    char *store = ask(folder, WORDS("git", "rev-parse", "--absolute-git-dir"), &cause);
    if (!store) {
        error_set(err, "no git repository to bisect; name one with --repo, or use --package (%s)",
                  cause.message);
        return NULL;
    }
    char *top = ask(folder, WORDS("git", "rev-parse", "--show-toplevel"), &cause);
    bool bare = !top || !top[0];
    free(bare ? top : store);
    return bare ? store : top;
}

static char *resolve(const char *folder, const char *option, const char *name, struct error *err)
{
    /* In two steps, since ":/text" would take the suffix for part of its text. */
    char *object = name[0] == '-' ? NULL : ask(folder, WORDS("git", "rev-parse", "--verify", name), err);
    char *peeled = object ? g_strdup_printf("%s^{commit}", object) : NULL;
    char *commit = peeled ? ask(folder, WORDS("git", "rev-parse", "--verify", peeled), err) : NULL;
    if (!commit)
        error_set(err, "--%s: \"%s\" is not a commit of this repository", option, name);
    free(peeled);
    free(object);
    return commit;
}

/* A line holds the hash, the short hash, the parents and the subject. */
static void add_commit(struct revisions *revisions, char *line)
{
    const char *name = strsep(&line, "\t"), *label = strsep(&line, "\t");
    char *parents = strsep(&line, "\t");
    size_t index =
        revisions_add(revisions, (struct revision){g_strdup(name), g_strdup(label), g_strdup(line)});
    for (const char *parent; index != GOOD_END && (parent = strsep(&parents, " "));) {
        /* The good end answers for everything outside the range. */
        size_t found = revisions_find(revisions, parent);
        graph_link(&revisions->graph, index, found == NO_REVISION ? GOOD_END : found);
    }
}

static bool add_commits(struct revisions *revisions, const char *commit, const char *limit, struct error *err)
{
    const struct repository *repository = revisions->state;
    char *text = ask(repository->range.repository,
                     WORDS("git", "rev-list", "--topo-order", "--reverse", "--format=%H%x09%h%x09%P%x09%s",
                           commit, limit, "--"),
                     err);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (strchr(line, '\t'))
            add_commit(revisions, line);
    bool ok = text != NULL;
    free(text);
    return ok;
}

static bool add_range(struct revisions *revisions, const char *good, const char *bad, struct error *err)
{
    const struct git_range *range = &((struct repository *)revisions->state)->range;
    if (strcmp(good, bad) == 0)
        return error_set(err, "--good and --bad are the same commit");
    char *base = ask(range->repository, WORDS("git", "merge-base", good, bad), err);
    if (!base)
        return error_set(err, "%s and %s have no history in common; is this a shallow clone?", range->good,
                         range->bad);
    revisions->good_is_merge_base = strcmp(base, good) != 0;
    char *outside = g_strdup_printf("^%s", good);
    bool ok =
        strcmp(base, bad) != 0
            ? add_commits(revisions, base, "--max-count=1", err) && add_commits(revisions, bad, outside, err)
            : error_set(err, "--bad %s is an ancestor of --good %s; are they swapped?", range->bad,
                        range->good);
    free(outside);
    free(base);
    return ok;
}

struct revisions *git_revisions(const struct git_range *range, struct error *err)
{
    struct repository *repository = xcalloc(1, sizeof *repository);
    *repository = (struct repository){*range, find_top(range->repository, err), NULL};
    struct revisions *revisions = revisions_new(&commits, repository);
    char *good = repository->top ? resolve(range->repository, "good", range->good, err) : NULL;
    char *bad = good ? resolve(range->repository, "bad", range->bad, err) : NULL;
    if (!bad || !add_range(revisions, good, bad, err)) {
        revisions_free(revisions);
        revisions = NULL;
    }
    free(bad);
    free(good);
    return revisions;
}
