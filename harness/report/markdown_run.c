#include "report/markdown_run.h"

#include "report/markdown_finding.h"
#include "report/markup.h"
#include "report/wording_run.h"

/* GitHub drops a job summary of more than 1 MiB. */
enum { MAX_REPORT_BYTES = 700 << 10, MAX_ROWS_A_SCENARIO = 10 };

/* Takes `what`. */
static void print_row(GString *out, const struct result *result, const char *standing, const char *trials,
                      char *what)
{
    markup_table_row(out, WORDS(result->name, standing, trials, what));
    g_free(what);
}

static void print_finding_row(GString *out, const struct finding *finding, const struct result *result)
{
    const char *status = finding->history ? finding->history->status : "";
    const char *news = text_equals(status, "new") ? " (new)" : text_equals(status, "back") ? " (back)" : "";
    g_autofree char *trials = g_strdup_printf("%" PRId64 " of %" PRId64, finding->hits, result->trials);
    print_row(out, result, wording_finding_standing(finding), trials,
              g_strdup_printf("%s %s%s: %s", finding->kind->name, finding->id, news, finding->title));
}

static void print_result_rows(GString *out, const struct result *result)
{
    size_t count = result->findings.count;
    g_autofree char *cause = text_last_line(result->reason ? result->reason : "");
    g_autofree char *trials = g_strdup_printf("%" PRId64, result->trials),
                    *none = g_strdup_printf("0 of %s", trials);
    if (cause[0] || !result->complete || (!count && !result->missing.count))
        markup_table_row(out, WORDS(result->name, standing_names[standing_of(result)], trials, cause));
    list_foreach (expectation, result->missing)
        print_row(out, result, "failed", none, wording_missing(expectation));
    for (size_t i = 0; i < count && i < MAX_ROWS_A_SCENARIO; i++)
        print_finding_row(out, result->findings.items[i], result);
    if (count > MAX_ROWS_A_SCENARIO)
        print_row(out, result, "", "", g_strdup_printf("and %zu more", count - MAX_ROWS_A_SCENARIO));
    if (result->history)
        list_foreach (gone, result->history->gone)
            print_row(out, result, "gone", "",
                      g_strdup_printf("%s %s: %s", gone->kind, gone->id, gone->title));
}

static void print_overview(GString *out, const struct summary *summary)
{
    const char *commit = summary->commit ? summary->commit : "";
    g_autofree char *counts = wording_counts(summary);
    g_autofree char *about =
        g_strdup_printf("Seed %" PRId64 ", %s%s%.12s.", summary->seed, text_seconds(summary->seconds).text,
                        commit[0] ? ", commit " : "", commit);
    AUTO(strings) notes = wording_run_notes(summary);
    markup_paragraph(out, "# gilroy: ", counts);
    markup_paragraph(out, "", about);
    list_foreach (note, notes)
        markup_paragraph(out, "", note);
    if (summary->scenarios.count)
        g_string_append(out, "| Scenario | Result | Trials | Finding |\n|---|---|---|---|\n");
    for (int passed = 0; passed < 2; passed++)
        list_foreach (result, summary->scenarios)
            if ((standing_of(result) == STANDING_PASSED) == passed)
                print_result_rows(out, result);
    g_string_append_c(out, '\n');
}

/* Returns how many did not fit. */
static size_t print_reports(GString *out, const struct result *result, const char *folder, bool failing)
{
    size_t left_out = 0;
    list_foreach (finding, result->findings) {
        if (finding_fails(finding) != failing || finding->minor)
            continue;
        g_autofree char *own = summary_finding_folder(folder, finding->folder);
        g_autofree char *report =
            out->len <= MAX_REPORT_BYTES ? markdown_finding(finding, result, own) : NULL;
        if (report)
            g_string_append(out, report);
        else
            left_out++;
    }
    return left_out;
}

char *markdown_run(const struct summary *summary, const char *folder)
{
    GString *out = g_string_new("");
    print_overview(out, summary);
    size_t left_out = 0;
    for (int failing = 1; failing >= 0; failing--)
        list_foreach (result, summary->scenarios)
            left_out += print_reports(out, result, folder, failing);
    if (left_out)
        g_string_append_printf(
            out, "%zu more did not fit. `gilroy report --markdown RUN/findings/ID` prints any one.\n",
            left_out);
    return g_string_free(out, false);
}
