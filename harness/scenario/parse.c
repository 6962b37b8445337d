#include "scenario/parse.h"

#include <yaml.h>

#include "util/decode.h"

#define NO_BREAK_SPACE "\u00a0"

struct parser {
    struct document *document;
    const char *text;
    yaml_parser_t yaml;
    yaml_event_t event;
    GHashTable *anchors; /* nodes by name */
    size_t node_count;
};

static struct node place_of(const struct parser *parser, yaml_mark_t mark)
{
    return (struct node){parser->document, .line = mark.line + 1, .column = mark.column + 1};
}

static struct node place_of_offset(const struct parser *parser, const char *text, size_t offset)
{
    struct node place = {parser->document, .line = 1, .column = 1};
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

static bool refuse_no_break_space(const struct node *place)
{
    return node_fail(place, "a no-break space, which YAML takes for text; type a plain one");
}

static bool explain_syntax(const struct parser *parser)
{
    const yaml_parser_t *yaml = &parser->yaml;
    const char *problem = yaml->problem ? yaml->problem : "out of memory";
    struct node place = place_of(parser, yaml->problem_mark);
    if (yaml->error == YAML_READER_ERROR) {
        place = place_of_offset(parser, parser->text, yaml->problem_offset);
        return node_fail(&place, "%s; save the file as UTF-8 text", problem);
    }
    if (*text_at(parser->text, yaml->problem_mark) == '\t')
        return node_fail(&place, "a tab; YAML is indented with spaces");
    if (g_str_has_prefix(text_at(parser->text, yaml->problem_mark), "```"))
        return node_fail(&place, "a Markdown fence; delete the lines that start with ```");
    const char *space = strstr(parser->text, ":" NO_BREAK_SPACE);
    struct node space_place =
        place_of_offset(parser, parser->text, space ? (size_t)(space - parser->text) + 1 : 0);
    if (space && space_place.line <= place.line && space_place.line + 1 >= place.line)
        return refuse_no_break_space(&space_place);
    if (strstr(problem, "mapping values are not allowed"))
        return node_fail(&place,
                         "unexpected colon; check the indentation and the space after each key's colon, "
                         "or quote the value");
    if (!yaml->context || yaml->context_mark.line == yaml->problem_mark.line)
        return node_fail(&place, "%s", problem);
    return node_fail(&place, "%s, %s that starts on line %zu", problem, yaml->context,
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
    parent->height = MAX(parent->height, child->height + 1);
    struct node place = place_of(parser, parser->event.start_mark);
    if (parent->height > MAX_DOCUMENT_DEPTH)
        return node_fail(&place, "nested too deeply; the limit is %d levels", MAX_DOCUMENT_DEPTH);
    if (parent->expanded_values > MAX_DOCUMENT_VALUES || parent->expanded_text > MAX_DOCUMENT_TEXT)
        return node_fail(&place, "too large with aliases expanded; the limit is %d values and %s of text",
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

/* !!binary carries paths and arguments that are not UTF-8. GLib would skip bad digits, and drop a last
 * group that lacks its padding. */
static bool decode_binary(struct node *node)
{
    g_auto(GStrv) pieces = g_strsplit_set(node->text, "= \r\n", -1);
    g_autofree char *digits = g_strjoinv("", pieces), *padded = g_strconcat(digits, "AAAA", NULL);
    size_t count = strspn(digits, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/"), size = 0;
    g_base64_decode_inplace(padded, &size);
    g_free(node->text);
    node->text = g_strndup(padded, count * 6 / 8);
    return (!digits[count] && strlen(node->text) == count * 6 / 8) ||
           node_fail(node, "!!binary must be base64, with no NUL byte");
}

static bool apply_tag(struct node *node, const yaml_char_t *whole_tag)
{
    static const char prefix[] = "tag:yaml.org,2002:";
    const char *tag = (const char *)whole_tag;
    if (!tag)
        return true;
    const char *name = g_str_has_prefix(tag, prefix) ? tag + strlen(prefix) : "";
    node->real = text_equals(name, "float");
    node->plain =
        g_strv_contains(WORDS("int", "float", "bool", "null", "merge", "seq", "map", "python/tuple"), name);
    if (node->plain || text_equals(name, "str") || text_equals(tag, "!"))
        return true;
    if (text_equals(name, "binary") && node->text)
        return decode_binary(node);
    return node_fail(node, "the tag %s%.60s is not supported", *name ? "!!" : "", *name ? name : tag);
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
        return node_fail(node, "text cannot hold a NUL character");
    const char *space = node->plain ? stray_space(node->text) : NULL;
    if (space) {
        node->column += place_of_offset(parser, node->text, (size_t)(space - node->text)).column - 1;
        return refuse_no_break_space(node);
    }
    return apply_tag(node, event->data.scalar.tag);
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
           before->column + strlen(before->text) + 1 == key->column && strpbrk(before->text, G_CSET_DIGITS) &&
           g_ascii_isdigit(key->text[0]) && node_is_null(value);
}

/* Adds the key to `seen`. */
static bool check_key(const struct node *mapping, struct node *key, const struct node *value,
                      GHashTable *seen)
{
    if (!node_require(key, NODE_SCALAR, "a key"))
        return false;
    const struct node *before = mapping->count ? mapping->values[mapping->count - 1] : NULL;
    if (splits_a_number(before, key, value))
        return node_fail(before,
                         "\"%.30s,%.30s\" is ambiguous: the comma may be a decimal comma or group thousands; "
                         "write a point (1.5), or underscores (10_000)",
                         before->text, key->text);
    const struct node *twin = g_hash_table_lookup(seen, key->text);
    g_hash_table_insert(seen, key->text, key);
    return !twin || node_fail(key, "duplicate key \"%.60s\"; it is also on line %zu", key->text, twin->line);
}

/* A mapping's own keys win over merged ones, and an earlier merged mapping over a later. */
static bool merge(struct node *mapping, GHashTable *seen)
{
    g_autofree struct node **keys = g_steal_pointer(&mapping->keys),
                           **values = g_steal_pointer(&mapping->values);
    size_t count = mapping->count;
    mapping->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!keys[i]->plain || !text_equals(keys[i]->text, "<<")) {
            append(mapping, keys[i], values[i]);
            continue;
        }
        list_foreach (source, node_items(values[i])) {
            if (!node_require(source, NODE_MAPPING, "what << merges"))
                return false;
            for (size_t k = 0; k < source->count; k++) {
                if (!g_hash_table_lookup(seen, source->keys[k]->text))
                    append(mapping, source->keys[k], source->values[k]);
                g_hash_table_insert(seen, source->keys[k]->text, source->keys[k]);
            }
        }
    }
    return true;
}

static bool read_mapping(struct parser *parser, struct node *mapping, int depth)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    while (advance(parser)) {
        if (parser->event.type == YAML_MAPPING_END_EVENT)
            return merge(mapping, seen);
        struct node *key = read_node(parser, depth + 1);
        struct node *value = key && advance(parser) ? read_node(parser, depth + 1) : NULL;
        if (!value || !check_key(mapping, key, value, seen) || !weigh(parser, mapping, key) ||
            !weigh(parser, mapping, value))
            return false;
        append(mapping, key, value);
    }
    return false;
}

static struct node *read_alias(const struct parser *parser)
{
    const char *name = (const char *)parser->event.data.alias.anchor;
    struct node *node = g_hash_table_lookup(parser->anchors, name),
                place = place_of(parser, parser->event.start_mark);
    if (node)
        node->reused = true;
    else
        node_fail(&place, "no anchor &%.60s is complete before this alias", name);
    return node;
}

static bool read_content(struct parser *parser, struct node *node, int depth)
{
    const yaml_event_t *event = &parser->event;
    if (depth > MAX_DOCUMENT_DEPTH)
        return node_fail(node, "nested too deeply; the limit is %d levels", MAX_DOCUMENT_DEPTH);
    if (++parser->node_count > MAX_DOCUMENT_VALUES)
        return node_fail(node, "too many values; the limit is %d", MAX_DOCUMENT_VALUES);
    if (event->type == YAML_SCALAR_EVENT)
        return read_scalar(parser, node);
    node->type = event->type == YAML_SEQUENCE_START_EVENT ? NODE_LIST : NODE_MAPPING;
    if (node->type == NODE_LIST)
        return apply_tag(node, event->data.sequence_start.tag) && read_list(parser, node, depth);
    return apply_tag(node, event->data.mapping_start.tag) && read_mapping(parser, node, depth);
}

/* Reads the node that the current event starts. */
static struct node *read_node(struct parser *parser, int depth)
{
    const yaml_event_t *event = &parser->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(parser);
    struct node *node = g_new(struct node, 1);
    *node = place_of(parser, event->start_mark);
    node->expanded_values = 1;
    node->self = node;
    node->next = parser->document->nodes;
    parser->document->nodes = node;
    /* The data of every event that starts a node begins with its anchor. */
    g_autofree char *anchor = g_strdup((const char *)event->data.scalar.anchor);
    if (!read_content(parser, node, depth))
        return NULL;
    /* An anchor counts only once its node is complete, so no node can contain itself. */
    if (anchor)
        g_hash_table_insert(parser->anchors, g_steal_pointer(&anchor), node);
    return node;
}

static bool read_stream(struct parser *parser)
{
    struct document *document = parser->document;
    while (advance(parser)) {
        if (parser->event.type == YAML_STREAM_END_EVENT)
            return document->root || node_fail(&(struct node){document, .line = 1, .column = 1},
                                               "the file is empty; a scenario needs \"workload: FILE.py\"");
        if (parser->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct node start = place_of(parser, parser->event.start_mark);
        struct node *root = advance(parser) ? read_node(parser, 0) : NULL;
        if (!root)
            return false;
        if (node_is_null(root))
            continue;
        if (document->root)
            return node_fail(&start, "a second document; give each scenario a file of its own");
        document->root = root;
    }
    return false;
}

bool parse_document(struct document *document, const char *bytes, size_t size)
{
    size_t length = 0;
    g_autofree char *text = text_decode(bytes, size, &length);
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct parser parser = {.document = document, .text = text, .anchors = anchors};
    if (!text || !yaml_parser_initialize(&parser.yaml))
        return node_fail(&(struct node){document, .line = 1, .column = 1},
                         "not UTF-8, UTF-16 or UTF-32 text; save the file as UTF-8");
    yaml_parser_set_encoding(&parser.yaml, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)text, length);
    bool ok = read_stream(&parser);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    return ok;
}
