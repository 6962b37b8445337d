/* html.c: report.html. The page's scripts draw it from the summary, to which this file adds the shared
 * wording and the pictures. Where scripts are blocked, as in some CI viewers, the terminal's view shows
 * instead. */
#include <stdlib.h>
#include <string.h>

#include "report/markup.h"
#include "report/printer.h"
#include "report/report.h"
#include "report/terminal.h"
#include "report/wording.h"
#include "results/finding.h"
#include "results/summary.h"
#include "results/verdict.h"
#include "util/files.h"

enum { MAX_PICTURE_BYTES = 16 << 20 /* in all */ };

#define EMBED(name, file)                                                                                    \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"harness/report/page/" file                           \
            "\"\n.byte 0\n.popsection");                                                                     \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(page_html, "page.html");
EMBED(page_css, "page.css");
EMBED(page_dom_js, "dom.js");
EMBED(page_figures_js, "figures.js");
EMBED(page_main_js, "main.js");

struct page {
    const json_t *summary;
    const char *folder;
    FILE *out;
    size_t pictures, picture_bytes;
};

/* Takes `text`. */
static json_t *taken(char *text)
{
    json_t *value = json_text(text);
    free(text);
    return value;
}

/* Prints the picture as an element, and returns its id. Null where it is missing, no PNG, or too large. */
static json_t *embed_picture(struct page *page, const char *finding_folder, const char *name)
{
    struct error ignored;
    size_t size = 0;
    char *path = summary_path_inside(finding_folder, name);
    char *data = path ? file_read(path, MAX_PICTURE_BYTES - page->picture_bytes, &size, &ignored) : NULL;
    json_t *id = json_null();
    if (data && g_str_has_prefix(data, "\x89PNG\r\n\x1a\n")) {
        id = json_textf("picture-%zu", ++page->pictures);
        page->picture_bytes += size;
        fprintf(page->out, "<img id=\"%s\" alt=\"\" src=\"data:image/png;base64,", json_string_value(id));
        markup_base64(page->out, data, size);
        fputs("\">\n", page->out);
    }
    free(data);
    free(path);
    return id;
}

static json_t *pictures_of(struct page *page, const json_t *finding)
{
    json_t *pictures = json_object(), *name;
    const char *role;
    char *folder = summary_finding_folder(page->folder, json_get_text(finding, "folder"));
    json_object_foreach (json_object_get(json_object_get(finding, "mismatch"), "images"), role, name)
        json_object_set_new(pictures, role, embed_picture(page, folder, json_string_value(name)));
    free(folder);
    return pictures;
}

static json_t *commands_of(const char *folder, const json_t *finding)
{
    static const struct {
        const char *label, *verb;
        const char *reference; /* only for a mismatch with this */
    } commands[] = {
        {"Replay", "replay", NULL},
        {"Shrink", "replay --shrink", NULL},
        {"Debug", "replay --gdb", NULL},
        {"Bug report", "report --markdown", NULL},
        {"Approve", "golden approve", "golden"},
    };
    json_t *rows = json_array();
    const char *reference = json_get_text(json_object_get(finding, "mismatch"), "reference");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        bool fits = !commands[i].reference || strcmp(commands[i].reference, reference) == 0;
        char *command = fits ? wording_command(commands[i].verb, folder, finding) : NULL;
        if (command)
            wording_add_row(rows, commands[i].label, command);
    }
    return rows;
}

static json_t *scenario_view(struct page *page, json_t *scenario)
{
    json_t *findings = json_object_get(scenario, "findings"), *missing = json_array(), *sweeps = json_array();
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        json_object_set_new(
            finding, "view",
            json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "standing", wording_finding_standing(finding), "rate",
                      taken(wording_rate(finding, scenario)), "facts", wording_facts(finding), "evidence",
                      wording_evidence(finding), "commands", commands_of(page->folder, finding), "pictures",
                      pictures_of(page, finding)));
    }
    for (size_t i = 0; i < json_array_size(json_object_get(scenario, "missing")); i++)
        json_array_append_new(
            missing, taken(wording_missing(json_array_get(json_object_get(scenario, "missing"), i))));
    for (size_t i = 0; i < json_array_size(json_object_get(scenario, "sweeps")); i++)
        json_array_append_new(sweeps,
                              taken(wording_sweep(json_array_get(json_object_get(scenario, "sweeps"), i))));
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "standing", wording_standing(scenario), "work",
                     taken(wording_work(scenario)), "missing", missing, "sweeps", sweeps, "coverage",
                     wording_coverage(scenario), "versions", wording_versions(scenario));
}

static void print_data(struct page *page)
{
    json_t *data = json_deep_copy(page->summary), *scenarios = json_object_get(data, "scenarios");
    fputs("<div hidden>\n", page->out);
    for (size_t i = 0; i < json_array_size(scenarios); i++)
        json_object_set_new(json_array_get(scenarios, i), "view",
                            scenario_view(page, json_array_get(scenarios, i)));
    AUTO_OBJECT struct summary *typed = object_from_json(&summary_shape, data);
    /* JavaScript would round a large seed. */
    json_object_set_new(data, "view",
                        json_pack("{s:i, s:o, s:o, s:o, s:s}", "status", verdict_exit_status(typed), "counts",
                                  taken(wording_counts(data)), "notes", wording_run_notes(data), "seed",
                                  json_textf("%lld", (long long)json_get_integer(data, "seed")), "time",
                                  text_seconds(json_get_number(data, "seconds")).text));
    fputs("</div>\n<script id=\"data\" type=\"application/json\">", page->out);
    markup_json(page->out, data);
    fputs("</script>", page->out);
    json_decref(data);
}

static void print_plain(struct page *page)
{
    struct printer screen;
    printer_to_memory(&screen);
    json_terminal_run(screen.out, page->summary, page->folder);
    char *text = printer_take(&screen);
    markup_text(page->out, text);
    free(text);
}

static void print_style(struct page *page)
{
    fputs(page_css, page->out);
}

static void print_scripts(struct page *page)
{
    fprintf(page->out, "%s\n%s\n%s", page_dom_js, page_figures_js, page_main_js);
}

/* In the order in which page.html has them. */
static const struct {
    const char *mark;
    void (*print)(struct page *page);
} slots[] = {
    {"{{style}}", print_style},
    {"{{plain}}", print_plain},
    {"{{data}}", print_data},
    {"{{scripts}}", print_scripts},
};

void html_print(FILE *out, const json_t *summary, const char *folder)
{
    struct page page = {.summary = summary, .folder = folder, .out = out};
    const char *rest = page_html, *mark;
    for (size_t i = 0; i < COUNT_OF(slots) && (mark = strstr(rest, slots[i].mark)); i++) {
        fwrite(rest, 1, (size_t)(mark - rest), out);
        slots[i].print(&page);
        rest = mark + strlen(slots[i].mark);
    }
    fputs(rest, out);
}
