#include "detect/draft.h"

#include <stdlib.h>
#include <string.h>

#include "util/files.h"
#include "util/seeds.h"

char *draft_module_stem(const char *module)
{
    size_t length = strcspn(module, ".");
    for (size_t at = 1; at + 1 < length; at++) {
        const char *rest = module + at + 1;
        bool version = strchr("0123456789", rest[rest[0] == 'r']) != NULL;
        if (module[at] == '-' && (version || strspn(rest, "0123456789abcdef") >= 8))
            length = at;
    }
    return g_strdup_printf("%.*s", (int)length, module);
}

static json_t *make_id(const json_t *finding, const char *first, const char *second)
{
    uint64_t hash = hash_text(hash_text(hash_text(ID_SCHEME, json_get_text(finding, "kind")), first), second);
    return json_textf("%08x", (unsigned)(hash >> 32));
}

void draft_identify(json_t *finding, const char *first, const char *second)
{
    json_object_set_new(finding, "id", make_id(finding, first, second));
    json_object_set_new(finding, "aliases", json_array());
}

void draft_regroup(json_t *finding, const char *first, const char *second)
{
    json_t *place = json_copy(finding);
    draft_identify(finding, first, second);
    draft_absorb_ids(finding, place);
    json_object_set_new(finding, "places", json_array());
    json_decref(place);
}

static const char *nearest_name(const struct trace *trace, int at)
{
    while (at >= 0 && !*trace_function(trace, at))
        at = trace_next_library_frame(trace, at);
    return trace_function(trace, at);
}

static void identify_by_place(json_t *finding, const struct trace *trace, int culprit)
{
    const json_t *frame = trace_frame(trace, culprit), *python = json_array_get(trace->python_frames, 0);
    char *module = draft_module_stem(json_get_text(frame, "module"));
    /* With no name at all, only the Python line that made the call tells two bugs in one library apart. */
    char *python_place = g_strdup_printf("%s:%s:%lld", path_name(json_get_text(python, "file")),
                                         json_get_text(python, "function"),
                                         frame ? (long long)json_get_integer(python, "line") : 0);
    const char *name = nearest_name(trace, culprit);
    draft_identify(finding, module, *name ? name : python_place);
    /* And within one build, the offset joins the lines that reach one bug. */
    if (frame && !*trace_function(trace, culprit)) {
        char *label = trace_label(trace, culprit);
        json_array_append_new(json_list(finding, "aliases"), make_id(finding, module, label));
        free(label);
    }
    free(python_place);
    free(module);
}

json_t *draft_new(const char *kind, const struct trace *trace, int culprit)
{
    json_t *finding = json_pack(
        "{sssssis[]sssbsbsisbsO?sO?sO?sOsOs[]s[]}", "id", "", "kind", kind, "id_scheme", ID_SCHEME, "aliases",
        "title", "", "expected", false, "minor", false, "hits", 0, "confirmed", false, "culprit",
        trace_frame(trace, culprit), "caller", trace_frame(trace, trace_caller(trace, culprit)), "python",
        trace->python, "stack", trace->frames, "python_stack", trace->python_frames, "details", "notes");
    if (trace->test)
        json_object_set_new(finding, "test", json_text(trace->test));
    identify_by_place(finding, trace, culprit);
    return finding;
}

static json_t *format_text(const char *format, va_list args)
{
    char *text = g_strdup_vprintf(format, args);
    json_t *value = json_text(text);
    free(text);
    return value;
}

void draft_title(json_t *finding, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_object_set_new(finding, "title", format_text(format, args));
    va_end(args);
}

void draft_detail(json_t *finding, const char *label, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_append_once(json_list(finding, "details"),
                     json_pack("{ssso}", "label", label, "text", format_text(format, args)));
    va_end(args);
}

void draft_note(json_t *finding, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_append_once(json_list(finding, "notes"), format_text(format, args));
    va_end(args);
}

void draft_add_stack(json_t *finding, const struct trace *trace, const char *title)
{
    json_array_append_new(json_list(finding, "stacks"), trace_titled(trace, title));
}

bool draft_is(const json_t *finding, const char *kind)
{
    return strcmp(json_get_text(finding, "kind"), kind) == 0;
}

static void add_alias(json_t *finding, json_t *id)
{
    json_t *aliases = json_list(finding, "aliases");
    if (json_array_size(aliases) < MAX_ALIASES && !json_equal(id, json_object_get(finding, "id")))
        json_append_once(aliases, json_copy(id));
}

void draft_absorb_ids(json_t *finding, const json_t *other)
{
    const json_t *aliases = json_object_get(other, "aliases");
    add_alias(finding, json_object_get(other, "id"));
    for (size_t i = 0; i < json_array_size(aliases); i++)
        add_alias(finding, json_array_get(aliases, i));
}
