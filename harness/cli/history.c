/* history.c: gilroy history, which lists findings over time and prunes old runs. */
#include "results/history.h"
#include "cli/command.h"
#include "report/terminal.h"
#include "report/wording.h"
#include "results/run_folder.h"
#include "util/json.h"

enum { DEFAULT_KEEP = 30 };

struct history_options {
    const char *history, *last_clean;
    bool prune;
    int64_t keep;
};

#define AT(member) offsetof(struct history_options, member)
static const struct option_row options[] = {
    {"history", OPTION_TEXT, AT(history), "FILE", "the database; default: " DEFAULT_HISTORY},
    {"last-clean", OPTION_TEXT, AT(last_clean), "ID",
     "print the last commit at which the finding's scenario ran clean"},
    {"prune", OPTION_FLAG, AT(prune), NULL, "remove old runs, keeping their findings"},
    {"keep", OPTION_COUNT, AT(keep), "N", "how many runs --prune leaves; default: 30"},
    {0},
};

static bool list_findings(const char *database, struct error *err)
{
    struct tracks tracks = {0};
    bool listed = history_list(database, &tracks, err);
    if (listed)
        terminal_history(printer_for(stdout), &tracks);
    objects_free(&tracks);
    return listed;
}

static bool print_last_clean(const char *database, const char *id, int *status, struct error *err)
{
    g_autofree char *commit = history_last_clean(database, id, err);
    if (!commit)
        return false;
    /* Scripts pass this to git, so nothing but a commit's name is printed. */
    if (!commit[0] || commit[strspn(commit, "0123456789abcdef")])
        *status = command_fail(EXIT_FINDING, "no earlier commit is known to be free of %s", id);
    else
        puts(commit);
    return true;
}

static bool prune_runs(const char *database, int64_t keep, struct error *err)
{
    struct pruned pruned;
    if (!history_prune(database, keep, &pruned, err))
        return false;
    printf("Pruned %d run%s and removed %d folder%s", pruned.runs, wording_plural(pruned.runs),
           pruned.folders, wording_plural(pruned.folders));
    if (pruned.findings)
        printf("; kept %d finding%s in pruned/findings, beside the database", pruned.findings,
               wording_plural(pruned.findings));
    puts(".");
    return true;
}

static bool run_history(struct call *call, struct error *err)
{
    struct history_options given = {.history = DEFAULT_HISTORY};
    command_parse(call, &given);
    if (call->words.count || call->after_dashes.count)
        return error_set(err, "history takes only options; name the database with --history");
    if (given.prune && given.last_clean)
        return error_set(err, "--prune and --last-clean do not go together");
    if (given.keep && !given.prune)
        return error_set(err, "--keep needs --prune");
    if (given.prune)
        return prune_runs(given.history, given.keep ? given.keep : DEFAULT_KEEP, err);
    if (given.last_clean)
        return print_last_clean(given.history, given.last_clean, &call->status, err);
    return list_findings(given.history, err);
}

const struct command history_command = {
    .name = "history",
    .summary = "List findings over time, or prune old runs.",
    .usage = "gilroy history [--history FILE]\ngilroy history [--history FILE] --last-clean ID\n"
             "gilroy history [--history FILE] --prune [--keep N]",
    .options = options,
    .run = run_history,
};
