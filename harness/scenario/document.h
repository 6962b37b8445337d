/* document.h: a YAML file as a tree in which each node knows its place. Aliases and merge keys are resolved,
 * and whatever is ambiguous or beyond a limit is refused. A document owns its nodes. */
#ifndef GILROY_SCENARIO_DOCUMENT_H
#define GILROY_SCENARIO_DOCUMENT_H

#include "util/json.h"

enum {
    MAX_DOCUMENT_BYTES = 1 << 20,
    MAX_DOCUMENT_DEPTH = 32,
    MAX_DOCUMENT_VALUES = 100000, /* with aliases expanded */
    MAX_DOCUMENT_TEXT = 4 << 20,  /* likewise */
};

enum node_type { NODE_SCALAR, NODE_LIST, NODE_MAPPING };

struct node {
    enum node_type type;
    size_t line, column; /* from 1 */
    char *text;          /* a scalar's; NULL for the others */
    bool plain;          /* not quoted, so its text gives its type */
    bool real;           /* tagged !!float */
    bool reused;         /* an alias refers to it */
    size_t count;
    struct node **keys; /* a mapping's: scalars, all different */
    struct node **values;
    size_t expanded_values, expanded_text, height;
    struct node *next; /* in the document's list of all nodes */
};

struct document {
    const char *path;  /* for messages */
    struct error *err; /* where document_fail writes */
    struct node *root;
    struct node *nodes;
};

/* `path` and `err` are set beforehand. The caller clears the document whether or not this succeeds. */
bool document_parse(struct document *document, const char *bytes, size_t size);
void document_clear(struct document *document);

/* Sets "file:line:column: cause" and returns false. */
bool document_fail(const struct document *document, const struct node *node, const char *format, ...)
    PRINTF_LIKE(3);
/* Finds a scalar among `words`, or fails with a suggestion. `what` is "key" or "value"; `under` may be NULL.
 */
bool document_choose(const struct document *document, const struct node *node, const char *what,
                     const char *under, const char *const *words, size_t count, size_t *choice);
/* Fails unless the node has that type. */
bool document_require(const struct document *document, const struct node *node, enum node_type type,
                      const char *name);

bool node_is_null(const struct node *node);
/* The value under `key`, or NULL where it is missing or empty, or where `mapping` is NULL or no mapping. */
const struct node *node_find(const struct node *mapping, const char *key);
/* Where a list is wanted, any other node stands for a list of itself. */
size_t node_item_count(const struct node *node);
const struct node *node_item(const struct node *node, size_t index);

#endif
