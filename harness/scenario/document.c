#include "scenario/document.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "scenario/value.h"

void document_clear(struct document *document)
{
    while (document->nodes) {
        struct node *node = document->nodes;
        document->nodes = node->next;
        free(node->text);
        free(node->keys);
        free(node->values);
        free(node);
    }
    document->root = NULL;
}

bool document_fail(const struct document *document, const struct node *node, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    /* The cause quotes the file, and must stay one line that does not drive the terminal. */
    for (char *at = cause; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = ' ';
    char *valid = text_valid_utf8(cause, strlen(cause));
    error_set(document->err, "%s:%zu:%zu: %s", document->path, node->line, node->column, valid);
    free(valid);
    free(cause);
    return false;
}

static char *advise(const char *text, const char *const *words, size_t count)
{
    const char *likely = value_suggest(text, words, count);
    if (likely)
        return g_strdup_printf("did you mean \"%s\"?", likely);
    char *advice = g_strdup("expected");
    for (size_t i = 0; i < count; i++) {
        char *longer = g_strdup_printf("%s%s %s", advice, !i ? "" : i + 1 < count ? "," : " or", words[i]);
        free(advice);
        advice = longer;
    }
    return advice;
}

bool document_choose(const struct document *document, const struct node *node, const char *what,
                     const char *under, const char *const *words, size_t count, size_t *choice)
{
    if (!document_require(document, node, NODE_SCALAR, under ? under : what))
        return false;
    /* Keys must match exactly, or one could be given twice in different cases. */
    int (*compare)(const char *, const char *) = strcmp(what, "key") == 0 ? strcmp : strcasecmp;
    for (*choice = 0; *choice < count; ++*choice)
        if (compare(node->text, words[*choice]) == 0)
            return true;
    char *advice = advise(node->text, words, count);
    if (under)
        document_fail(document, node, "unknown %s \"%.60s\" under \"%.60s\"; %s", what, node->text, under,
                      advice);
    else
        document_fail(document, node, "unknown %s \"%.60s\"; %s", what, node->text, advice);
    free(advice);
    return false;
}

bool document_require(const struct document *document, const struct node *node, enum node_type type,
                      const char *name)
{
    static const char *const kinds[] = {"a single value", "a list", "a mapping (key: value)"};
    if (node->type == type)
        return true;
    if (node->type != NODE_SCALAR)
        return document_fail(document, node, "%.60s must be %s, not %s", name, kinds[type],
                             kinds[node->type]);
    return document_fail(document, node, "%.60s must be %s, not \"%.60s\"%s", name, kinds[type], node->text,
                         strchr(node->text, ':') ? "; put a space after the colon" : "");
}

bool node_is_null(const struct node *node)
{
    return node->type == NODE_SCALAR && node->plain && value_is_null(node->text);
}

const struct node *node_find(const struct node *mapping, const char *key)
{
    for (size_t i = 0; mapping && mapping->type == NODE_MAPPING && i < mapping->count; i++)
        if (strcmp(mapping->keys[i]->text, key) == 0 && !node_is_null(mapping->values[i]))
            return mapping->values[i];
    return NULL;
}

size_t node_item_count(const struct node *node)
{
    return node->type == NODE_LIST ? node->count : 1;
}

const struct node *node_item(const struct node *node, size_t index)
{
    return node->type == NODE_LIST ? node->values[index] : node;
}
