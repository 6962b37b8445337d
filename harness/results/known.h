/* known.h: a reviewed list of findings that do not fail a run. See docs/history.md for the file. */
#ifndef GILROY_RESULTS_KNOWN_H
#define GILROY_RESULTS_KNOWN_H

#include "util/json.h"

struct known_entry {
    char id[9];
    char *reason;
    int line;
};

struct known {
    char *path;
    struct known_entry *entries;
    size_t count;
};

struct known *known_load(const char *path, struct error *err);
/* `path` only names the text in messages. */
struct known *known_parse(const char *path, const char *text, size_t size, struct error *err);
void known_free(struct known *known);
/* The entry that lists the finding by its id or an alias, or NULL. */
const struct known_entry *known_find(const struct known *known, const json_t *finding);

#endif
