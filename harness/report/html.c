#include "report/html.h"

#include "protocol/limits.h"
#include "report/embed.h"
#include "report/markup.h"
#include "report/terminal.h"
#include "report/wording_against.h"
#include "report/wording_inspection.h"
#include "report/wording_margin.h"
#include "report/wording_run.h"
#include "results/verdict.h"
#include "util/files.h"
#include "util/object_json.h"

EMBED(page_html, "page/page.html");
EMBED(page_css, "page/page.css");
EMBED(page_dom_js, "page/dom.js");
EMBED(page_figures_js, "page/figures.js");
EMBED(page_drift_js, "page/drift.js");
EMBED(page_main_js, "page/main.js");

struct page {
    const char *folder;
    GString *out;
    size_t pictures, picture_bytes;
};

/* Takes `text`. */
static json_t *taken(char *text)
{
    json_t *value = json_text(text);
    free(text);
    return value;
}

/* Takes `rows`. */
static json_t *taken_rows(struct rows rows)
{
    json_t *list = json_array();
    list_foreach (row, rows)
        json_array_append_new(list, object_to_json(row));
    rows_free(&rows);
    return list;
}

/* Prints the picture as an element, and returns its id. Null where it is missing, no PNG, or too large. */
static json_t *embed_picture(struct page *page, const char *finding_folder, const char *name)
{
    size_t size = 0;
    g_autofree char *path = summary_path_inside(finding_folder, name);
    g_autofree char *data =
        path ? file_read(path, MAX_PAGE_PICTURES - page->picture_bytes, &size, IGNORED) : NULL;
    if (!data || !g_str_has_prefix(data, "\x89PNG\r\n\x1a\n"))
        return json_null();
    json_t *id = json_textf("picture-%zu", ++page->pictures);
    page->picture_bytes += size;
    g_autofree char *digits = g_base64_encode((const guchar *)data, size);
    g_string_append_printf(page->out, "<img id=\"%s\" alt=\"\" src=\"data:image/png;base64,%s\">\n",
                           json_string_value(id), digits);
    return id;
}

static json_t *pictures_of(struct page *page, const struct finding *finding)
{
    json_auto_t *images = object_to_json(finding->mismatch ? finding->mismatch->images : NULL);
    json_t *pictures = json_object(), *name;
    const char *role;
    g_autofree char *folder = summary_finding_folder(page->folder, finding->folder);
    json_object_foreach (images, role, name)
        json_object_set_new(pictures, role, embed_picture(page, folder, json_string_value(name)));
    return pictures;
}

static struct rows commands_of(const char *folder, const struct finding *finding)
{
    struct rows rows = {0};
    rows_take(&rows, "Replay", wording_command("replay", folder, finding));
    rows_take(&rows, "Shrink", wording_command("replay --shrink", folder, finding));
    rows_take(&rows, "Debug", wording_command("replay --gdb", folder, finding));
    rows_take(&rows, "Bug report", wording_command("report --markdown", folder, finding));
    if (finding->mismatch && finding->mismatch->reference == REFERENCE_GOLDEN)
        rows_take(&rows, "Approve", wording_command("golden approve", folder, finding));
    return rows;
}

static json_t *finding_view(struct page *page, const struct finding *finding, const struct result *result)
{
    struct rows evidence = {0};
    wording_evidence(&evidence, finding, SIZE_MAX);
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "standing", wording_finding_standing(finding), "rate",
                     taken(wording_rate(finding, result)), "facts", taken_rows(wording_facts(finding)),
                     "evidence", taken_rows(evidence), "commands",
                     taken_rows(commands_of(page->folder, finding)), "pictures", pictures_of(page, finding));
}

static json_t *nearness_view(struct nearness nearness, bool exceeded)
{
    return json_pack("{s:o, s:o}", "used", taken(wording_used(nearness.used, exceeded)), "reading",
                     taken(wording_reading(nearness)));
}

static json_t *margin_view(const struct margin *margin)
{
    json_t *view = nearness_view(NEARNESS_IN(margin), margin->exceeded), *runs = json_array();
    list_foreach (run, margin->runs)
        json_array_append_new(runs, nearness_view(NEARNESS_IN(run), run->exceeded));
    json_object_set_new(view, "runs", runs);
    json_object_set_new(view, "reference", json_text(reference_phrases[margin->reference]));
    return view;
}

static json_t *against_view(const struct result *result, const char *folder)
{
    AUTO(sides) sides = wording_against_sides(result, SIZE_MAX);
    json_t *table = json_array();
    list_foreach (side, sides)
        json_array_append_new(table, object_to_json(side));
    return json_pack("{s:o, s:o, s:o}", "facts", taken_rows(wording_against_facts(result, SIZE_MAX)), "sides",
                     table, "commands", taken_rows(wording_against_commands(result, folder)));
}

static json_t *inspection_view(const struct result *result)
{
    AUTO(titled_stacks) threads = wording_inspection_threads(result->inspection);
    json_t *stacks = json_array();
    list_foreach (thread, threads)
        json_array_append_new(stacks, object_to_json(thread));
    return json_pack("{s:o, s:o}", "facts", taken_rows(wording_inspection_facts(result)), "threads", stacks);
}

static json_t *result_view(const struct result *result)
{
    json_t *missing = json_array(), *sweeps = json_array();
    list_foreach (expectation, result->missing)
        json_array_append_new(missing, taken(wording_missing(expectation)));
    list_foreach (sweep, result->sweeps)
        json_array_append_new(sweeps, taken(wording_sweep(sweep)));
    struct rows coverage = {0};
    wording_coverage(&coverage, result);
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "standing", standing_names[standing_of(result)],
                     "work", taken(wording_work(result)), "missing", missing, "sweeps", sweeps, "coverage",
                     taken_rows(coverage), "versions", taken_rows(wording_versions(result->environment)));
}

static json_t *run_view(const struct summary *summary)
{
    AUTO(strings) sentences = wording_run_notes(summary);
    json_t *notes = json_array();
    list_foreach (sentence, sentences)
        json_array_append_new(notes, json_text(sentence));
    /* JavaScript would round a large seed. */
    return json_pack("{s:i, s:o, s:o, s:o, s:s}", "status", verdict_exit_status(summary), "counts",
                     taken(wording_counts(summary)), "notes", notes, "seed",
                     summary_has_seed(summary) ? json_textf("%" PRId64, summary->seed) : json_null(), "time",
                     text_seconds(summary->seconds).text);
}

static void print_data(struct page *page, const struct summary *summary)
{
    json_auto_t *data = object_to_json(summary);
    g_string_append(page->out, "<div hidden>\n");
    for (size_t i = 0; i < summary->scenarios.count; i++) {
        const struct result *result = summary->scenarios.items[i];
        json_t *scenario = json_array_get(json_object_get(data, "scenarios"), i);
        for (size_t j = 0; j < result->findings.count; j++)
            json_object_set_new(json_array_get(json_object_get(scenario, "findings"), j), "view",
                                finding_view(page, result->findings.items[j], result));
        for (size_t j = 0; j < result->margins.count; j++)
            json_object_set_new(json_array_get(json_object_get(scenario, "margins"), j), "view",
                                margin_view(result->margins.items[j]));
        json_object_set_new(scenario, "view", result_view(result));
        if (wording_has_against(result))
            json_object_set_new(json_object_get(scenario, "view"), "against",
                                against_view(result, page->folder));
        /* The view has the threads, folded, in place of each one. */
        if (result->inspection && json_object_del(scenario, "inspection") == 0)
            json_object_set_new(json_object_get(scenario, "view"), "inspection", inspection_view(result));
    }
    json_object_set_new(data, "view", run_view(summary));
    g_string_append(page->out, "</div>\n<script id=\"data\" type=\"application/json\">");
    markup_json(page->out, data);
    g_string_append(page->out, "</script>");
}

char *html_text(const struct summary *summary, const char *folder)
{
    /* What lies around the page's four marks: {{style}}, {{plain}}, {{data}} and {{scripts}}. */
    g_auto(GStrv) around = g_regex_split_simple("\\{\\{[a-z]+\\}\\}", page_html, 0, 0);
    g_autoptr(GString) plain = g_string_new("");
    terminal_run((struct printer){.text = plain}, summary, folder);
    GString *out = g_string_new("");
    g_string_append_printf(out, "%s%s%s", around[0], page_css, around[1]);
    markup_text(out, plain->str);
    g_string_append(out, around[2]);
    print_data(&(struct page){.folder = folder, .out = out}, summary);
    g_string_append_printf(out, "%s%s\n%s\n%s\n%s%s", around[3], page_dom_js, page_figures_js, page_drift_js,
                           page_main_js, around[4]);
    return g_string_free(out, false);
}
