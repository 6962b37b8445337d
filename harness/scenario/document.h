/* document.h: a YAML file as a tree in which each node knows its place. Aliases and merge keys are resolved,
 * and whatever is ambiguous or beyond a limit is refused. A document owns its nodes. */
#ifndef GILROY_SCENARIO_DOCUMENT_H
#define GILROY_SCENARIO_DOCUMENT_H

#include "protocol/limits.h"
#include "util/text.h"

enum node_type { NODE_SCALAR, NODE_LIST, NODE_MAPPING };

struct node {
    const struct document *document;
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
    struct node *self; /* for node_items */
    struct node *next; /* in the document's list of all nodes */
};
LIST_TYPE(nodes, struct node *);

struct document {
    const char *path;   /* for messages */
    const char *folder; /* of the file, absolute */
    struct error *err;  /* where node_fail writes */
    struct node *root;
    struct node *nodes;
};
void document_free(struct document *document);

/* Sets "file:line:column: cause" and returns false. */
bool node_fail(const struct node *node, const char *format, ...) PRINTF_LIKE(2);
/* The same, with `name` before a cause that value.h has left in the document's error. */
bool node_blame(const struct node *node, const char *name);
/* A scalar's index in `words`, or -1 with a suggestion. `what` is "key" or "value"; `under` may be NULL. */
int node_choose(const struct node *node, const char *what, const char *under, const char *const *words);
/* These fail unless the node has that type, or that encoding. */
bool node_require(const struct node *node, enum node_type type, const char *name);
bool node_require_utf8(const struct node *node, const char *name);

bool node_is_null(const struct node *node);
/* The value under `key`, or NULL where it is missing or empty, or where `mapping` is NULL or no mapping. */
const struct node *node_find(const struct node *mapping, const char *key);
/* Where a list is wanted, any other node stands for a list of itself. */
struct nodes node_items(const struct node *node);

#endif
