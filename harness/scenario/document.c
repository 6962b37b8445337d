#include "scenario/document.h"

#include "scenario/value.h"

void document_free(struct document *document)
{
    while (document->nodes) {
        g_autofree struct node *node = document->nodes;
        document->nodes = node->next;
        g_free(node->text);
        g_free(node->keys);
        g_free(node->values);
    }
}

bool node_fail(const struct node *node, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    /* The cause quotes the file, and must stay one line that does not drive the terminal. */
    g_autofree char *valid = text_valid_utf8(text_one_line(cause), strlen(cause));
    const struct document *document = node->document;
    return error_set(document->err, "%s:%zu:%zu: %s", document->path, node->line, node->column, valid);
}

bool node_blame(const struct node *node, const char *name)
{
    return node_fail(node, "%s: %s", name, node->document->err->message);
}

static char *advise(const char *text, const char *const *words)
{
    const char *likely = value_suggest(text, words);
    if (likely)
        return g_strdup_printf("did you mean \"%s\"?", likely);
    GString *advice = g_string_new("expected");
    for (size_t i = 0; words[i]; i++)
        g_string_append_printf(advice, "%s %s", !i ? "" : words[i + 1] ? "," : " or", words[i]);
    return g_string_free(advice, false);
}

int node_choose(const struct node *node, const char *what, const char *under, const char *const *words)
{
    if (!node_require(node, NODE_SCALAR, under ? under : what))
        return -1;
    /* Keys must match exactly, or one could be given twice in different cases. */
    int (*compare)(const char *, const char *) = text_equals(what, "key") ? strcmp : g_ascii_strcasecmp;
    for (int i = 0; words[i]; i++)
        if (compare(node->text, words[i]) == 0)
            return i;
    g_autofree char *advice = advise(node->text, words);
    g_autofree char *place = under ? g_strdup_printf(" under \"%.60s\"", under) : g_strdup("");
    node_fail(node, "unknown %s \"%.60s\"%s; %s", what, node->text, place, advice);
    return -1;
}

bool node_require(const struct node *node, enum node_type type, const char *name)
{
    static const char *const kinds[] = {"a single value", "a list", "a mapping (key: value)"};
    if (node->type == type)
        return true;
    if (node->type != NODE_SCALAR)
        return node_fail(node, "%.60s must be %s, not %s", name, kinds[type], kinds[node->type]);
    return node_fail(node, "%.60s must be %s, not \"%.60s\"%s", name, kinds[type], node->text,
                     strchr(node->text, ':') ? "; put a space after the colon" : "");
}

bool node_require_utf8(const struct node *node, const char *name)
{
    return g_utf8_validate(node->text, -1, NULL) || node_fail(node, "%s takes UTF-8 text only", name);
}

bool node_is_null(const struct node *node)
{
    return node->type == NODE_SCALAR && node->plain && value_is_null(node->text);
}

const struct node *node_find(const struct node *mapping, const char *key)
{
    for (size_t i = 0; mapping && mapping->type == NODE_MAPPING && i < mapping->count; i++)
        if (text_equals(mapping->keys[i]->text, key) && !node_is_null(mapping->values[i]))
            return mapping->values[i];
    return NULL;
}

struct nodes node_items(const struct node *node)
{
    if (node->type == NODE_LIST)
        return (struct nodes){node->values, node->count};
    return (struct nodes){(struct node **)&node->self, 1};
}
