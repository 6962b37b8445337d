/* report.c: gilroy report, which shows a stored run or one of its findings. */
#include "report/report.h"
#include "cli/command.h"
#include "report/markdown.h"
#include "report/terminal.h"
#include "results/finding_record.h"
#include "util/files.h"

static const struct option_row options[] = {
    {"markdown", OPTION_FLAG, 0, NULL, "print bug reports to paste, which also serve as a job summary"},
    {0},
};

static bool report_run(const char *folder, bool markdown, struct error *err)
{
    /* A run that is still going writes its own reports when it ends. */
    AUTO_CLOSE int lock = markdown ? -1 : run_folder_lock(folder, IGNORED);
    AUTO_OBJECT struct summary *summary = summary_load(folder, err);
    if (!summary)
        return false;
    bool written = lock < 0 || report_write_files(summary, folder, err);
    g_autofree char *text = markdown ? markdown_run(summary, folder) : NULL;
    if (text)
        fputs(text, stdout);
    else
        terminal_run(printer_for(stdout), summary, folder);
    return written;
}

static bool print_finding(const struct finding *finding, const struct result *result, const char *folder,
                          bool markdown)
{
    g_autofree char *text = markdown ? markdown_finding(finding, result, folder) : NULL;
    if (text)
        fputs(text, stdout);
    else
        terminal_finding(printer_for(stdout), finding, result, NULL);
    return true;
}

static bool report_finding(const char *folder, const char *file, bool markdown, struct error *err)
{
    AUTO_OBJECT struct finding_record *record = finding_record_read(folder, err);
    if (!record)
        return false;
    if (!record->finding)
        return error_set(err, "%s: it holds no \"finding\"", file);
    /* The run's summary has the final counts; a folder that was copied out of its run has only its own
     * record. */
    g_autofree char *run = path_join(folder, "../.."), *real = realpath(folder, NULL);
    AUTO_OBJECT struct summary *summary = summary_load(run, IGNORED);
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

static bool run_report(struct call *call, struct error *err)
{
    bool markdown = false;
    command_parse(call, &markdown);
    if (call->words.count != 1 || call->after_dashes.count)
        return error_set(err, "name one run's folder, such as results/latest, or one finding's");
    g_autofree char *folder = follow_link(call->words.items[0]), *file = path_join(folder, FINDING_FILE);
    bool ok =
        path_exists(file) ? report_finding(folder, file, markdown, err) : report_run(folder, markdown, err);
    if (!ok)
        call->status = command_fail(EXIT_USAGE, "%s", err->message);
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           error_set(err, "cannot write all of the report to standard output");
}

const struct command report_command = {
    .name = "report",
    .summary = "Show a stored run again and rewrite its reports, or write bug reports.",
    .usage = "gilroy report [--markdown] RUN\ngilroy report [--markdown] RUN/findings/ID",
    .options = options,
    .run = run_report,
};
