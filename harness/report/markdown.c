#include "report/markdown.h"

#include <sys/stat.h>

#include "protocol/limits.h"
#include "report/diagnosis.h"
#include "report/markup.h"
#include "report/reproducer.h"
#include "report/wording_against.h"
#include "report/wording_inspection.h"
#include "report/wording_margin.h"
#include "report/wording_run.h"
#include "results/finding_record.h"
#include "util/files.h"

static void print_summary(GString *out, const struct finding *finding, const struct result *result)
{
    g_autofree char *rate = wording_rate(finding, result);
    g_autofree char *sentence =
        finding->inspected
            ? g_strdup_printf("Found by gilroy inspect as %s %s, %s.", finding->kind->name, finding->id, rate)
            : g_strdup_printf("Found by gilroy as %s %s in the scenario %s: %s. It %s in a fresh process.",
                              finding->kind->name, finding->id, result->name, rate,
                              finding->confirmed ? "showed" : "was not confirmed");
    markup_paragraph(out, "## ", finding->title);
    markup_paragraph(out, "", sentence);
    AUTO(rows) rows = wording_facts(finding);
    wording_evidence(&rows, finding, SIZE_MAX);
    g_autoptr(GString) facts = g_string_new("");
    diagnosis_print_rows(&(struct printer){.text = facts}, &rows, 0);
    markup_code_block(out, "text", facts->str);
    list_foreach (note, finding->notes)
        markup_paragraph(out, "", note);
}

/* Adds the regular files under `name`. Links are left out: a stored folder must not get a private file
 * pasted. */
static void list_files(const char *folder, const char *name, int depth, struct strings *files)
{
    struct stat info;
    g_autofree char *path = path_join(folder, name);
    if (lstat(path, &info) != 0)
        return;
    if (S_ISREG(info.st_mode))
        strings_add(files, name);
    AUTO(strings) names =
        S_ISDIR(info.st_mode) && depth < MAX_MARKDOWN_DEPTH ? folder_list(path) : (struct strings){0};
    list_foreach (entry, names) {
        g_autofree char *inner = path_join(name, entry);
        if (!text_equals(entry, "__pycache__"))
            list_files(folder, inner, depth + 1, files);
    }
}

static void print_file(GString *out, const char *folder, const char *name, bool whole)
{
    size_t size = 0;
    g_autofree char *path = path_join(folder, name);
    g_autofree char *text = whole ? file_read(path, MAX_MARKDOWN_FILE, &size, IGNORED) : NULL;
    g_string_append(out, "**");
    markup_markdown(out, name);
    if (!text || strlen(text) != size) {
        g_string_append(out, "** does not fit here; attach it from the finding's folder.\n\n");
        return;
    }
    g_string_append(out, size ? "**\n\n" : "** is empty.\n\n");
    markup_code_block(out, g_str_has_suffix(name, ".py") ? "python" : "yaml", text);
}

/* Data may be private, so it is only named, even where the folder has a copy. */
static void name_data(GString *out, const char *name, const char *sha256)
{
    g_string_append(out, "**");
    markup_markdown(out, name);
    g_string_append(out, sha256 ? "** was not copied. Its SHA-256 is "
                                : "** does not fit here, being data; attach it unless it is private");
    markup_markdown(out, sha256 ? sha256 : "");
    g_string_append(out, ".\n\n");
}

static void print_without_gilroy(GString *out, const struct finding_record *record, const char *folder,
                                 const char *scenario_file)
{
    AUTO(reproducer) reproducer = reproducer_make(record, folder, scenario_file);
    if (!reproducer.script)
        return;
    g_string_append(out,
                    "### Without gilroy\n\nSave this as **" REPRODUCER_FILE "** beside them. It has not been "
                    "run, and exits non-zero if it meets the bug.\n\n");
    markup_code_block(out, "sh", reproducer.command);
    markup_code_block(out, "python", reproducer.script);
}

static void print_reproducer(GString *out, const char *folder)
{
    AUTO(strings) files = {0};
    list_files(folder, "shrunk.yaml", 0, &files);
    if (!files.count)
        list_files(folder, "scenario.yaml", 0, &files);
    if (!files.count)
        return;
    list_files(folder, "workload", 0, &files);
    g_string_append_printf(
        out, "### To reproduce\n\nSave these files, then run `gilroy run %s --python PYTHON`.\n\n",
        files.items[0]);
    for (size_t i = 0, printed = 0; i < files.count; i++) {
        if (i == 0 || g_str_has_suffix(files.items[i], ".py"))
            print_file(out, folder, files.items[i], printed++ < MAX_MARKDOWN_FILES);
        else
            name_data(out, files.items[i], NULL);
    }
    AUTO_OBJECT struct finding_record *record = finding_record_read(folder, IGNORED);
    for (size_t i = 0; record && i < record->data.count; i++) {
        const struct data_file *file = record->data.items[i];
        if (!strings_contain(&files, file->place))
            name_data(out, file->place, file->copied ? NULL : file->sha256);
    }
    g_autofree char *golden = summary_path_inside(folder, "golden");
    if (golden)
        g_string_append(out, "It also needs **golden/**; attach that from the finding's folder.\n\n");
    g_autofree char *old_outputs = summary_path_inside(folder, "old-outputs");
    if (old_outputs)
        g_string_append(out, "It also needs **old-outputs/**; attach that from the finding's folder.\n\n");
    if (record)
        print_without_gilroy(out, record, folder, files.items[0]);
}

static void print_stacks(GString *out, const struct finding *finding)
{
    g_autofree char *own = wording_stacks(&finding->stack, &finding->python_stack);
    AUTO(rows) others = wording_other_stacks(finding);
    if (own[0] || others.count)
        g_string_append(out, "### Stacks\n\n");
    markup_code_block(out, "text", own);
    list_foreach (other, others) {
        markup_paragraph(out, "#### ", other->label);
        markup_code_block(out, "text", other->text);
    }
}

static void print_output(GString *out, const char *output)
{
    AUTO(strings) lines = text_lines(output);
    g_autoptr(GString) last = g_string_new("");
    for (size_t i = lines.count > MAX_MARKDOWN_OUTPUT ? lines.count - MAX_MARKDOWN_OUTPUT : 0;
         i < lines.count; i++)
        g_string_append_printf(last, "%s\n", lines.items[i]);
    if (lines.count)
        g_string_append(out, "### Last output\n\n");
    markup_code_block(out, "text", last->str);
}

/* In any case, and as a word of its own or after "lib". */
static bool mentions(const char *text, const char *name)
{
    g_autofree char *literal = g_regex_escape_string(name, -1);
    g_autofree char *word = g_strdup_printf("(?:(?<![A-Za-z])|(?<=lib))(?i)%s(?![a-z])", literal);
    return name[0] && g_regex_match_simple(word, text, G_REGEX_RAW, 0);
}

/* In a large environment, the packages that the rest of the report does not mention are folded away. */
static void print_versions(GString *out, const struct environment *environment)
{
    g_autofree char *report = g_strdup(out->str); /* without this table */
    AUTO(rows) rows = wording_versions(environment);
    AUTO(strings) others = {0};
    if (rows.count)
        g_string_append(out, "### Versions\n\n| Part | Version |\n|---|---|\n");
    list_foreach (row, rows) {
        if (rows.count > MAX_MARKDOWN_VERSIONS && row->package && !mentions(report, row->label))
            list_add(&others, g_strdup_printf("%s %s", row->label, row->text));
        else
            markup_table_row(out, WORDS(row->label, row->text));
    }
    if (others.count) {
        g_autofree char *list = wording_join(&others, ", ");
        markup_paragraph(out, "\n<details><summary>Other packages</summary>\n\n", list);
        g_string_append(out, "</details>\n");
    }
    g_string_append_c(out, '\n');
}

char *markdown_finding(const struct finding *finding, const struct result *result, const char *finding_folder)
{
    GString *out = g_string_new("");
    print_summary(out, finding, result);
    if (finding_folder)
        print_reproducer(out, finding_folder);
    print_stacks(out, finding);
    print_output(out, finding->output);
    print_versions(out, result->environment);
    return g_string_free(out, false);
}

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
    status = finding->against ? wording_presence(finding->against->status)
             : text_equals(status, "new") || text_equals(status, "back") ? status
                                                                         : NULL;
    g_autofree char *news = status ? g_strdup_printf(" (%s)", status) : g_strdup("");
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
    for (size_t i = 0; i < count && i < MAX_MARKDOWN_ROWS; i++)
        print_finding_row(out, result->findings.items[i], result);
    if (count > MAX_MARKDOWN_ROWS)
        print_row(out, result, "", "", g_strdup_printf("and %zu more", count - MAX_MARKDOWN_ROWS));
    for (size_t i = 0; i < MIN(result->unchecked.count, MAX_MARKDOWN_ROWS); i++)
        print_row(out, result, "unchecked", "",
                  g_strconcat(result->unchecked.items[i]->what, ": ", result->unchecked.items[i]->why, NULL));
    if (result->unchecked.count > MAX_MARKDOWN_ROWS)
        print_row(out, result, "", "",
                  g_strdup_printf("and %zu more", result->unchecked.count - MAX_MARKDOWN_ROWS));
    AUTO(rows) drift = {0};
    wording_margins(&drift, result, MAX_SHOWN_MARGINS);
    list_foreach (row, drift)
        print_row(out, result, "drift", "", g_strdup(row->text));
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
    if (summary_has_seed(summary))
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

static void print_against(GString *out, const struct result *result, const char *folder)
{
    g_autofree char *title = g_strdup_printf("%s, against the old environment", result->name);
    AUTO(rows) rows = wording_against_facts(result, MAX_MARKDOWN_ROWS);
    AUTO(sides) sides = wording_against_sides(result, MAX_MARKDOWN_VERSIONS);
    AUTO(rows) commands = wording_against_commands(result, folder);
    g_autoptr(GString) facts = g_string_new("");
    diagnosis_print_rows(&(struct printer){.text = facts}, &rows, 0);
    markup_paragraph(out, "## ", title);
    markup_code_block(out, "text", facts->str);
    if (sides.count)
        g_string_append(out, "| | Old | New | |\n|---|---|---|---|\n");
    list_foreach (side, sides)
        markup_table_row(out, WORDS(side->label, side->before, side->after, side->change));
    g_string_append_c(out, '\n');
    list_foreach (command, commands)
        markup_code_block(out, "sh", command->text);
}

static void print_inspection(GString *out, const struct result *result)
{
    AUTO(rows) rows = wording_inspection_facts(result);
    AUTO(titled_stacks) threads = wording_inspection_threads(result->inspection);
    g_autoptr(GString) facts = g_string_new("");
    diagnosis_print_rows(&(struct printer){.text = facts}, &rows, 0);
    markup_paragraph(out, "## Threads of ", result->name);
    markup_code_block(out, "text", facts->str);
    list_foreach (thread, threads) {
        if (out->len > MAX_MARKDOWN_BYTES) {
            g_string_append_printf(out, "%zu more did not fit.\n\n", threads.count - thread_at);
            break;
        }
        g_autofree char *stacks = wording_stacks(&thread->stack, &thread->python_stack);
        markup_paragraph(out, "#### ", thread->title);
        markup_code_block(out, "text", stacks);
    }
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
            out->len <= MAX_MARKDOWN_BYTES ? markdown_finding(finding, result, own) : NULL;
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
    list_foreach (result, summary->scenarios)
        if (wording_has_against(result) && out->len <= MAX_MARKDOWN_BYTES)
            print_against(out, result, folder);
    size_t left_out = 0;
    for (int failing = 1; failing >= 0; failing--)
        list_foreach (result, summary->scenarios)
            left_out += print_reports(out, result, folder, failing);
    list_foreach (result, summary->scenarios)
        if (result->inspection)
            print_inspection(out, result);
    if (left_out)
        g_string_append_printf(
            out, "%zu more did not fit. `gilroy report --markdown RUN/findings/ID` prints any one.\n",
            left_out);
    return g_string_free(out, false);
}
