/* save.c: writes a scenario by the table of keys, through libyaml's emitter. */
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "scenario/encoding.h"
#include "scenario/keys.h"
#include "scenario/value.h"
#include "util/files.h"

/* The keys of `field.scenario` that differ from those of `defaults`. */
static json_t *describe(struct field field, struct scenario *defaults, const struct key *keys)
{
    json_t *mapping = json_object();
    for (const struct key *key = keys; key->name; key++) {
        json_t *value = NULL, *usual = NULL;
        if (key->section) {
            value = describe(field, defaults, key->section);
            usual = json_object();
        } else if (!key->mode || key->mode == field.scenario->oom.mode) {
            struct field other = {key, defaults, (char *)defaults + key->offset, .folder = field.folder};
            field.key = key;
            field.member = (char *)field.scenario + key->offset;
            value = key->type->write(&field);
            usual = key->mode == FAULT_BUDGET ? NULL : key->type->write(&other);
        }
        if (value && !json_equal(value, usual))
            json_object_set(mapping, key->name, value);
        json_decref(value);
        json_decref(usual);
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
    if (!encoding_is_utf8(text)) {
        char *encoded = encoding_to_base64(text);
        bool ok = emit_scalar(emitter, "tag:yaml.org,2002:binary", encoded, YAML_PLAIN_SCALAR_STYLE);
        free(encoded);
        return ok;
    }
    struct error ambiguous;
    json_t *meaning = value_resolve(text, &ambiguous);
    bool plain = json_is_string(meaning) && strcmp(text, "<<") != 0;
    json_decref(meaning);
    /* Only double quotes keep every kind of line break. */
    for (const char *at = text; *at; at++)
        plain &= *at >= ' ' && *at <= '~';
    return emit_scalar(emitter, NULL, text,
                       plain ? YAML_PLAIN_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE);
}

static bool emit_literal(yaml_emitter_t *emitter, const json_t *value)
{
    char *text = NULL;
    if (json_is_real(value)) {
        struct short_text number = value_format_number(json_real_value(value));
        text = g_strdup_printf("%s%s", number.text, strpbrk(number.text, ".e") ? "" : ".0");
    } else {
        text = json_dumps(value, JSON_ENCODE_ANY);
    }
    bool ok = text && emit_scalar(emitter, NULL, text, YAML_PLAIN_SCALAR_STYLE);
    free(text);
    return ok;
}

static bool emit_value(yaml_emitter_t *emitter, json_t *value, int depth)
{
    yaml_event_t event;
    if (json_is_string(value))
        return emit_text(emitter, json_string_value(value));
    if (json_is_array(value)) {
        bool block = depth == 1 && json_is_object(json_array_get(value, 0));
        bool ok =
            yaml_sequence_start_event_initialize(
                &event, NULL, NULL, true, block ? YAML_BLOCK_SEQUENCE_STYLE : YAML_FLOW_SEQUENCE_STYLE) &&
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

static bool emit_document(FILE *out, json_t *root)
{
    yaml_emitter_t emitter;
    yaml_event_t event;
    if (!yaml_emitter_initialize(&emitter))
        return false;
    yaml_emitter_set_output_file(&emitter, out);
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

/* The length of a character that YAML would refuse in a comment or take for a line's end; else 0. */
static size_t unprintable_length(const unsigned char *at)
{
    if (*at < ' ' || *at == 0x7f)
        return 1;
    if (*at == 0xc2 && at[1] < 0xa0)
        return 2;
    bool separator = *at == 0xe2 && at[1] == 0x80 && (at[2] == 0xa8 || at[2] == 0xa9);
    return separator || (*at == 0xef && at[1] == 0xbf && at[2] >= 0xbe) ? 3 : 0;
}

static void write_comment(FILE *out, const char *comment)
{
    char *valid = text_valid_utf8(comment, strlen(comment));
    for (const char *at = valid; *at; at += *at == '\n') {
        fputs(*at == '\n' ? "#" : "# ", out);
        while (*at && *at != '\n') {
            size_t skipped = unprintable_length((const unsigned char *)at);
            fputc(skipped ? ' ' : *at, out);
            at += skipped ? skipped : 1;
        }
        fputc('\n', out);
    }
    free(valid);
}

char *scenario_format(const struct scenario *scenario, const char *path, const char *comment)
{
    char *stem = path_stem(path), *absolute = path_absolute(path), *folder = path_folder(absolute);
    struct scenario *defaults = scenario_new(stem), shallow = *scenario;
    json_t *root = describe((struct field){.scenario = &shallow, .folder = folder}, defaults, scenario_keys);
    /* `oom` with no mode would mean a sweep, even where the mode is the default, none. */
    json_object_set_new(json_object_get(root, "oom"), "mode",
                        json_string(fault_mode_names[scenario->oom.mode]));
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out && comment)
        write_comment(out, comment);
    bool ok = out && emit_document(out, root);
    if ((out && fclose(out) != 0) || !ok) {
        free(text);
        text = NULL;
    }
    json_decref(root);
    scenario_free(defaults);
    free(folder);
    free(absolute);
    free(stem);
    return text;
}

bool scenario_save(const struct scenario *scenario, const char *path, const char *comment, struct error *err)
{
    char *text = scenario_format(scenario, path, comment);
    bool ok = text ? file_write(path, text, strlen(text), err)
                   : error_set(err, "cannot write %s: out of memory", path);
    free(text);
    return ok;
}
