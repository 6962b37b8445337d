#include "report/terminal.h"

#include "protocol/limits.h"
#include "report/diagnosis.h"
#include "report/wording_against.h"
#include "report/wording_inspection.h"
#include "report/wording_margin.h"
#include "report/wording_run.h"
#include "results/rate.h"
#include "results/run_folder.h"
#include "results/verdict.h"
#include "util/files.h"

enum { TAG_WIDTH = 6, NAME_WIDTH = 26, KIND_WIDTH = 13, STATUS_WIDTH = 7, ID_WIDTH = 10 };

static void clear_progress(const struct printer *printer)
{
    if (printer->live)
        fputs("\r\033[K", printer->out);
}

void terminal_progress(struct printer printer, const struct result *result, const char *sighted)
{
    if (!printer.live)
        return;
    g_autoptr(GString) line = g_string_new("");
    g_string_printf(line, "%-*s%-*s  trial %" PRId64, TAG_WIDTH, "....", NAME_WIDTH, result->name,
                    result->trials);
    if (result->planned_trials)
        g_string_append_printf(line, " of %" PRId64, result->planned_trials);
    g_string_append_printf(line, ", %" PRId64 " steps, %s, %s", result->steps,
                           wording_count((int64_t)result->findings.count, "finding").text,
                           text_seconds(result->seconds).text);
    if (sighted)
        g_string_printf(line, "%-*s%s  checking: %s", TAG_WIDTH, "SEEN", result->name, sighted);
    /* A line that wraps can't be redrawn. */
    g_autofree char *shown = text_printable(line->str, false),
                    *clipped = text_clip(shown, printer.columns - 1);
    clear_progress(&printer);
    print_text(&printer, STYLE_DIM, "%s", clipped);
    fflush(printer.out);
}

static void print_header(const struct printer *printer, enum style style, const char *tag,
                         const struct result *result, const char *kind, const char *rest)
{
    print_column(printer, style, TAG_WIDTH, tag);
    print_column(printer, STYLE_BOLD, NAME_WIDTH, result->name);
    print_text(printer, STYLE_PLAIN, "  ");
    print_column(printer, style == STYLE_BAD ? STYLE_BAD : STYLE_PLAIN, rest[0] ? KIND_WIDTH : 0, kind);
    print_text(printer, STYLE_PLAIN, "%s%s\n", rest[0] ? "   " : "", rest);
}

void terminal_finding(struct printer printer, const struct finding *finding, const struct result *result,
                      const char *folder)
{
    bool fails = finding_fails(finding);
    g_autofree char *rate = wording_rate(finding, result);
    print_header(&printer, fails ? STYLE_BAD : STYLE_GOOD, fails ? "FAIL" : "PASS", result,
                 finding->kind->name, rate);
    diagnosis_print(&printer, finding, folder);
}

void terminal_sighting(struct printer printer, const struct finding *finding, const struct result *result)
{
    clear_progress(&printer);
    print_header(&printer, STYLE_BAD, "SEEN", result, finding->kind->name, "reruns will try to force it");
    diagnosis_print(&printer, finding, NULL);
    print_end(&printer);
    if (printer.out)
        fflush(printer.out);
}

void terminal_news(struct printer printer, const struct finding *finding, const struct result *result,
                   const char *folder)
{
    size_t failing = 0;
    list_foreach (other, result->findings)
        failing += finding_fails(other);
    if (failing > MAX_IN_FULL)
        return;
    clear_progress(&printer);
    g_autofree char *when = g_strdup_printf("after %s; the run goes on", text_seconds(result->seconds).text);
    print_header(&printer, STYLE_BAD, "FOUND", result, finding->kind->name, when);
    diagnosis_print(&printer, finding, folder);
    print_end(&printer);
    if (printer.out)
        fflush(printer.out);
}

static void print_finding(const struct printer *printer, const struct finding *finding,
                          const struct result *result, const char *folder)
{
    if (finding_fails(finding)) {
        terminal_finding(*printer, finding, result, folder);
        print_end(printer);
        return;
    }
    bool expected = finding->expected;
    g_autofree char *rate = wording_rate(finding, result);
    const char *excuse = finding->known                                   ? finding->known
                         : finding->against && finding->against->evidence ? finding->against->evidence
                                                                          : "";
    g_autofree char *why = expected ? g_strdup_printf("expected: %s", finding->title)
                                    : g_strdup_printf("%s (%s: %s)", finding->title, finding->id, excuse);
    print_header(printer, expected ? STYLE_GOOD : STYLE_WARN,
                 expected         ? "PASS"
                 : finding->known ? "KNOWN"
                                  : "BOTH",
                 result, finding->kind->name, rate);
    print_indented(printer, STYLE_DIM, 2, why);
}

/* The title names who allocated, and the fix is often in the function that Python called. `line` may have
 * lost the title's end. */
static char *outer_function(const struct finding *finding, const char *line)
{
    const char *name = frame_name(finding->caller);
    list_foreach (detail, finding->details) {
        const char *last = g_strrstr(detail->text, ", ");
        if (text_equals(detail->label, BENEATH_LABEL))
            name = last ? last + 2 : detail->text;
    }
    if (finding->mishandled_by)
        name = frame_name(finding->mishandled_by);
    bool is_news = (finding->fault || finding->leak) && *name && !strstr(line, name);
    g_autofree char *shown = text_printable(name, false),
                    *clipped = text_clip(shown, MAX_ONE_LINER_WIDTH / 2);
    return is_news ? g_strconcat(", beneath ", clipped, NULL) : g_strdup("");
}

static void add_one_liner(struct rows *rows, const struct finding *finding)
{
    g_autofree char *presence = finding->against
                                    ? g_strdup_printf(" (%s)", wording_presence(finding->against->status))
                                    : g_strdup("");
    g_autofree char *provocation =
        finding->provocation ? g_strdup_printf(" (%s)", finding->provocation) : g_strdup("");
    g_autofree char *places = finding->fault && finding->places.count > 1
                                  ? g_strdup_printf(" (%zu places)", finding->places.count)
                                  : g_strdup("");
    g_autofree char *line = g_strdup_printf("%s  %s%s%s%s  %s", finding->id, finding->kind->name, provocation,
                                            presence, places, finding->title);
    g_autofree char *shown = text_printable(line, false), *clipped = text_clip(shown, MAX_ONE_LINER_WIDTH);
    g_autofree char *outer = outer_function(finding, clipped);
    rows_take(rows, finding_fails(finding) ? "also fails" : wording_finding_standing(finding),
              g_strconcat(clipped, outer, NULL));
}

/* Returns whether a finding got a header. Those past the first few, and minor ones, are added to `remarks`.
 */
static bool print_findings(const struct printer *printer, const struct result *result, const char *folder,
                           struct rows *remarks)
{
    size_t shown = 0, hidden = 0, failing = 0;
    list_foreach (finding, result->findings) {
        if (!finding->minor && shown < MAX_IN_FULL) {
            print_finding(printer, finding, result, folder);
            shown++;
        } else if (remarks->count < MAX_ONE_LINERS) {
            add_one_liner(remarks, finding);
        } else {
            hidden++;
            failing += finding_fails(finding);
        }
    }
    if (failing)
        rows_take(remarks, "",
                  g_strdup_printf("and %zu more in the report, %zu of them failing", hidden, failing));
    else if (hidden)
        rows_take(remarks, "", g_strdup_printf("and %zu more in the report", hidden));
    return shown > 0;
}

/* A note may repeat an entry of `unchecked`, for programs that read only the notes. */
static bool is_unchecked(const struct result *result, const char *note)
{
    list_foreach (entry, result->unchecked)
        if (text_equals(entry->why, note))
            return true;
    return false;
}

static void add_remarks(struct rows *remarks, const struct result *result)
{
    wording_unchecked(remarks, result, MAX_ONE_LINERS);
    wording_margins(remarks, result, MAX_SHOWN_MARGINS);
    list_foreach (sweep, result->sweeps)
        rows_take(remarks, "sweep", wording_sweep(sweep));
    if (result->history)
        list_foreach (gone, result->history->gone)
            rows_take(remarks, "gone", g_strdup_printf("%s  %s", gone->id, gone->title));
    list_foreach (note, result->notes)
        if (!is_unchecked(result, note))
            rows_add(remarks, "note", note);
    wording_coverage(remarks, result);
}

static void add_sides(struct rows *rows, const struct sides *sides)
{
    int before = 0, after = 0;
    list_foreach (side, *sides) {
        before = MAX(before, *side->after ? (int)strlen(side->before) : 0);
        after = MAX(after, (int)strlen(side->after));
    }
    if (sides->count)
        rows_take(rows, "", g_strdup_printf("%-*s   new", before, "old"));
    list_foreach (side, *sides)
        rows_take(rows, side->label,
                  g_strchomp(g_strdup_printf("%-*s   %-*s   %s", before, side->before, after, side->after,
                                             side->change)));
}

static void print_against(const struct printer *printer, const struct result *result, const char *folder)
{
    AUTO(rows) rows = wording_against_facts(result, MAX_ONE_LINERS);
    AUTO(sides) sides = wording_against_sides(result, MAX_ONE_LINERS);
    AUTO(rows) commands = wording_against_commands(result, folder);
    add_sides(&rows, &sides);
    list_foreach (command, commands)
        rows_add(&rows, command->label, command->text)->command = true;
    print_indented(printer, STYLE_BOLD, 2, "Against the old environment");
    diagnosis_print_rows(printer, &rows, ROW_INDENT);
}

static void print_inspection(const struct printer *printer, const struct result *result)
{
    AUTO(rows) facts = wording_inspection_facts(result);
    AUTO(titled_stacks) threads = wording_inspection_threads(result->inspection);
    diagnosis_print_rows(printer, &facts, ROW_INDENT);
    for (size_t i = 0; i < MIN(threads.count, MAX_LISTED_THREADS); i++) {
        g_autofree char *glimpse = wording_inspection_glimpse(threads.items[i]);
        AUTO(strings) lines = text_lines(glimpse);
        print_end(printer);
        print_indented(printer, STYLE_BOLD, 2, threads.items[i]->title);
        list_foreach (line, lines)
            print_text(printer, STYLE_PLAIN, "%*s%s\n", ROW_INDENT, "", line);
    }
    if (threads.count > MAX_LISTED_THREADS)
        print_text(printer, STYLE_PLAIN, "  and %zu more in the report\n",
                   threads.count - MAX_LISTED_THREADS);
}

void terminal_scenario(struct printer printer, const struct result *result, const char *folder)
{
    clear_progress(&printer);
    const char *reason = result->reason ? result->reason : "";
    g_autofree char *work = wording_work(result);
    AUTO(rows) remarks = {0};
    bool failed = result->verdict == VERDICT_FAIL;
    bool headed = print_findings(&printer, result, folder, &remarks) || result->missing.count;
    list_foreach (expectation, result->missing) {
        g_autofree char *line = wording_missing(expectation);
        print_header(&printer, STYLE_BAD, "FAIL", result, "not found", work);
        print_indented(&printer, STYLE_BOLD, 2, line);
    }
    if (result->verdict == VERDICT_SKIPPED) {
        print_header(&printer, STYLE_WARN, "SKIP", result, "skipped", reason);
    } else if (standing_of(result) == STANDING_BROKEN || reason[0]) {
        print_header(&printer, STYLE_BAD, "ERROR", result, "broken", "");
        if (reason[0])
            print_indented(&printer, STYLE_PLAIN, 2, reason);
    } else if (!result->complete && !failed) {
        print_header(&printer, STYLE_WARN, "STOP", result, "unfinished", work);
    } else if (!headed && failed) {
        print_header(&printer, STYLE_BAD, "FAIL", result, "failed", work);
    } else if (!headed && result->unchecked.count) {
        g_autofree char *gaps = g_strdup_printf("%zu unchecked", result->unchecked.count);
        print_header(&printer, STYLE_WARN, "PASS", result, gaps, work);
    } else if (!headed) {
        print_header(&printer, STYLE_GOOD, "PASS", result, remarks.count ? "minor only" : "clean", work);
    }
    add_remarks(&remarks, result);
    diagnosis_print_rows(&printer, &remarks, ROW_INDENT);
    if (wording_has_against(result))
        print_against(&printer, result, folder);
    if (result->inspection)
        print_inspection(&printer, result);
    if ((remarks.count || wording_has_against(result) || result->inspection) && failed)
        print_end(&printer);
    if (printer.out)
        fflush(printer.out);
}

void terminal_totals(struct printer printer, const struct summary *summary, const char *folder)
{
    clear_progress(&printer);
    /* A failing finding ends with a blank line of its own. */
    const struct results *results = &summary->scenarios;
    const struct result *last = results->count ? results->items[results->count - 1] : NULL;
    if (!last || last->verdict != VERDICT_FAIL || last->missing.count)
        print_end(&printer);
    AUTO(strings) notes = wording_run_notes(summary);
    list_foreach (note, notes)
        print_prose(&printer, STYLE_PLAIN, 0, note);
    enum exit_status status = verdict_exit_status(summary);
    enum style style = status == EXIT_AS_EXPECTED ? STYLE_GOOD
                       : status == EXIT_UNTESTED  ? STYLE_WARN
                                                  : STYLE_BAD;
    g_autofree char *counts = wording_counts(summary), *report = folder ? path_join(folder, HTML_FILE) : NULL;
    print_text(&printer, style, "%s", counts);
    print_text(&printer, STYLE_PLAIN, summary_has_seed(summary) ? " in %s, seed %" PRId64 "\n" : " in %s\n",
               text_seconds(summary->seconds).text, summary->seed);
    if (report) {
        print_text(&printer, STYLE_PLAIN, "Report: ");
        print_text(&printer, STYLE_COMMAND, "%s\n", report);
    }
    if (printer.out)
        fflush(printer.out);
}

void terminal_run(struct printer printer, const struct summary *summary, const char *folder)
{
    list_foreach (result, summary->scenarios)
        terminal_scenario(printer, result, folder);
    terminal_totals(printer, summary, folder);
}

static struct rows facts_of(const struct track *track)
{
    struct rows facts = {0};
    struct interval rate = rate_interval(track->hits, track->trials);
    rows_take(&facts, "scenario",
              g_strconcat(track->scenario, track->setting[0] ? ", on Python " : "", track->setting, NULL));
    rows_take(&facts, "rate",
              g_strdup_printf("%" PRId64 " of %s: %.3g%% to %.3g%%, at 95%% confidence", track->hits,
                              wording_count(track->trials, "trial").text, 100 * rate.low, 100 * rate.high));
    rows_take(&facts, "seen",
              g_strdup_printf("first on %.10s, last on %.10s", track->first_seen, track->last_seen));
    if (track->clean_trials)
        rows_take(&facts, "since",
                  g_strdup_printf("%s without it", wording_count(track->clean_trials, "trial").text));
    rows_add(&facts, "last clean", track->last_clean);
    rows_add(&facts, "folder", track->folder);
    return facts;
}

void terminal_history(struct printer printer, const struct tracks *tracks)
{
    if (!tracks->count)
        print_text(&printer, STYLE_PLAIN, "No run in the history has had a finding.\n");
    list_foreach (track, *tracks) {
        enum style style = text_equals(track->status, "gone")    ? STYLE_GOOD
                           : text_equals(track->status, "known") ? STYLE_WARN
                                                                 : STYLE_BAD;
        print_column(&printer, style, STATUS_WIDTH, track->status);
        print_column(&printer, STYLE_PLAIN, ID_WIDTH, track->id);
        print_column(&printer, STYLE_PLAIN, KIND_WIDTH + 2, track->kind);
        print_text(&printer, STYLE_BOLD, "%s\n", track->title);
        AUTO(rows) facts = facts_of(track);
        diagnosis_print_rows(&printer, &facts, ROW_INDENT);
    }
}
