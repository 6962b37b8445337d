/* markdown_run.c: a run as a job summary: the table first, then bug reports, those that fail the run first.
 */
#include <stdlib.h>
#include <string.h>

#include "report/markup.h"
#include "report/printer.h"
#include "report/report.h"
#include "report/wording.h"
#include "results/finding.h"
#include "results/summary.h"

/* GitHub drops a job summary of more than 1 MiB. */
enum { MAX_REPORT_BYTES = 700 << 10, MAX_ROWS_A_SCENARIO = 10 };

/* Takes `trials` and `what`. */
static void print_row(FILE *out, const json_t *scenario, const char *standing, char *trials, char *what)
{
    const char *cells[] = {json_get_text(scenario, "name"), standing, trials, what};
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        fputs("| ", out);
        markup_markdown(out, cells[i]);
        fputc(' ', out);
    }
    fputs("|\n", out);
    free(trials);
    free(what);
}

static void print_finding_row(FILE *out, const json_t *finding, const json_t *scenario)
{
    const char *status = json_get_text(json_object_get(finding, "history"), "status");
    bool news = strcmp(status, "new") == 0 || strcmp(status, "back") == 0;
    print_row(out, scenario, wording_finding_standing(finding),
              g_strdup_printf("%lld of %lld", (long long)json_get_integer(finding, "hits"),
                              (long long)json_get_integer(scenario, "trials")),
              g_strdup_printf("%s %s%s%s%s: %s", json_get_text(finding, "kind"), json_get_text(finding, "id"),
                              news ? " (" : "", news ? status : "", news ? ")" : "",
                              json_get_text(finding, "title")));
}

static void print_scenario_rows(FILE *out, const json_t *scenario)
{
    const json_t *findings = json_object_get(scenario, "findings"),
                 *missing = json_object_get(scenario, "missing");
    const json_t *gone = json_object_get(json_object_get(scenario, "history"), "gone");
    long long trials = json_get_integer(scenario, "trials");
    size_t count = json_array_size(findings);
    struct strings reason = text_lines(json_get_text(scenario, "reason"));
    if (reason.count || !json_is_complete(scenario) || (!count && !json_array_size(missing)))
        print_row(out, scenario, wording_standing(scenario), g_strdup_printf("%lld", trials),
                  g_strdup(reason.count ? reason.items[reason.count - 1] : ""));
    strings_free(&reason);
    for (size_t i = 0; i < json_array_size(missing); i++)
        print_row(out, scenario, "failed", g_strdup_printf("0 of %lld", trials),
                  wording_missing(json_array_get(missing, i)));
    for (size_t i = 0; i < count && i < MAX_ROWS_A_SCENARIO; i++)
        print_finding_row(out, json_array_get(findings, i), scenario);
    if (count > MAX_ROWS_A_SCENARIO)
        print_row(out, scenario, "", g_strdup(""),
                  g_strdup_printf("and %zu more", count - MAX_ROWS_A_SCENARIO));
    for (size_t i = 0; i < json_array_size(gone); i++)
        print_row(out, scenario, "gone", g_strdup(""),
                  g_strdup_printf("%s %s: %s", json_get_text(json_array_get(gone, i), "kind"),
                                  json_get_text(json_array_get(gone, i), "id"),
                                  json_get_text(json_array_get(gone, i), "title")));
}

static void print_overview(FILE *out, const json_t *summary)
{
    char *counts = wording_counts(summary);
    char *about = g_strdup_printf("Seed %lld, %s%s%.12s.", (long long)json_get_integer(summary, "seed"),
                                  text_seconds(json_get_number(summary, "seconds")).text,
                                  json_get_text(summary, "commit")[0] ? ", commit " : "",
                                  json_get_text(summary, "commit"));
    json_t *notes = wording_run_notes(summary);
    json_array_insert_new(notes, 0, json_text(about));
    fprintf(out, "# gilroy: %s\n\n", counts);
    for (size_t i = 0; i < json_array_size(notes); i++) {
        if (json_is_string(json_array_get(notes, i))) {
            markup_markdown(out, json_string_value(json_array_get(notes, i)));
            fputs("\n\n", out);
        }
    }
    const json_t *scenarios = json_object_get(summary, "scenarios");
    if (json_array_size(scenarios))
        fputs("| Scenario | Result | Trials | Finding |\n|---|---|---|---|\n", out);
    for (int passed = 0; passed < 2; passed++)
        for (size_t i = 0; i < json_array_size(scenarios); i++)
            if ((strcmp(wording_standing(json_array_get(scenarios, i)), "passed") == 0) == passed)
                print_scenario_rows(out, json_array_get(scenarios, i));
    fputc('\n', out);
    json_decref(notes);
    free(about);
    free(counts);
}

/* Returns how many did not fit. */
static size_t print_reports(FILE *out, const json_t *scenario, const char *folder, bool failing)
{
    size_t left_out = 0;
    const json_t *findings = json_object_get(scenario, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        if (json_finding_fails(finding) != failing || json_get_flag(finding, "minor"))
            continue;
        if (ftell(out) > MAX_REPORT_BYTES) {
            left_out++;
            continue;
        }
        char *own = summary_finding_folder(folder, json_get_text(finding, "folder"));
        markdown_print_finding(out, finding, scenario, own);
        free(own);
    }
    return left_out;
}

void markdown_print_run(FILE *out, const json_t *summary, const char *folder)
{
    struct printer page;
    printer_to_memory(&page);
    print_overview(page.out, summary);
    const json_t *scenarios = json_object_get(summary, "scenarios");
    size_t left_out = 0;
    for (int failing = 1; failing >= 0; failing--)
        for (size_t i = 0; i < json_array_size(scenarios); i++)
            left_out += print_reports(page.out, json_array_get(scenarios, i), folder, failing);
    if (left_out)
        fprintf(page.out,
                "%zu more did not fit. `gilroy report --markdown RUN/findings/ID` prints any one.\n",
                left_out);
    char *text = printer_take(&page);
    fputs(text, out);
    free(text);
}
