#include "report/markdown_finding.h"

#include <sys/stat.h>

#include "report/diagnosis.h"
#include "report/markup.h"
#include "report/wording_run.h"
#include "util/files.h"

/* GitHub takes 64 KiB in an issue. */
enum {
    MAX_FILE_BYTES = 24 << 10,
    MAX_FILES = 6,
    MAX_DEPTH = 6,
    MAX_OUTPUT_LINES = 40,
    MAX_VERSION_ROWS = 12
};

static void print_summary(FILE *out, const struct finding *finding, const struct result *result)
{
    g_autofree char *rate = wording_rate(finding, result);
    g_autofree char *sentence = g_strdup_printf(
        "Found by gilroy as %s %s in the scenario %s: %s. It %s in a fresh process.", finding->kind->name,
        finding->id, result->name, rate, finding->confirmed ? "showed" : "was not confirmed");
    markup_paragraph(out, "## ", finding->title);
    markup_paragraph(out, "", sentence);
    AUTO(rows) rows = wording_facts(finding);
    AUTO(rows) evidence = wording_evidence(finding);
    list_foreach (row, evidence)
        list_add(&rows, object_copy(row));
    struct printer text;
    printer_to_memory(&text);
    diagnosis_print_rows(&text, &rows, 0);
    g_autofree char *facts = printer_take(&text);
    markup_code_block(out, "text", facts);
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
        S_ISDIR(info.st_mode) && depth < MAX_DEPTH ? folder_list(path) : (struct strings){0};
    list_foreach (entry, names) {
        g_autofree char *inner = path_join(name, entry);
        if (!text_equals(entry, "__pycache__"))
            list_files(folder, inner, depth + 1, files);
    }
}

static void print_file(FILE *out, const char *folder, const char *name, bool whole)
{
    struct error ignored;
    size_t size = 0;
    g_autofree char *path = path_join(folder, name);
    g_autofree char *text = whole ? file_read(path, MAX_FILE_BYTES, &size, &ignored) : NULL;
    bool readable = text && strlen(text) == size;
    fputs("**", out);
    markup_markdown(out, name);
    fprintf(out, "**%s\n\n",
            !readable ? " does not fit here; attach it from the finding's folder."
            : size    ? ""
                      : " is empty.");
    if (readable)
        markup_code_block(out,
                          g_str_has_suffix(name, ".py")     ? "python"
                          : g_str_has_suffix(name, ".yaml") ? "yaml"
                                                            : "text",
                          text);
}

static void print_reproducer(FILE *out, const char *folder)
{
    AUTO(strings) files = {0};
    list_files(folder, "shrunk.yaml", 0, &files);
    if (!files.count)
        list_files(folder, "scenario.yaml", 0, &files);
    if (!files.count)
        return;
    list_files(folder, "workload", 0, &files);
    fprintf(out, "### To reproduce\n\nSave these files, then run `gilroy run %s --python PYTHON`.\n\n",
            files.items[0]);
    for (size_t i = 0; i < files.count; i++)
        print_file(out, folder, files.items[i], i < MAX_FILES);
    g_autofree char *golden = summary_path_inside(folder, "golden");
    if (golden)
        fputs("It also needs **golden/**; attach that from the finding's folder.\n\n", out);
}

static void print_stacks(FILE *out, const struct finding *finding)
{
    g_autofree char *own = wording_stacks(&finding->stack, &finding->python_stack);
    if (own[0] || finding->stacks.count)
        fputs("### Stacks\n\n", out);
    markup_code_block(out, "text", own);
    list_foreach (other, finding->stacks) {
        g_autofree char *stacks = wording_stacks(&other->stack, &other->python_stack);
        markup_paragraph(out, "#### ", other->title);
        markup_code_block(out, "text", stacks);
    }
}

static void print_output(FILE *out, const char *output)
{
    AUTO(strings) lines = text_lines(output);
    g_autoptr(GString) last = g_string_new("");
    for (size_t i = lines.count > MAX_OUTPUT_LINES ? lines.count - MAX_OUTPUT_LINES : 0; i < lines.count; i++)
        g_string_append_printf(last, "%s\n", lines.items[i]);
    if (lines.count)
        fputs("### Last output\n\n", out);
    markup_code_block(out, "text", last->str);
}

static bool mentions(const char *text, const char *name)
{
    for (const char *at = text; name[0] && (at = strcasestr(at, name)); at++) {
        bool starts =
            at == text || !g_ascii_isalpha(at[-1]) || (at - text >= 3 && g_str_has_prefix(at - 3, "lib"));
        if (starts && !g_ascii_isalpha(at[strlen(name)]))
            return true;
    }
    return false;
}

/* In a large environment, the packages that the rest of the report does not mention are folded away. */
static void print_versions(FILE *out, const struct environment *environment, const char *report)
{
    AUTO(rows) rows = wording_versions(environment);
    AUTO(strings) others = {0};
    if (rows.count)
        fputs("### Versions\n\n| Part | Version |\n|---|---|\n", out);
    list_foreach (row, rows) {
        if (rows.count > MAX_VERSION_ROWS && row->package && !mentions(report, row->label))
            list_add(&others, g_strdup_printf("%s %s", row->label, row->text));
        else
            markup_table_row(out, WORDS(row->label, row->text));
    }
    if (others.count) {
        g_autofree char *list = wording_join(&others, ", ");
        markup_paragraph(out, "\n<details><summary>Other packages</summary>\n\n", list);
        fputs("</details>\n", out);
    }
    fputc('\n', out);
}

void markdown_print_finding(FILE *out, const struct finding *finding, const struct result *result,
                            const char *finding_folder)
{
    struct printer memory;
    printer_to_memory(&memory);
    print_summary(memory.out, finding, result);
    if (finding_folder)
        print_reproducer(memory.out, finding_folder);
    print_stacks(memory.out, finding);
    print_output(memory.out, finding->output);
    g_autofree char *report = printer_take(&memory);
    fputs(report, out);
    print_versions(out, result->environment, report);
}
