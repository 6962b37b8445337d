/* parse.c: builds a document from libyaml's events, which lets every limit apply before memory is spent. */
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "scenario/document.h"
#include "scenario/encoding.h"

#define NO_BREAK_SPACE "\u00a0"

struct parser {
    struct document *document;
    const char *text;
    yaml_parser_t yaml;
    yaml_event_t event;
    json_t *anchor_numbers; /* {name: index into `anchors`} */
    struct node **anchors;
    size_t anchor_count, node_count;
};

static struct node place_of(yaml_mark_t mark)
{
    return (struct node){.line = mark.line + 1, .column = mark.column + 1};
}

static struct node place_of_offset(const char *text, size_t offset)
{
    struct node place = {.line = 1, .column = 1};
    for (size_t i = 0; i < offset && text[i]; i++) {
        bool ends_line = text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
        place.line += ends_line;
        place.column = ends_line ? 1 : place.column + ((text[i] & 0xc0) != 0x80);
    }
    return place;
}

/* A mark counts characters, not bytes. */
static const char *text_at(const char *text, yaml_mark_t mark)
{
    for (size_t i = 0; i < mark.index && *text; i++)
        for (text++; (*text & 0xc0) == 0x80;)
            text++;
    return text;
}

static bool refuse_no_break_space(const struct parser *parser, const struct node *place)
{
    return document_fail(parser->document, place,
                         "a no-break space, which YAML takes for text; type a plain one");
}

static bool explain_syntax(const struct parser *parser)
{
    const yaml_parser_t *yaml = &parser->yaml;
    const char *problem = yaml->problem ? yaml->problem : "out of memory";
    struct node place = place_of(yaml->problem_mark);
    if (yaml->error == YAML_READER_ERROR) {
        place = place_of_offset(parser->text, yaml->problem_offset);
        return document_fail(parser->document, &place, "%s; save the file as UTF-8 text", problem);
    }
    if (*text_at(parser->text, yaml->problem_mark) == '\t')
        return document_fail(parser->document, &place, "a tab; YAML is indented with spaces");
    if (g_str_has_prefix(text_at(parser->text, yaml->problem_mark), "```"))
        return document_fail(parser->document, &place,
                             "a Markdown fence; delete the lines that start with ```");
    const char *space = strstr(parser->text, ":" NO_BREAK_SPACE);
    struct node space_place = place_of_offset(parser->text, space ? (size_t)(space - parser->text) + 1 : 0);
    if (space && space_place.line <= place.line && space_place.line + 1 >= place.line)
        return refuse_no_break_space(parser, &space_place);
    if (strstr(problem, "mapping values are not allowed"))
        return document_fail(parser->document, &place,
                             "unexpected colon; check the indentation and the space after each key's colon, "
                             "or quote the value");
    if (!yaml->context || yaml->context_mark.line == yaml->problem_mark.line)
        return document_fail(parser->document, &place, "%s", problem);
    return document_fail(parser->document, &place, "%s, %s that starts on line %zu", problem, yaml->context,
                         yaml->context_mark.line + 1);
}

static bool advance(struct parser *parser)
{
    yaml_event_delete(&parser->event);
    return yaml_parser_parse(&parser->yaml, &parser->event) || explain_syntax(parser);
}

/* Counts a child as if it were written out, however many aliases share it. */
static bool weigh(const struct parser *parser, struct node *parent, const struct node *child)
{
    parent->expanded_values += child->expanded_values;
    parent->expanded_text += child->expanded_text;
    if (parent->height <= child->height)
        parent->height = child->height + 1;
    struct node place = place_of(parser->event.start_mark);
    if (parent->height > MAX_DOCUMENT_DEPTH)
        return document_fail(parser->document, &place, "nested too deeply; the limit is %d levels",
                             MAX_DOCUMENT_DEPTH);
    if (parent->expanded_values > MAX_DOCUMENT_VALUES || parent->expanded_text > MAX_DOCUMENT_TEXT)
        return document_fail(parser->document, &place,
                             "too large with aliases expanded; the limit is %d values and %s of text",
                             MAX_DOCUMENT_VALUES, text_bytes(MAX_DOCUMENT_TEXT).text);
    return true;
}

static void append(struct node *parent, struct node *key, struct node *value)
{
    if ((parent->count & (parent->count - 1)) == 0) {
        parent->keys = g_realloc_n(parent->keys, parent->count * 2 + 1, sizeof(struct node *));
        parent->values = g_realloc_n(parent->values, parent->count * 2 + 1, sizeof(struct node *));
    }
    parent->keys[parent->count] = key;
    parent->values[parent->count++] = value;
}

static bool apply_tag(const struct parser *parser, struct node *node, const yaml_char_t *whole_tag)
{
    static const char prefix[] = "tag:yaml.org,2002:";
    static const char *const typed[] = {"int",   "float", "bool", "null",
                                        "merge", "seq",   "map",  "python/tuple"};
    const char *tag = (const char *)whole_tag;
    if (!tag)
        return true;
    const char *name = g_str_has_prefix(tag, prefix) ? tag + strlen(prefix) : "";
    node->real = strcmp(name, "float") == 0;
    node->plain = false;
    for (size_t i = 0; i < COUNT_OF(typed); i++)
        node->plain |= strcmp(name, typed[i]) == 0;
    if (node->plain || strcmp(name, "str") == 0 || strcmp(tag, "!") == 0)
        return true;
    if (strcmp(name, "binary") != 0 || !node->text)
        return document_fail(parser->document, node, "the tag %s%.60s is not supported", *name ? "!!" : "",
                             *name ? name : tag);
    char *decoded = encoding_from_base64(node->text);
    free(node->text);
    node->text = decoded;
    return decoded || document_fail(parser->document, node, "!!binary must be base64, with no NUL byte");
}

/* A no-break space where a plain one would not have been part of the text, or NULL. */
static const char *stray_space(const char *text)
{
    const char *colon = strstr(text, ":" NO_BREAK_SPACE);
    if (g_str_has_prefix(text, NO_BREAK_SPACE))
        return text;
    if (colon)
        return colon + 1;
    return g_str_has_suffix(text, NO_BREAK_SPACE) ? text + strlen(text) - strlen(NO_BREAK_SPACE) : NULL;
}

static bool read_scalar(const struct parser *parser, struct node *node)
{
    const yaml_event_t *event = &parser->event;
    node->text = g_strdup((const char *)event->data.scalar.value);
    node->expanded_text = event->data.scalar.length;
    node->plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (strlen(node->text) != event->data.scalar.length)
        return document_fail(parser->document, node, "text cannot hold a NUL character");
    const char *space = node->plain ? stray_space(node->text) : NULL;
    if (space) {
        node->column += place_of_offset(node->text, (size_t)(space - node->text)).column - 1;
        return refuse_no_break_space(parser, node);
    }
    return apply_tag(parser, node, event->data.scalar.tag);
}

static struct node *read_node(struct parser *parser, int depth);

static bool read_list(struct parser *parser, struct node *list, int depth)
{
    while (advance(parser)) {
        if (parser->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        struct node *item = read_node(parser, depth + 1);
        if (!item || !weigh(parser, list, item))
            return false;
        append(list, NULL, item);
    }
    return false;
}

/* YAML reads {atol: 0,01} as {atol: 0, 01: null}. */
static bool splits_a_number(const struct node *before, const struct node *key, const struct node *value)
{
    return before && before->text && before->plain && before->line == key->line &&
           before->column + strlen(before->text) + 1 == key->column && strpbrk(before->text, "0123456789") &&
           key->text[0] >= '0' && key->text[0] <= '9' && node_is_null(value);
}

static bool check_key(const struct parser *parser, const struct node *mapping, const struct node *key,
                      const struct node *value, json_t *lines)
{
    if (!document_require(parser->document, key, NODE_SCALAR, "a key"))
        return false;
    const struct node *before = mapping->count ? mapping->values[mapping->count - 1] : NULL;
    if (splits_a_number(before, key, value))
        return document_fail(
            parser->document, before,
            "\"%.30s,%.30s\" is ambiguous: the comma may be a decimal comma or group thousands; "
            "write a point (1.5), or underscores (10_000)",
            before->text, key->text);
    if (json_object_get(lines, key->text))
        return document_fail(parser->document, key, "duplicate key \"%.60s\"; it is also on line %lld",
                             key->text, (long long)json_get_integer(lines, key->text));
    json_object_set_new_nocheck(lines, key->text, json_integer((json_int_t)key->line));
    return true;
}

static bool is_merge_key(const struct node *key)
{
    return key->plain && strcmp(key->text, "<<") == 0;
}

/* A mapping's own keys win over merged ones, and an earlier merged mapping over a later. */
static bool merge(const struct parser *parser, struct node *mapping, json_t *seen)
{
    struct node own = *mapping;
    bool ok = true;
    mapping->count = 0;
    mapping->keys = mapping->values = NULL;
    for (size_t i = 0; ok && i < own.count; i++) {
        if (!is_merge_key(own.keys[i])) {
            append(mapping, own.keys[i], own.values[i]);
            continue;
        }
        for (size_t j = 0; ok && j < node_item_count(own.values[i]); j++) {
            const struct node *source = node_item(own.values[i], j);
            ok = document_require(parser->document, source, NODE_MAPPING, "what << merges");
            for (size_t k = 0; ok && k < source->count; k++) {
                if (!json_object_get(seen, source->keys[k]->text))
                    append(mapping, source->keys[k], source->values[k]);
                json_object_set_new_nocheck(seen, source->keys[k]->text, json_true());
            }
        }
    }
    free(own.keys);
    free(own.values);
    return ok;
}

static bool read_mapping(struct parser *parser, struct node *mapping, int depth)
{
    json_t *lines = json_object();
    bool ok = false;
    while (advance(parser)) {
        if (parser->event.type == YAML_MAPPING_END_EVENT) {
            ok = merge(parser, mapping, lines);
            break;
        }
        struct node *key = read_node(parser, depth + 1);
        struct node *value = key && advance(parser) ? read_node(parser, depth + 1) : NULL;
        if (!value || !check_key(parser, mapping, key, value, lines) || !weigh(parser, mapping, key) ||
            !weigh(parser, mapping, value))
            break;
        append(mapping, key, value);
    }
    json_decref(lines);
    return ok;
}

static struct node *read_alias(const struct parser *parser)
{
    const char *name = (const char *)parser->event.data.alias.anchor;
    const json_t *number = json_object_get(parser->anchor_numbers, name);
    if (!number) {
        struct node place = place_of(parser->event.start_mark);
        document_fail(parser->document, &place, "no anchor &%.60s is complete before this alias", name);
        return NULL;
    }
    struct node *node = parser->anchors[json_integer_value(number)];
    node->reused = true;
    return node;
}

static bool read_content(struct parser *parser, struct node *node, int depth)
{
    const yaml_event_t *event = &parser->event;
    if (depth > MAX_DOCUMENT_DEPTH)
        return document_fail(parser->document, node, "nested too deeply; the limit is %d levels",
                             MAX_DOCUMENT_DEPTH);
    if (++parser->node_count > MAX_DOCUMENT_VALUES)
        return document_fail(parser->document, node, "too many values; the limit is %d", MAX_DOCUMENT_VALUES);
    if (event->type == YAML_SCALAR_EVENT)
        return read_scalar(parser, node);
    node->type = event->type == YAML_SEQUENCE_START_EVENT ? NODE_LIST : NODE_MAPPING;
    if (node->type == NODE_LIST)
        return apply_tag(parser, node, event->data.sequence_start.tag) && read_list(parser, node, depth);
    return apply_tag(parser, node, event->data.mapping_start.tag) && read_mapping(parser, node, depth);
}

/* Reads the node that the current event starts. */
static struct node *read_node(struct parser *parser, int depth)
{
    const yaml_event_t *event = &parser->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(parser);
    struct node *node = xcalloc(1, sizeof *node);
    *node = place_of(event->start_mark);
    node->expanded_values = 1;
    node->next = parser->document->nodes;
    parser->document->nodes = node;
    char *anchor = g_strdup((const char *)(event->type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
                                           : event->type == YAML_SEQUENCE_START_EVENT
                                               ? event->data.sequence_start.anchor
                                               : event->data.mapping_start.anchor));
    bool ok = read_content(parser, node, depth);
    /* An anchor counts only once its node is complete, so no node can contain itself. */
    if (ok && anchor) {
        if ((parser->anchor_count & (parser->anchor_count - 1)) == 0)
            parser->anchors =
                g_realloc_n(parser->anchors, parser->anchor_count * 2 + 1, sizeof(struct node *));
        json_object_set_new(parser->anchor_numbers, anchor, json_integer((json_int_t)parser->anchor_count));
        parser->anchors[parser->anchor_count++] = node;
    }
    free(anchor);
    return ok ? node : NULL;
}

static bool read_stream(struct parser *parser)
{
    struct document *document = parser->document;
    while (advance(parser)) {
        if (parser->event.type == YAML_STREAM_END_EVENT)
            return document->root ||
                   document_fail(document, &(struct node){.line = 1, .column = 1},
                                 "the file is empty; a scenario needs \"workload: FILE.py\"");
        if (parser->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct node start = place_of(parser->event.start_mark);
        struct node *root = advance(parser) ? read_node(parser, 0) : NULL;
        if (!root)
            return false;
        if (node_is_null(root))
            continue;
        if (document->root)
            return document_fail(document, &start, "a second document; give each scenario a file of its own");
        document->root = root;
    }
    return false;
}

bool document_parse(struct document *document, const char *bytes, size_t size)
{
    size_t length = 0;
    char *text = encoding_to_utf8(bytes, size, &length);
    struct parser parser = {.document = document, .text = text};
    if (!text || !yaml_parser_initialize(&parser.yaml)) {
        free(text);
        return document_fail(document, &(struct node){.line = 1, .column = 1},
                             "not UTF-8, UTF-16 or UTF-32 text; save the file as UTF-8");
    }
    parser.anchor_numbers = json_object();
    yaml_parser_set_encoding(&parser.yaml, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)text, length);
    bool ok = read_stream(&parser);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    json_decref(parser.anchor_numbers);
    free(parser.anchors);
    free(text);
    return ok;
}
