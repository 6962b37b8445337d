/* report.c: gilroy report, which shows a stored run or one of its findings. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "campaign/store.h"
#include "cli/command.h"
#include "report/report.h"
#include "report/terminal.h"
#include "results/finding.h"
#include "results/run_folder.h"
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
    AUTO_OBJECT struct summary *typed = summary_load(folder, &err);
    json_t *summary = typed ? object_to_json(typed) : NULL;
    bool ok = summary != NULL;
    if (ok && markdown) {
        markdown_print_run(stdout, summary, folder);
    } else if (ok) {
        ok = lock < 0 || report_write_files(summary, folder, &err);
        json_terminal_run(stdout, summary, folder);
    }
    if (lock >= 0)
        close(lock);
    json_decref(summary);
    return ok ? EXIT_AS_EXPECTED : command_fail(EXIT_USAGE, "%s", err.message);
}

/* The scenario that the finding in `folder` belongs to, with that finding alone. The run's summary has the
 * final counts; a folder that was copied out of its run has only its own record. */
static json_t *scenario_of(const char *folder, const json_t *record)
{
    struct error ignored;
    char *run = path_join(folder, "../.."), *real = realpath(folder, NULL);
    AUTO_OBJECT struct summary *typed = summary_load(run, &ignored);
    json_t *summary = object_to_json(typed), *scenarios = json_object_get(summary, "scenarios"),
           *found = NULL;
    for (size_t i = 0; real && !found && i < json_array_size(scenarios); i++) {
        const json_t *findings = json_object_get(json_array_get(scenarios, i), "findings");
        for (size_t j = 0; !found && j < json_array_size(findings); j++) {
            char *own = summary_finding_folder(run, json_get_text(json_array_get(findings, j), "folder"));
            if (own && strcmp(own, real) == 0) {
                found = json_copy(json_array_get(scenarios, i));
                json_object_set_new(found, "findings", json_pack("[O]", json_array_get(findings, j)));
            }
            free(own);
        }
    }
    json_decref(summary);
    free(real);
    free(run);
    return found ? found
                 : json_pack("{s:s, s:O*, s:O*, s:[O]}", "name", json_get_text(record, "scenario"), "trials",
                             json_object_get(record, "trials"), "environment",
                             json_object_get(record, "environment"), "findings",
                             json_object_get(record, "finding"));
}

static int report_finding(const char *folder, const char *file, bool markdown)
{
    struct error err;
    json_t *record = json_read_versioned(file, FINDING_FORMAT, &err);
    if (!json_is_object(json_object_get(record, "finding"))) {
        if (record)
            error_set(&err, "%s: it holds no \"finding\"", file);
        json_decref(record);
        return command_fail(EXIT_USAGE, "%s", err.message);
    }
    json_t *scenario = scenario_of(folder, record);
    const json_t *finding = json_array_get(json_object_get(scenario, "findings"), 0);
    if (markdown)
        markdown_print_finding(stdout, finding, scenario, folder);
    else
        json_terminal_finding(stdout, finding, scenario, NULL);
    json_decref(scenario);
    json_decref(record);
    return EXIT_AS_EXPECTED;
}

/* results/latest will move on, and the commands in a report should not. */
static char *follow_link(const char *typed)
{
    char target[PATH_MAX] = {0}, *path = g_strdup(typed);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    if (readlink(path, target, sizeof target - 1) < 0)
        return path;
    char *parent = path_folder(path), *followed = path_join(parent, target);
    free(parent);
    free(path);
    return followed;
}

static int run_report(int argc, char **argv)
{
    bool markdown = false;
    struct operands operands = command_parse(&report_command, argc, argv, &markdown);
    int status;
    if (operands.words.count != 1 || operands.after_dashes.count) {
        status = command_fail(EXIT_USAGE, "name one run's folder, such as results/latest, or one finding's");
    } else {
        char *folder = follow_link(operands.words.items[0]), *file = path_join(folder, "finding.json");
        status = path_exists(file) ? report_finding(folder, file, markdown) : report_run(folder, markdown);
        free(file);
        free(folder);
    }
    operands_free(&operands);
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
