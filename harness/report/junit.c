#include "report/junit.h"

#include "report/diagnosis.h"
#include "report/markup.h"
#include "report/terminal.h"
#include "report/wording_run.h"

static void print_section(const struct printer *text, const char *title, const char *body)
{
    if (!body || !body[0])
        return;
    print_text(text, STYLE_PLAIN, "  %s:\n", title);
    print_indented(text, STYLE_PLAIN, 4, body);
}

static void print_finding(const struct printer *text, const struct finding *finding,
                          const struct result *result, const char *folder)
{
    g_autofree char *rate = wording_rate(finding, result);
    g_autofree char *own = wording_stacks(&finding->stack, &finding->python_stack);
    print_text(text, STYLE_PLAIN, "%s %s: %s\n", finding->kind->name, finding->id, rate);
    diagnosis_print(text, finding, folder);
    print_section(text, "Stack", own);
    AUTO(rows) others = wording_other_stacks(finding);
    list_foreach (other, others)
        print_section(text, other->label, other->text);
    print_section(text, "Last output", finding->output);
    print_end(text);
}

/* The first cause names the element; all of them are in its text. */
static void print_problem(GString *out, const struct result *result, const char *folder)
{
    g_autoptr(GString) body = g_string_new("");
    struct printer text = {.text = body};
    AUTO(rows) causes = {0};
    list_foreach (finding, result->findings) {
        if (finding_fails(finding)) {
            rows_add(&causes, finding->kind->name, finding->title);
            print_finding(&text, finding, result, folder);
        }
    }
    list_foreach (expectation, result->missing)
        print_prose(&text, STYLE_PLAIN, 0, rows_take(&causes, "missing", wording_missing(expectation))->text);
    /* A traceback ends with its cause. */
    if (result->reason && rows_take(&causes, "broken", text_last_line(result->reason)))
        print_prose(&text, STYLE_PLAIN, 0, result->reason);
    rows_add(&causes, "unfinished", "the scenario did not run to its end");
    bool skipped = result->verdict == VERDICT_SKIPPED;
    const char *element = skipped ? "skipped" : result->verdict == VERDICT_FAIL ? "failure" : "error";
    g_string_append_printf(out, "      <%s", element);
    if (!skipped)
        markup_attribute(out, "type", causes.items[0]->label);
    markup_attribute(out, "message", causes.items[0]->text);
    g_string_append_c(out, '>');
    markup_text(out, body->str);
    g_string_append_printf(out, "</%s>\n", element);
}

static void print_unchecked(GString *out, const struct result *result)
{
    if (!result->unchecked.count)
        return;
    g_string_append(out, "      <properties>\n");
    list_foreach (entry, result->unchecked) {
        g_autofree char *name = g_strconcat("unchecked: ", entry->what, NULL);
        g_string_append(out, "        <property");
        markup_attribute(out, "name", name);
        markup_attribute(out, "value", entry->why);
        g_string_append(out, "/>\n");
    }
    g_string_append(out, "      </properties>\n");
}

static void print_case(GString *out, const struct result *result, const char *folder)
{
    g_string_append(out, "    <testcase classname=\"gilroy\"");
    markup_attribute(out, "name", result->name);
    if (result->file && result->file[0])
        markup_attribute(out, "file", result->file);
    g_string_append_printf(out, " time=\"%.3f\">\n", result->seconds);
    print_unchecked(out, result);
    if (standing_of(result) != STANDING_PASSED)
        print_problem(out, result, folder);
    g_autoptr(GString) screen = g_string_new("");
    terminal_scenario((struct printer){.text = screen}, result, folder);
    g_string_append(out, "      <system-out>");
    markup_text(out, screen->str);
    g_string_append(out, "</system-out>\n    </testcase>\n");
}

char *junit_text(const struct summary *summary, const char *folder)
{
    size_t counts[STANDING_COUNT] = {0};
    list_foreach (result, summary->scenarios)
        counts[standing_of(result)]++;
    size_t errors = counts[STANDING_BROKEN] + counts[STANDING_UNFINISHED];
    /* A run with a shard missing, or stopped between scenarios, must not look green. */
    bool unexplained = !summary->complete && !counts[STANDING_FAILED] && !errors;
    struct result whole = {.name = "(the run)",
                           .verdict = VERDICT_BROKEN,
                           .reason = "the run is incomplete",
                           .notes = summary->notes};
    g_autofree char *totals = g_strdup_printf(
        "name=\"gilroy\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\"",
        summary->scenarios.count + unexplained, counts[STANDING_FAILED], errors + unexplained,
        counts[STANDING_SKIPPED], summary->seconds);
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    g_string_append_printf(out, "<testsuites %s>\n  <testsuite %s", totals, totals);
    if (summary->started[0])
        markup_attribute(out, "timestamp", summary->started);
    g_string_append_printf(
        out, ">\n    <properties><property name=\"seed\" value=\"%" PRId64 "\"/></properties>\n",
        summary->seed);
    list_foreach (result, summary->scenarios)
        print_case(out, result, folder);
    if (unexplained)
        print_case(out, &whole, folder);
    return g_string_free(g_string_append(out, "  </testsuite>\n</testsuites>\n"), false);
}
