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

static const struct option_row options[] = {
    {"history", OPTION_TEXT, offsetof(struct history_options, history), "FILE",
     "the database; default: " DEFAULT_HISTORY},
    {"last-clean", OPTION_TEXT, offsetof(struct history_options, last_clean), "ID",
     "print the last commit at which the finding's scenario ran clean"},
    {"prune", OPTION_FLAG, offsetof(struct history_options, prune), NULL,
     "remove old runs, keeping their findings"},
    {"keep", OPTION_COUNT, offsetof(struct history_options, keep), "N",
     "how many runs --prune leaves; default: 30"},
    {0},
};

static int list_findings(const char *database)
{
    struct error err;
    struct tracks tracks = {0};
    bool listed = history_list(database, &tracks, &err);
    if (listed)
        terminal_history(stdout, &tracks);
    objects_free(&tracks);
    return listed ? EXIT_AS_EXPECTED : command_fail(EXIT_USAGE, "%s", err.message);
}

static int print_last_clean(const char *database, const char *id)
{
    struct error err;
    g_autofree char *commit = history_last_clean(database, id, &err);
    if (!commit)
        return command_fail(EXIT_USAGE, "%s", err.message);
    /* Scripts pass this to git, so nothing but a commit's name is printed. */
    if (!commit[0] || commit[strspn(commit, "0123456789abcdef")])
        return command_fail(EXIT_FINDING, "no earlier commit is known to be free of %s", id);
    puts(commit);
    return EXIT_AS_EXPECTED;
}

static int prune_runs(const char *database, int64_t keep)
{
    struct error err;
    struct pruned pruned;
    if (!history_prune(database, keep, &pruned, &err))
        return command_fail(EXIT_USAGE, "%s", err.message);
    printf("Pruned %d run%s and removed %d folder%s", pruned.runs, wording_plural(pruned.runs),
           pruned.folders, wording_plural(pruned.folders));
    if (pruned.findings)
        printf("; kept %d finding%s in pruned/findings, beside the database", pruned.findings,
               wording_plural(pruned.findings));
    puts(".");
    return EXIT_AS_EXPECTED;
}

static int run_history(int argc, char **argv)
{
    struct history_options values = {.history = DEFAULT_HISTORY};
    AUTO(operands) operands = command_parse(&history_command, argc, argv, &values);
    if (operands.words.count || operands.after_dashes.count)
        return command_fail(EXIT_USAGE, "history takes only options; name the database with --history");
    if (values.prune && values.last_clean)
        return command_fail(EXIT_USAGE, "--prune and --last-clean do not go together");
    if (values.keep && !values.prune)
        return command_fail(EXIT_USAGE, "--keep needs --prune");
    if (values.prune)
        return prune_runs(values.history, values.keep ? values.keep : DEFAULT_KEEP);
    return values.last_clean ? print_last_clean(values.history, values.last_clean)
                             : list_findings(values.history);
}

const struct command history_command = {
    .name = "history",
    .summary = "List findings over time, or prune old runs.",
    .usage = "gilroy history [--history FILE]\ngilroy history [--history FILE] --last-clean ID\n"
             "gilroy history [--history FILE] --prune [--keep N]",
    .options = options,
    .run = run_history,
};
