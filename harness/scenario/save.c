#include "scenario/save.h"

#include <yaml.h>

#include "scenario/keys.h"
#include "scenario/value.h"
#include "util/files.h"
#include "util/object_json.h"

/* `marked` starts a relative path with "./" where it could be taken for a command or an option. */
static json_t *describe_path(const char *path, const char *folder, bool marked)
{
    if (text_equals(path, folder))
        return json_string(marked ? "./" : ".");
    const char *inside = path ? path_below(folder, path) : NULL;
    if (!inside)
        return json_string_nocheck(path);
    inside += strspn(inside, "/");
    g_autofree char *text = g_strconcat(marked || *inside == '~' || !*inside ? "./" : "", inside, NULL);
    return json_string_nocheck(text);
}

static json_t *describe_texts(enum key_type type, const struct strings *texts, const char *folder)
{
    json_t *list = json_array();
    list_foreach (text, *texts)
        json_array_append_new(list, type == KEY_PATHS    ? describe_path(text, folder, false)
                                    : type == KEY_PARAMS ? json_loads(text, 0, NULL)
                                                         : json_string_nocheck(text));
    return list;
}

static json_t *describe_program(const struct scenario *scenario, const char *folder)
{
    json_t *list = describe_texts(KEY_PROGRAM, &scenario->program, folder);
    if (scenario->program.count && !scenario->directory && path_exists(scenario->program.items[0]) &&
        (!scenario->is_command || strchr(scenario->program.items[0], '/')))
        json_array_set_new(list, 0, describe_path(scenario->program.items[0], folder, true));
    return list;
}

static json_t *describe_environment(const struct strings *variables)
{
    json_t *mapping = json_object();
    list_foreach (variable, *variables) {
        g_auto(GStrv) pair = g_strsplit(variable, "=", 2);
        json_object_set_new_nocheck(mapping, pair[0], json_string_nocheck(pair[0] && pair[1] ? pair[1] : ""));
    }
    return mapping;
}

static json_t *describe_order(const struct numbers *order)
{
    json_t *list = json_array();
    list_foreach (number, *order)
        json_array_append_new(list, json_integer(number));
    return list;
}

/* Jansson sets nothing under a NULL key, which leaves an empty mapping empty. */
static json_t *describe_tolerance(const struct bounds_given *bounds)
{
    json_t *outputs = bounds->count ? json_object() : NULL;
    list_foreach (bound, *bounds)
        json_object_set_new(json_table(outputs, bound->output), bound->name,
                            text_equals(bound->name, "top_k")
                                ? json_integer((json_int_t)MIN(bound->value, 0x1p62))
                                : json_real(bound->value));
    return outputs;
}

static json_t *describe_expect(const struct expectations *expectations)
{
    json_t *list = json_array();
    list_foreach (expectation, *expectations) {
        json_auto_t *members = object_to_json(expectation), *ordered = json_object();
        list_foreach (key, expectation->keys)
            json_object_set(ordered, key, json_object_get(members, key));
        json_object_update_missing(ordered, members);
        json_array_append(list, ordered);
    }
    return list;
}

static json_t *describe_kinds(uint32_t bits)
{
    json_t *list = json_array();
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        if (bits >> kind & 1)
            json_array_append_new(list, json_string(finding_kinds[kind].name));
    return list;
}

static json_t *describe_ways(uint32_t bits)
{
    json_t *list = json_array();
    for (enum way way = WAY_NONE + 1; way < WAY_COUNT; way++)
        if (bits & WAY_BIT(way))
            json_array_append_new(list, json_string(ways[way].name));
    return list;
}

/* A member that is an enum or a whole number, of either width. */
static uint64_t number_at(const struct key *key, const void *member)
{
    return key->size == sizeof(uint32_t) ? *(const uint32_t *)member : *(const uint64_t *)member;
}

/* A new value, whose strings may be any bytes; or NULL where there is nothing to write. */
static json_t *describe_key(const struct key *key, const struct scenario *scenario, const char *folder)
{
    const void *member = G_STRUCT_MEMBER_P(scenario, key->offset);
    switch (key->type) {
    case KEY_FLAG:
        return json_boolean(*(const bool *)member);
    case KEY_COUNT:
        return json_integer((json_int_t)number_at(key, member));
    case KEY_CHOICE:
    case KEY_CHURN:
        return json_string(key->words[number_at(key, member)]);
    case KEY_DURATION:
        return json_textf("%ss", value_format_number(*(const double *)member).text);
    case KEY_SIZE:
    case KEY_MIN_SIZE:
        if (key->type == KEY_MIN_SIZE && !scenario->oom.has_min_size)
            return NULL;
        return json_string(value_format_size(number_at(key, member)).text);
    case KEY_SHARE:
        return json_real(*(const double *)member);
    case KEY_BURST:
        return scenario->oom.burst == BURST_FOREVER ? json_string("forever")
                                                    : json_integer(scenario->oom.burst);
    case KEY_SITE:
        return json_string(text_hex(number_at(key, member)).text);
    case KEY_TEXT:
        return json_string_nocheck(*(char *const *)member);
    case KEY_LIBRARY:
        return json_string_nocheck(member);
    case KEY_PATH:
    case KEY_WORKLOAD:
    case KEY_PYTHON:
        return describe_path(*(char *const *)member, folder, key->type == KEY_PYTHON);
    case KEY_NAMES:
    case KEY_PATHS:
    case KEY_PARAMS:
        return describe_texts(key->type, member, folder);
    case KEY_PROGRAM:
    case KEY_COMMAND:
        return scenario->is_command == (key->type == KEY_COMMAND) ? describe_program(scenario, folder) : NULL;
    case KEY_ENVIRONMENT:
        return describe_environment(member);
    case KEY_ORDER:
        return describe_order(member);
    case KEY_TOLERANCE:
        return describe_tolerance(member);
    case KEY_EXPECT:
        return describe_expect(member);
    case KEY_KINDS:
        return describe_kinds(*(const uint32_t *)member);
    case KEY_PROVOKE:
        return describe_ways(*(const uint32_t *)member);
    }
    return NULL;
}

/* The keys of `scenario` that differ from those of `defaults`. */
static json_t *describe(const struct key *keys, const struct scenario *scenario,
                        const struct scenario *defaults, const char *folder)
{
    json_t *mapping = json_object();
    for (const struct key *key = keys; key->name; key++) {
        if (key->mode && key->mode != scenario->oom.mode)
            continue;
        json_auto_t *value = key->section ? describe(key->section, scenario, defaults, folder)
                                          : describe_key(key, scenario, folder);
        json_auto_t *usual = key->section ? json_object() : describe_key(key, defaults, folder);
        if (value && (key->mode == FAULT_BUDGET || !json_equal(value, usual)))
            json_object_set(mapping, key->name, value);
    }
    return mapping;
}

static bool emit_scalar(yaml_emitter_t *emitter, const char *tag, const char *text, yaml_scalar_style_t style)
{
    yaml_event_t event;
    return yaml_scalar_event_initialize(&event, NULL, (yaml_char_t *)tag, (yaml_char_t *)text, -1, !tag, !tag,
                                        style) &&
           yaml_emitter_emit(emitter, &event);
}

static bool emit_text(yaml_emitter_t *emitter, const char *text)
{
    if (!g_utf8_validate(text, -1, NULL)) {
        g_autofree char *encoded = g_base64_encode((const guchar *)text, strlen(text));
        return emit_scalar(emitter, "tag:yaml.org,2002:binary", encoded, YAML_PLAIN_SCALAR_STYLE);
    }
    struct scalar meaning;
    bool plain =
        value_resolve(text, &meaning, IGNORED) && meaning.type == SCALAR_TEXT && !text_equals(text, "<<");
    /* Only double quotes keep every kind of line break. */
    for (const char *at = text; *at; at++)
        plain &= g_ascii_isprint(*at);
    return emit_scalar(emitter, NULL, text,
                       plain ? YAML_PLAIN_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE);
}

static bool emit_literal(yaml_emitter_t *emitter, const json_t *value)
{
    g_autofree char *text = NULL;
    if (json_is_real(value)) {
        struct short_text number = value_format_number(json_real_value(value));
        text = g_strdup_printf("%s%s", number.text, strpbrk(number.text, ".e") ? "" : ".0");
    } else {
        text = json_dumps(value, JSON_ENCODE_ANY);
    }
    return text && emit_scalar(emitter, NULL, text, YAML_PLAIN_SCALAR_STYLE);
}

static bool emit_value(yaml_emitter_t *emitter, json_t *value, int depth)
{
    yaml_event_t event;
    if (json_is_string(value))
        return emit_text(emitter, json_string_value(value));
    if (json_is_array(value)) {
        bool block = depth == 1 && json_is_object(json_array_get(value, 0));
        yaml_sequence_style_t style = block ? YAML_BLOCK_SEQUENCE_STYLE : YAML_FLOW_SEQUENCE_STYLE;
        bool ok = yaml_sequence_start_event_initialize(&event, NULL, NULL, true, style) &&
                  yaml_emitter_emit(emitter, &event);
        for (size_t i = 0; ok && i < json_array_size(value); i++)
            ok = emit_value(emitter, json_array_get(value, i), depth + 1);
        return ok && yaml_sequence_end_event_initialize(&event) && yaml_emitter_emit(emitter, &event);
    }
    if (!json_is_object(value))
        return emit_literal(emitter, value);
    bool ok = yaml_mapping_start_event_initialize(
                  &event, NULL, NULL, true, depth ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE) &&
              yaml_emitter_emit(emitter, &event);
    for (void *at = json_object_iter(value); ok && at; at = json_object_iter_next(value, at))
        ok = emit_text(emitter, json_object_iter_key(at)) &&
             emit_value(emitter, json_object_iter_value(at), depth + 1);
    return ok && yaml_mapping_end_event_initialize(&event) && yaml_emitter_emit(emitter, &event);
}

static int append_output(void *out, unsigned char *bytes, size_t size)
{
    return g_string_append_len(out, (char *)bytes, (gssize)size) != NULL;
}

static bool emit_document(GString *out, json_t *root)
{
    yaml_emitter_t emitter;
    yaml_event_t event;
    if (!yaml_emitter_initialize(&emitter))
        return false;
    yaml_emitter_set_output(&emitter, append_output, out);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_width(&emitter, -1);
    bool ok = yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) &&
              yaml_emitter_emit(&emitter, &event) &&
              yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true) &&
              yaml_emitter_emit(&emitter, &event) && emit_value(&emitter, root, 0) &&
              yaml_document_end_event_initialize(&event, true) && yaml_emitter_emit(&emitter, &event) &&
              yaml_emitter_flush(&emitter);
    yaml_emitter_delete(&emitter);
    return ok;
}

static void write_comment(GString *out, const char *comment)
{
    g_autofree char *valid = text_valid_utf8(comment, strlen(comment));
    for (const char *at = valid; *at; at += *at == '\n') {
        g_string_append(out, *at == '\n' ? "#" : "# ");
        for (; *at && *at != '\n'; at = g_utf8_next_char(at)) {
            /* YAML would refuse these in a comment, or take them for a line's end. */
            gunichar c = g_utf8_get_char(at);
            bool unfit = g_unichar_iscntrl(c) || c == 0x2028 || c == 0x2029 || c == 0xfffe || c == 0xffff;
            g_string_append_unichar(out, unfit ? ' ' : c);
        }
        g_string_append_c(out, '\n');
    }
}

char *scenario_format(const struct scenario *scenario, const char *path, const char *comment)
{
    g_autofree char *stem = path_stem(path), *absolute = path_absolute(path), *folder = path_folder(absolute);
    AUTO_OBJECT struct scenario *defaults = scenario_new(stem);
    json_auto_t *root = describe(scenario_keys, scenario, defaults, folder);
    /* `oom` with no mode would mean a sweep, even where the mode is the default, none. */
    json_object_set_new(json_object_get(root, "oom"), "mode",
                        json_string(fault_mode_names[scenario->oom.mode]));
    g_autoptr(GString) out = g_string_new("");
    write_comment(out, comment ? comment : "");
    return emit_document(out, root) ? g_strdup(out->str) : NULL;
}

bool scenario_save(const struct scenario *scenario, const char *path, const char *comment, struct error *err)
{
    g_autofree char *text = scenario_format(scenario, path, comment);
    return text ? file_write(path, text, strlen(text), err)
                : error_set(err, "cannot write %s: out of memory", path);
}
