/* report.c: gilroy report, which shows a stored run or one of its findings. */
#include <unistd.h>

#include "cli/command.h"
#include "report/markdown_finding.h"
#include "report/markdown_run.h"
#include "report/report.h"
#include "report/terminal.h"
#include "results/finding_record.h"
#include "util/files.h"

static const struct option_row options[] = {
    {"markdown", OPTION_FLAG, 0, NULL, "print bug reports to paste, which also serve as a job summary"},
    {0},
};

static int report_run(const char *folder, bool markdown)
{
    struct error err;
    /* A run that is still going writes its own reports when it ends. */
    int lock = markdown ? -1 : run_folder_lock(folder, &err);
    AUTO_OBJECT struct summary *summary = summary_load(folder, &err);
    bool ok = summary != NULL;
    if (ok && markdown) {
        markdown_print_run(stdout, summary, folder);
    } else if (ok) {
        ok = lock < 0 || report_write_files(summary, folder, &err);
        terminal_run(stdout, summary, folder);
    }
    if (lock >= 0)
        close(lock);
    return ok ? EXIT_AS_EXPECTED : command_fail(EXIT_USAGE, "%s", err.message);
}

static int print_finding(const struct finding *finding, const struct result *result, const char *folder,
                         bool markdown)
{
    if (markdown)
        markdown_print_finding(stdout, finding, result, folder);
    else
        terminal_finding(stdout, finding, result, NULL);
    return EXIT_AS_EXPECTED;
}

static int report_finding(const char *folder, const char *file, bool markdown)
{
    struct error err;
    AUTO_OBJECT struct finding_record *record = finding_record_read(folder, &err);
    if (!record)
        return command_fail(EXIT_USAGE, "%s", err.message);
    if (!record->finding)
        return command_fail(EXIT_USAGE, "%s: it holds no \"finding\"", file);
    /* The run's summary has the final counts; a folder that was copied out of its run has only its own
     * record. */
    g_autofree char *run = path_join(folder, "../.."), *real = realpath(folder, NULL);
    AUTO_OBJECT struct summary *summary = summary_load(run, &err);
    for (size_t i = 0; summary && i < summary->scenarios.count; i++) {
        list_foreach (finding, summary->scenarios.items[i]->findings) {
            g_autofree char *own = summary_finding_folder(run, finding->folder);
            if (own && text_equals(own, real))
                return print_finding(finding, summary->scenarios.items[i], folder, markdown);
        }
    }
    struct result alone = {
        .name = record->scenario, .trials = MAX(record->trials, 0), .environment = record->environment};
    return print_finding(record->finding, &alone, folder, markdown);
}

/* results/latest will move on, and the commands in a report should not. */
static char *follow_link(char *path)
{
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    g_autofree char *parent = path_folder(path), *target = g_file_read_link(path, NULL);
    return target ? path_join(parent, target) : g_strdup(path);
}

static int run_report(int argc, char **argv)
{
    bool markdown = false;
    AUTO(operands) operands = command_parse(&report_command, argc, argv, &markdown);
    if (operands.words.count != 1 || operands.after_dashes.count)
        return command_fail(EXIT_USAGE, "name one run's folder, such as results/latest, or one finding's");
    g_autofree char *folder = follow_link(operands.words.items[0]), *file = path_join(folder, FINDING_FILE);
    int status = path_exists(file) ? report_finding(folder, file, markdown) : report_run(folder, markdown);
    if (fflush(stdout) != 0 || ferror(stdout))
        return command_fail(EXIT_USAGE, "cannot write all of the report to standard output");
    return status;
}

const struct command report_command = {
    .name = "report",
    .summary = "Show a stored run again and rewrite its reports, or write bug reports.",
    .usage = "gilroy report [--markdown] RUN\ngilroy report [--markdown] RUN/findings/ID",
    .options = options,
    .run = run_report,
};
