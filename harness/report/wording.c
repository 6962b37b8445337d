/* wording_finding.c: phrases about one finding. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "report/printer.h"
#include "report/wording.h"
#include "results/finding.h"
#include "util/files.h"

enum { LONG_NAME = 60, SHOWN_PLACES = 4 };

void wording_add_row(json_t *rows, const char *label, char *text)
{
    if (text[0])
        json_array_append_new(rows,
                              json_pack("{s:o, s:o}", "label", json_text(label), "text", json_text(text)));
    free(text);
}

char *wording_frame(const json_t *frame)
{
    const char *function = json_get_text(frame, "function"), *module = json_get_text(frame, "module");
    if (function[0])
        return g_strdup(function);
    if (!json_is_integer(json_object_get(frame, "offset")))
        return g_strdup(module[0] ? module : "?");
    return g_strdup_printf("%s%s0x%llx", module, module[0] ? "+" : "",
                           (unsigned long long)json_get_integer(frame, "offset"));
}

/* Template arguments can fill a screen, and the stacks keep them. */
static char *short_frame(const json_t *frame)
{
    char *name = wording_frame(frame);
    if (strlen(name) <= LONG_NAME || !json_get_text(frame, "function")[0])
        return name;
    char *bare = function_bare_name(name), *clipped = text_clip(bare[0] ? bare : name, 2 * LONG_NAME);
    free(bare);
    free(name);
    return clipped;
}

static char *source_line(const char *file, const json_t *frame)
{
    int64_t line = json_get_integer(frame, "line");
    return line > 0 ? g_strdup_printf("%s:%lld", file, (long long)line) : g_strdup(file);
}

static char *python_place(const char *file, const json_t *frame)
{
    const char *function = json_get_text(frame, "function");
    char *line = source_line(file, frame);
    char *text = g_strdup_printf("%s%s%s", line, line[0] && function[0] ? " in " : "", function);
    free(line);
    return text;
}

/* A library's file from its package on, and any other by name. The stacks keep whole paths. */
static const char *short_path(const char *file)
{
    const char *packages = strstr(file, "-packages/"), *name = path_name(file);
    if (packages)
        return packages + strlen("-packages/");
    if (name > file && g_str_has_prefix(name, "__"))
        for (name--; name > file && name[-1] != '/';)
            name--;
    return name;
}

/* The module, unless the frame's name already has it, and the source line. */
static char *frame_place(const json_t *frame)
{
    const char *module = json_get_text(frame, "function")[0] ? json_get_text(frame, "module") : "";
    const char *file = path_name(json_get_text(frame, "file"));
    char *line = file[0] ? source_line(file, frame) : g_strdup("");
    char *place = g_strdup_printf("%s%s%s", module, module[0] && line[0] ? ", " : "", line);
    free(line);
    return place;
}

char *wording_stacks(const json_t *owner)
{
    struct printer text;
    printer_to_memory(&text);
    const json_t *native = json_object_get(owner, "stack"), *python = json_object_get(owner, "python_stack");
    for (size_t i = 0; i < json_array_size(native); i++) {
        char *name = wording_frame(json_array_get(native, i)),
             *place = frame_place(json_array_get(native, i));
        print_text(&text, STYLE_PLAIN, place[0] ? "#%-3zu%s  (%s)" : "#%-3zu%s%s", i, name, place);
        print_end(&text);
        free(place);
        free(name);
    }
    for (size_t i = 0; i < json_array_size(python); i++) {
        const json_t *frame = json_array_get(python, i);
        char *place = python_place(json_get_text(frame, "file"), frame);
        print_text(&text, STYLE_PLAIN, "py  %s", place);
        print_end(&text);
        free(place);
    }
    return printer_take(&text);
}

char *wording_rate(const json_t *finding, const json_t *scenario)
{
    long long hits = json_get_integer(finding, "hits"), trials = json_get_integer(scenario, "trials");
    double after = json_get_number(finding, "first_after");
    char *count = trials >= hits
                      ? g_strdup_printf("%lld of %lld trial%s", hits, trials, wording_plural(trials))
                      : g_strdup_printf("%lld trial%s", hits, wording_plural(hits));
    if (after <= 0)
        return count;
    char *text =
        g_strdup_printf("%s, first after %s", count, after < 0.001 ? "under 1 ms" : text_seconds(after).text);
    free(count);
    return text;
}

const char *wording_finding_standing(const json_t *finding)
{
    return json_finding_fails(finding)          ? "failed"
           : json_get_flag(finding, "expected") ? "expected"
           : json_get_flag(finding, "minor")    ? "minor"
                                                : "known";
}

static void add_frame(json_t *rows, const char *label, const json_t *frame)
{
    if (!json_is_object(frame))
        return;
    char *place = frame_place(frame);
    wording_add_row(rows, label, short_frame(frame));
    json_object_set_new(json_array_get(rows, json_array_size(rows) - 1), "aside", json_text(place));
    free(place);
}

static char *places_of(const json_t *finding)
{
    const json_t *places = json_object_get(finding, "places");
    size_t count = json_array_size(places);
    struct printer text;
    printer_to_memory(&text);
    for (size_t i = 0; count > 1 && i < count && i < SHOWN_PLACES; i++) {
        char *name = short_frame(json_array_get(places, i));
        print_text(&text, STYLE_PLAIN, "%s%s", i ? ", " : "", name);
        free(name);
    }
    if (count > SHOWN_PLACES)
        print_text(&text, STYLE_PLAIN, " and %zu more", count - SHOWN_PLACES);
    return printer_take(&text);
}

json_t *wording_facts(const json_t *finding)
{
    json_t *rows = json_array();
    add_frame(rows, "culprit", json_object_get(finding, "culprit"));
    add_frame(rows, "called by", json_object_get(finding, "caller"));
    const json_t *python = json_object_get(finding, "python"),
                 *mismatch = json_object_get(finding, "mismatch");
    wording_add_row(rows, "python", python_place(short_path(json_get_text(python, "file")), python));
    wording_add_row(rows, "test", g_strdup(json_get_text(finding, "test")));
    wording_add_row(rows, "difference", g_strdup(json_get_text(mismatch, "summary")));
    if (json_array_size(json_object_get(mismatch, "order")) > 1)
        wording_add_row(rows, "order", wording_join(json_object_get(mismatch, "order"), ", then "));
    const json_t *details = json_object_get(finding, "details");
    for (size_t i = 0; i < json_array_size(details); i++) {
        const json_t *detail = json_array_get(details, i);
        wording_add_row(rows, json_get_text(detail, "label"), g_strdup(json_get_text(detail, "text")));
    }
    wording_add_row(rows, "seen in", places_of(finding));
    wording_add_row(rows, "known", g_strdup(json_get_text(finding, "known")));
    return rows;
}

/* A string as it is, and any other value as JSON. */
static char *value_text(const json_t *owner, const char *key, const char *absent)
{
    const json_t *value = json_object_get(owner, key);
    if (!value || json_is_null(value))
        return g_strdup(absent);
    char *text = json_is_string(value) ? g_strdup(json_string_value(value))
                                       : json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    return text ? text : g_strdup(absent);
}

static char *wait_in_words(const json_t *wait)
{
    char *thread = value_text(wait, "thread", "a thread"), *holder = value_text(wait, "held_by", "");
    const char *lock = json_get_text(wait, "waits_for");
    char *text = !holder[0] ? g_strdup_printf("%s waits for %s", thread, lock)
                 : strcmp(holder, thread) == 0
                     ? g_strdup_printf("%s waits for %s, which it holds itself", thread, lock)
                     : g_strdup_printf("%s waits for %s, held by %s", thread, lock, holder);
    free(holder);
    free(thread);
    return text;
}

static char *attribute_in_words(const json_t *attribute)
{
    char *actual = value_text(attribute, "actual", "absent"),
         *expected = value_text(attribute, "expected", "absent");
    const char *owner = json_get_text(attribute, "operator"), *type = json_get_text(attribute, "type");
    char *text = g_strdup_printf("%s%s%s%s%s%s is %s, should be %s", owner, owner[0] ? "." : "",
                                 json_get_text(attribute, "name"), type[0] ? " (" : "", type,
                                 type[0] ? ")" : "", actual, expected);
    free(expected);
    free(actual);
    return text;
}

json_t *wording_evidence(const json_t *finding)
{
    json_t *rows = json_array();
    const json_t *cycle = json_object_get(finding, "cycle");
    const json_t *attributes = json_object_get(json_object_get(finding, "mismatch"), "attributes");
    for (size_t i = 0; i < json_array_size(cycle); i++)
        wording_add_row(rows, i ? "" : "cycle", wait_in_words(json_array_get(cycle, i)));
    for (size_t i = 0; i < json_array_size(attributes); i++)
        wording_add_row(rows, i ? "" : "attributes", attribute_in_words(json_array_get(attributes, i)));
    return rows;
}

char *wording_command(const char *verb, const char *folder, const json_t *finding)
{
    const char *inside = json_get_text(finding, "folder");
    if (!folder || !inside[0])
        return NULL;
    /* Someone who typed build/gilroy has no gilroy on their PATH. */
    const char *typed = program_invocation_name;
    char *program =
        text_shell_quote(typed[0] != '/' && g_str_has_suffix(typed, "/gilroy") ? typed : "gilroy");
    char *path = g_strdup_printf("%s%s%s%s", folder[0] == '-' ? "./" : "", folder,
                                 g_str_has_suffix(folder, "/") ? "" : "/", inside);
    char *word = text_shell_quote(path), *command = g_strdup_printf("%s %s %s", program, verb, word);
    free(word);
    free(path);
    free(program);
    return command;
}
