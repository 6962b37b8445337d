/* markdown_finding.c: one finding as a bug report, for the tracker of the library at fault. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "report/diagnosis.h"
#include "report/markup.h"
#include "report/report.h"
#include "report/wording.h"
#include "results/summary.h"
#include "util/files.h"

/* GitHub takes 64 KiB in an issue. */
enum {
    MAX_FILE_BYTES = 24 << 10,
    MAX_FILES = 6,
    MAX_DEPTH = 6,
    MAX_OUTPUT_LINES = 40,
    MAX_VERSION_ROWS = 12
};

static void print_summary(FILE *out, const json_t *finding, const json_t *scenario)
{
    char *rate = wording_rate(finding, scenario);
    char *sentence =
        g_strdup_printf("Found by gilroy as %s %s in the scenario %s: %s. %s", json_get_text(finding, "kind"),
                        json_get_text(finding, "id"), json_get_text(scenario, "name"), rate,
                        json_get_flag(finding, "confirmed") ? "It showed in a fresh process."
                                                            : "It was not confirmed in a fresh process.");
    fputs("## ", out);
    markup_markdown(out, json_get_text(finding, "title"));
    fputs("\n\n", out);
    markup_markdown(out, sentence);
    fputs("\n\n", out);
    json_t *rows = wording_facts(finding), *evidence = wording_evidence(finding);
    json_array_extend(rows, evidence);
    struct printer text;
    printer_to_memory(&text);
    diagnosis_print_rows(&text, rows, 0);
    char *facts = printer_take(&text);
    markup_code_block(out, "text", facts);
    const json_t *notes = json_object_get(finding, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        if (json_is_string(json_array_get(notes, i))) {
            markup_markdown(out, json_string_value(json_array_get(notes, i)));
            fputs("\n\n", out);
        }
    }
    free(facts);
    json_decref(evidence);
    json_decref(rows);
    free(sentence);
    free(rate);
}

/* Adds the regular files under `name`. Links are left out: a stored folder must not get a private file
 * pasted. */
static void list_files(const char *folder, const char *name, int depth, struct strings *files)
{
    struct stat info;
    char *path = path_join(folder, name);
    bool there = lstat(path, &info) == 0;
    if (there && S_ISREG(info.st_mode))
        strings_add(files, name);
    struct strings names =
        there && S_ISDIR(info.st_mode) && depth < MAX_DEPTH ? folder_list(path) : (struct strings){0};
    for (size_t i = 0; i < names.count; i++) {
        char *inner = path_join(name, names.items[i]);
        if (strcmp(names.items[i], "__pycache__") != 0)
            list_files(folder, inner, depth + 1, files);
        free(inner);
    }
    strings_free(&names);
    free(path);
}

static void print_file(FILE *out, const char *folder, const char *name, bool whole)
{
    struct error ignored;
    size_t size = 0;
    char *path = path_join(folder, name),
         *text = whole ? file_read(path, MAX_FILE_BYTES, &size, &ignored) : NULL;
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
    free(text);
    free(path);
}

static void print_reproducer(FILE *out, const char *folder)
{
    struct strings files = {0};
    list_files(folder, "shrunk.yaml", 0, &files);
    if (!files.count)
        list_files(folder, "scenario.yaml", 0, &files);
    if (files.count) {
        list_files(folder, "workload", 0, &files);
        fprintf(out, "### To reproduce\n\nSave these files, then run `gilroy run %s --python PYTHON`.\n\n",
                files.items[0]);
    }
    for (size_t i = 0; i < files.count; i++)
        print_file(out, folder, files.items[i], i < MAX_FILES);
    char *golden = files.count ? summary_path_inside(folder, "golden") : NULL;
    if (golden)
        fputs("It also needs **golden/**; attach that from the finding's folder.\n\n", out);
    free(golden);
    strings_free(&files);
}

static void print_stacks(FILE *out, const json_t *finding)
{
    char *own = wording_stacks(finding);
    const json_t *others = json_object_get(finding, "stacks");
    if (own[0] || json_array_size(others))
        fputs("### Stacks\n\n", out);
    markup_code_block(out, "text", own);
    free(own);
    for (size_t i = 0; i < json_array_size(others); i++) {
        char *stacks = wording_stacks(json_array_get(others, i));
        fputs("#### ", out);
        markup_markdown(out, json_get_text(json_array_get(others, i), "title"));
        fputs("\n\n", out);
        markup_code_block(out, "text", stacks);
        free(stacks);
    }
}

static void print_output(FILE *out, const json_t *finding)
{
    struct strings lines = text_lines(json_get_text(finding, "output"));
    struct printer text;
    printer_to_memory(&text);
    for (size_t i = lines.count > MAX_OUTPUT_LINES ? lines.count - MAX_OUTPUT_LINES : 0; i < lines.count; i++)
        fprintf(text.out, "%s\n", lines.items[i]);
    char *output = printer_take(&text);
    if (lines.count)
        fputs("### Last output\n\n", out);
    markup_code_block(out, "text", output);
    free(output);
    strings_free(&lines);
}

static bool mentions(const char *text, const char *name)
{
    for (const char *at = text; name[0] && (at = strcasestr(at, name)); at++) {
        bool starts = at == text || !isalpha((unsigned char)at[-1]) ||
                      (at - text >= 3 && g_str_has_prefix(at - 3, "lib"));
        if (starts && !isalpha((unsigned char)at[strlen(name)]))
            return true;
    }
    return false;
}

/* In a large environment, the packages that the rest of the report does not mention are folded away. */
static void print_versions(FILE *out, const json_t *scenario, const char *report)
{
    json_t *rows = wording_versions(scenario), *others = json_array();
    if (json_array_size(rows))
        fputs("### Versions\n\n| Part | Version |\n|---|---|\n", out);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *name = json_get_text(row, "label"), *version = json_get_text(row, "text");
        if (json_array_size(rows) > MAX_VERSION_ROWS && json_get_flag(row, "package") &&
            !mentions(report, name)) {
            json_array_append_new(others, json_textf("%s %s", name, version));
            continue;
        }
        fputs("| ", out);
        markup_markdown(out, name);
        fputs(" | ", out);
        markup_markdown(out, version);
        fputs(" |\n", out);
    }
    char *list = wording_join(others, ", ");
    if (list[0]) {
        fputs("\n<details><summary>Other packages</summary>\n\n", out);
        markup_markdown(out, list);
        fputs("\n\n</details>\n", out);
    }
    fputc('\n', out);
    free(list);
    json_decref(others);
    json_decref(rows);
}

void markdown_print_finding(FILE *out, const json_t *finding, const json_t *scenario,
                            const char *finding_folder)
{
    struct printer memory;
    printer_to_memory(&memory);
    print_summary(memory.out, finding, scenario);
    if (finding_folder)
        print_reproducer(memory.out, finding_folder);
    print_stacks(memory.out, finding);
    print_output(memory.out, finding);
    char *report = printer_take(&memory);
    fputs(report, out);
    print_versions(out, scenario, report);
    free(report);
}
