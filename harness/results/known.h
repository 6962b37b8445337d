/* known.h: a reviewed list of findings that do not fail a run. See docs/history.md for the file. The structs
 * are objects (see util/object.h). */
#ifndef GILROY_RESULTS_KNOWN_H
#define GILROY_RESULTS_KNOWN_H

#include "finding/finding.h"

struct known_entry {
    const char *id, *reason;
    int64_t line;
};

struct known {
    const char *path;
    LIST_TYPE(known_entries, struct known_entry *) entries;
};

struct known *known_load(const char *path, struct error *err);
/* `path` only names the text in messages. */
struct known *known_parse(const char *path, const char *text, size_t size, struct error *err);
/* The reason of the entry that lists the finding by its id or an alias, or NULL. */
const char *known_reason(const struct known *known, const struct finding *finding);

#endif
