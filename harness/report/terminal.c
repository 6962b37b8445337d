/* terminal.c: the first screen. What fails is told in full; all else takes a line or two. */
#include <stdlib.h>
#include <string.h>

#include "report/diagnosis.h"
#include "report/report.h"
#include "report/terminal.h"
#include "report/wording.h"
#include "results/finding.h"
#include "results/summary.h"
#include "results/verdict.h"
#include "util/files.h"

enum {
    TAG_WIDTH = 6,
    NAME_WIDTH = 26,
    KIND_WIDTH = 13,
    MAX_IN_FULL = 5,
    MAX_ONE_LINERS = 8,
    ONE_LINER_WIDTH = 120
};

static void clear_progress(const struct printer *printer)
{
    if (printer->live)
        fputs("\r\033[K", printer->out);
}

void json_terminal_progress(FILE *out, const json_t *scenario)
{
    struct printer printer = printer_for(out);
    if (!printer.live)
        return;
    size_t findings = json_array_size(json_object_get(scenario, "findings"));
    long long planned = json_get_integer(scenario, "planned_trials");
    char *of = planned ? g_strdup_printf(" of %lld", planned) : g_strdup("");
    char *line = g_strdup_printf(
        "%-*s%-*s  trial %lld%s, %lld steps, %zu finding%s, %s", TAG_WIDTH, "....", NAME_WIDTH,
        json_get_text(scenario, "name"), (long long)json_get_integer(scenario, "trials"), of,
        (long long)json_get_integer(scenario, "steps"), findings, wording_plural((int64_t)findings),
        text_seconds(json_get_number(scenario, "seconds")).text);
    /* A line that wraps can't be redrawn. */
    char *shown = text_printable(line, false), *clipped = text_clip(shown, printer.columns - 1);
    clear_progress(&printer);
    print_text(&printer, STYLE_DIM, "%s", clipped);
    fflush(out);
    free(clipped);
    free(shown);
    free(line);
    free(of);
}

/* Takes `rest`. */
static void print_header(const struct printer *printer, enum style style, const char *tag,
                         const json_t *scenario, const char *kind, char *rest)
{
    print_column(printer, style, TAG_WIDTH, tag);
    print_column(printer, STYLE_BOLD, NAME_WIDTH, json_get_text(scenario, "name"));
    print_text(printer, STYLE_PLAIN, "  ");
    print_column(printer, style == STYLE_BAD ? STYLE_BAD : STYLE_PLAIN, rest[0] ? KIND_WIDTH : 0, kind);
    print_text(printer, STYLE_PLAIN, "%s%s", rest[0] ? "   " : "", rest);
    print_end(printer);
    free(rest);
}

static void print_indented(const struct printer *printer, enum style style, const char *text)
{
    if (!text[0])
        return;
    print_text(printer, STYLE_PLAIN, "  ");
    print_prose(printer, style, 2, text);
}

void json_terminal_finding(FILE *out, const json_t *finding, const json_t *scenario, const char *folder)
{
    struct printer printer = printer_for(out);
    bool fails = json_finding_fails(finding);
    print_header(&printer, fails ? STYLE_BAD : STYLE_GOOD, fails ? "FAIL" : "PASS", scenario,
                 json_get_text(finding, "kind"), wording_rate(finding, scenario));
    diagnosis_print(&printer, finding, folder);
}

static void print_finding(const struct printer *printer, const json_t *finding, const json_t *scenario,
                          const char *folder)
{
    const char *kind = json_get_text(finding, "kind");
    if (json_finding_fails(finding)) {
        json_terminal_finding(printer->out, finding, scenario, folder);
        print_end(printer);
        return;
    }
    bool expected = json_get_flag(finding, "expected");
    char *why = expected ? g_strdup_printf("expected: %s", json_get_text(finding, "title"))
                         : g_strdup_printf("%s (%s: %s)", json_get_text(finding, "title"),
                                           json_get_text(finding, "id"), json_get_text(finding, "known"));
    print_header(printer, expected ? STYLE_GOOD : STYLE_WARN, expected ? "PASS" : "KNOWN", scenario, kind,
                 wording_rate(finding, scenario));
    print_indented(printer, STYLE_DIM, why);
    free(why);
}

/* Returns whether a finding got a header. Those past the first few, and minor ones, are left in `rest`. */
static bool print_findings(const struct printer *printer, const json_t *scenario, const char *folder,
                           json_t *rest)
{
    const json_t *findings = json_object_get(scenario, "findings");
    size_t shown = 0;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        if (json_get_flag(finding, "minor") || shown == MAX_IN_FULL) {
            json_array_append(rest, finding);
        } else {
            print_finding(printer, finding, scenario, folder);
            shown++;
        }
    }
    return shown > 0;
}

static void add_one_liners(json_t *rows, const json_t *findings)
{
    size_t count = json_array_size(findings), hidden = 0, failing = 0;
    for (size_t i = 0; i < count; i++) {
        const json_t *finding = json_array_get(findings, i);
        if (i >= MAX_ONE_LINERS) {
            hidden++;
            failing += json_finding_fails(finding);
            continue;
        }
        const char *label = json_finding_fails(finding) ? "also fails" : wording_finding_standing(finding);
        char *line = g_strdup_printf("%s  %s  %s", json_get_text(finding, "id"),
                                     json_get_text(finding, "kind"), json_get_text(finding, "title"));
        char *shown = text_printable(line, false);
        wording_add_row(rows, label, text_clip(shown, ONE_LINER_WIDTH));
        free(shown);
        free(line);
    }
    if (failing)
        wording_add_row(rows, "",
                        g_strdup_printf("and %zu more in the report, %zu of them failing", hidden, failing));
    else if (hidden)
        wording_add_row(rows, "", g_strdup_printf("and %zu more in the report", hidden));
}

static void print_remarks(const struct printer *printer, const json_t *scenario, const json_t *one_liners)
{
    json_t *rows = json_array(), *coverage = wording_coverage(scenario);
    add_one_liners(rows, one_liners);
    const json_t *sweeps = json_object_get(scenario, "sweeps"), *notes = json_object_get(scenario, "notes");
    const json_t *gone = json_object_get(json_object_get(scenario, "history"), "gone");
    for (size_t i = 0; i < json_array_size(sweeps); i++)
        wording_add_row(rows, "sweep", wording_sweep(json_array_get(sweeps, i)));
    for (size_t i = 0; i < json_array_size(gone); i++)
        wording_add_row(rows, "gone",
                        g_strdup_printf("%s  %s", json_get_text(json_array_get(gone, i), "id"),
                                        json_get_text(json_array_get(gone, i), "title")));
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (json_is_string(json_array_get(notes, i)))
            wording_add_row(rows, "note", g_strdup(json_string_value(json_array_get(notes, i))));
    json_array_extend(rows, coverage);
    diagnosis_print_rows(printer, rows, ROW_INDENT);
    if (json_array_size(rows) && json_scenario_is(scenario, "fail"))
        print_end(printer);
    json_decref(coverage);
    json_decref(rows);
}

void json_terminal_scenario(FILE *out, const json_t *scenario, const char *folder)
{
    struct printer printer = printer_for(out);
    clear_progress(&printer);
    const char *reason = json_get_text(scenario, "reason");
    const json_t *missing = json_object_get(scenario, "missing");
    json_t *rest = json_array();
    bool headed = print_findings(&printer, scenario, folder, rest);
    for (size_t i = 0; i < json_array_size(missing); i++) {
        char *line = wording_missing(json_array_get(missing, i));
        print_header(&printer, STYLE_BAD, "FAIL", scenario, "not found", wording_work(scenario));
        print_indented(&printer, STYLE_BOLD, line);
        headed = true;
        free(line);
    }
    if (json_scenario_is(scenario, "skipped")) {
        print_header(&printer, STYLE_WARN, "SKIP", scenario, "skipped", g_strdup(reason));
    } else if (json_scenario_is(scenario, "broken") || reason[0]) {
        print_header(&printer, STYLE_BAD, "ERROR", scenario, "broken", g_strdup(""));
        print_indented(&printer, STYLE_PLAIN, reason);
    } else if (!json_is_complete(scenario) && !json_scenario_is(scenario, "fail")) {
        print_header(&printer, STYLE_WARN, "STOP", scenario, "unfinished", wording_work(scenario));
    } else if (!headed) {
        bool failed = json_scenario_is(scenario, "fail");
        print_header(&printer, failed ? STYLE_BAD : STYLE_GOOD, failed ? "FAIL" : "PASS", scenario,
                     failed                  ? "failed"
                     : json_array_size(rest) ? "minor only"
                                             : "clean",
                     wording_work(scenario));
    }
    print_remarks(&printer, scenario, rest);
    json_decref(rest);
    fflush(out);
}

void json_terminal_totals(FILE *out, const json_t *summary, const char *folder)
{
    struct printer printer = printer_for(out);
    clear_progress(&printer);
    /* A failing finding ends with a blank line of its own. */
    const json_t *scenarios = json_object_get(summary, "scenarios");
    const json_t *last = json_array_get(scenarios, json_array_size(scenarios) - 1);
    if (!json_scenario_is(last, "fail") || json_object_get(last, "missing"))
        print_end(&printer);
    json_t *notes = wording_run_notes(summary);
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (json_is_string(json_array_get(notes, i)))
            print_prose(&printer, STYLE_PLAIN, 0, json_string_value(json_array_get(notes, i)));
    AUTO_OBJECT struct summary *typed = object_from_json(&summary_shape, summary);
    enum exit_status status = verdict_exit_status(typed);
    char *counts = wording_counts(summary);
    print_text(&printer,
               status == EXIT_AS_EXPECTED ? STYLE_GOOD
               : status == EXIT_UNTESTED  ? STYLE_WARN
                                          : STYLE_BAD,
               "%s", counts);
    print_text(&printer, STYLE_PLAIN, " in %s, seed %lld",
               text_seconds(json_get_number(summary, "seconds")).text,
               (long long)json_get_integer(summary, "seed"));
    print_end(&printer);
    if (folder) {
        char *report = path_join(folder, "report.html");
        print_text(&printer, STYLE_PLAIN, "Report: ");
        print_text(&printer, STYLE_COMMAND, "%s", report);
        print_end(&printer);
        free(report);
    }
    free(counts);
    json_decref(notes);
    fflush(out);
}

void json_terminal_run(FILE *out, const json_t *summary, const char *folder)
{
    const json_t *scenarios = json_object_get(summary, "scenarios");
    for (size_t i = 0; i < json_array_size(scenarios); i++)
        json_terminal_scenario(out, json_array_get(scenarios, i), folder);
    json_terminal_totals(out, summary, folder);
}

void terminal_progress(FILE *out, const struct result *result)
{
    json_auto_t *result_json = object_to_json(result);
    json_terminal_progress(out, result_json);
}

void terminal_scenario(FILE *out, const struct result *result, const char *folder)
{
    json_auto_t *result_json = object_to_json(result);
    json_terminal_scenario(out, result_json, folder);
}

void terminal_totals(FILE *out, const struct summary *summary, const char *folder)
{
    json_auto_t *summary_json = object_to_json(summary);
    json_terminal_totals(out, summary_json, folder);
}

void terminal_run(FILE *out, const struct summary *summary, const char *folder)
{
    json_auto_t *summary_json = object_to_json(summary);
    json_terminal_run(out, summary_json, folder);
}

void terminal_finding(FILE *out, const struct finding *finding, const struct result *result,
                      const char *folder)
{
    json_auto_t *finding_json = object_to_json(finding);
    json_auto_t *result_json = object_to_json(result);
    json_terminal_finding(out, finding_json, result_json, folder);
}
