/* junit.c: junit.xml. A scenario is one test case, with at most one failure: many CI systems show no more. */
#include <stdlib.h>

#include "report/diagnosis.h"
#include "report/markup.h"
#include "report/report.h"
#include "report/terminal.h"
#include "report/wording.h"
#include "results/finding.h"
#include "results/summary.h"

enum ending { RESULT_PASSED, RESULT_FAILURE, RESULT_ERROR, RESULT_SKIPPED, RESULT_COUNT };
static const char *const elements[RESULT_COUNT] = {NULL, "failure", "error", "skipped"};

static enum ending result_of(const json_t *scenario)
{
    if (json_scenario_is(scenario, "fail"))
        return RESULT_FAILURE;
    if (json_scenario_is(scenario, "skipped"))
        return RESULT_SKIPPED;
    return json_scenario_is(scenario, "pass") && json_is_complete(scenario) ? RESULT_PASSED : RESULT_ERROR;
}

static void print_stacks(const struct printer *text, const char *title, const json_t *owner)
{
    char *stacks = wording_stacks(owner);
    if (stacks[0]) {
        print_text(text, STYLE_PLAIN, "  %s:", title);
        fputs("\n    ", text->out);
        print_prose(text, STYLE_PLAIN, 4, stacks);
    }
    free(stacks);
}

static void print_finding(const struct printer *text, const json_t *finding, const json_t *scenario,
                          const char *folder)
{
    char *rate = wording_rate(finding, scenario);
    print_text(text, STYLE_PLAIN, "%s %s: %s", json_get_text(finding, "kind"), json_get_text(finding, "id"),
               rate);
    print_end(text);
    diagnosis_print(text, finding, folder);
    print_stacks(text, "Stack", finding);
    const json_t *others = json_object_get(finding, "stacks");
    for (size_t i = 0; i < json_array_size(others); i++)
        print_stacks(text, json_get_text(json_array_get(others, i), "title"), json_array_get(others, i));
    if (json_get_text(finding, "output")[0]) {
        fputs("  Last output:\n    ", text->out);
        print_prose(text, STYLE_PLAIN, 4, json_get_text(finding, "output"));
    }
    print_end(text);
    free(rate);
}

/* The first cause names the element; all of them are in its text. */
static void print_problem(FILE *out, const json_t *scenario, enum ending result, const char *folder)
{
    struct printer text;
    printer_to_memory(&text);
    json_t *causes = json_array();
    const json_t *findings = json_object_get(scenario, "findings"),
                 *missing = json_object_get(scenario, "missing");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        if (json_finding_fails(finding)) {
            wording_add_row(causes, json_get_text(finding, "kind"),
                            g_strdup(json_get_text(finding, "title")));
            print_finding(&text, finding, scenario, folder);
        }
    }
    for (size_t i = 0; i < json_array_size(missing); i++) {
        char *message = wording_missing(json_array_get(missing, i));
        print_prose(&text, STYLE_PLAIN, 0, message);
        wording_add_row(causes, "missing", message);
    }
    /* A traceback ends with its cause. */
    struct strings reason = text_lines(json_get_text(scenario, "reason"));
    if (reason.count) {
        wording_add_row(causes, "broken", g_strdup(reason.items[reason.count - 1]));
        print_prose(&text, STYLE_PLAIN, 0, json_get_text(scenario, "reason"));
    }
    wording_add_row(causes, "unfinished", g_strdup("the scenario did not run to its end"));
    char *body = printer_take(&text);
    fprintf(out, "      <%s", elements[result]);
    if (result != RESULT_SKIPPED)
        markup_attribute(out, "type", json_get_text(json_array_get(causes, 0), "label"));
    markup_attribute(out, "message", json_get_text(json_array_get(causes, 0), "text"));
    fputc('>', out);
    markup_text(out, body);
    fprintf(out, "</%s>\n", elements[result]);
    free(body);
    strings_free(&reason);
    json_decref(causes);
}

static void print_case(FILE *out, const json_t *scenario, const char *folder)
{
    fputs("    <testcase classname=\"gilroy\"", out);
    markup_attribute(out, "name", json_get_text(scenario, "name"));
    if (json_get_text(scenario, "file")[0])
        markup_attribute(out, "file", json_get_text(scenario, "file"));
    fprintf(out, " time=\"%.3f\">\n", json_get_number(scenario, "seconds"));
    if (result_of(scenario) != RESULT_PASSED)
        print_problem(out, scenario, result_of(scenario), folder);
    struct printer screen;
    printer_to_memory(&screen);
    json_terminal_scenario(screen.out, scenario, folder);
    char *text = printer_take(&screen);
    fputs("      <system-out>", out);
    markup_text(out, text);
    fputs("</system-out>\n    </testcase>\n", out);
    free(text);
}

/* A run with a shard missing, or stopped between scenarios, must not look green. */
static json_t *cases_of(const json_t *summary)
{
    json_t *cases = json_array();
    json_array_extend(cases, json_object_get(summary, "scenarios"));
    bool explained = json_is_complete(summary);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        enum ending result = result_of(json_array_get(cases, i));
        explained |= result == RESULT_FAILURE || result == RESULT_ERROR;
    }
    if (!explained)
        json_array_append_new(cases, json_pack("{s:s, s:s, s:s, s:O*}", "name", "(the run)", "verdict",
                                               "broken", "reason", "the run is incomplete", "notes",
                                               json_object_get(summary, "notes")));
    return cases;
}

void junit_print(FILE *out, const json_t *summary, const char *folder)
{
    json_t *cases = cases_of(summary);
    size_t counts[RESULT_COUNT] = {0};
    for (size_t i = 0; i < json_array_size(cases); i++)
        counts[result_of(json_array_get(cases, i))]++;
    char *totals = g_strdup_printf(
        "name=\"gilroy\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\"",
        json_array_size(cases), counts[RESULT_FAILURE], counts[RESULT_ERROR], counts[RESULT_SKIPPED],
        json_get_number(summary, "seconds"));
    fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite %s", totals,
            totals);
    if (json_get_text(summary, "started")[0])
        markup_attribute(out, "timestamp", json_get_text(summary, "started"));
    fprintf(out, ">\n    <properties><property name=\"seed\" value=\"%lld\"/></properties>\n",
            (long long)json_get_integer(summary, "seed"));
    for (size_t i = 0; i < json_array_size(cases); i++)
        print_case(out, json_array_get(cases, i), folder);
    fputs("  </testsuite>\n</testsuites>\n", out);
    free(totals);
    json_decref(cases);
}
