/* wording.h: the phrases about a finding that every format shares, so that all give the same diagnosis.
 * Pure. The caller frees what is returned, and escapes it for its own format. */
#ifndef GILROY_REPORT_WORDING_H
#define GILROY_REPORT_WORDING_H

#include "results/result.h"

/* A labelled fact, as an object (see util/object.h). An empty label continues the row above. */
struct row {
    const char *label, *text, *aside;
    bool package, command;
};
LIST_TYPE(rows, struct row *);
void rows_free(struct rows *rows);
/* Both add nothing, and return NULL, for a text that is NULL or empty. rows_take frees it. */
struct row *rows_add(struct rows *rows, const char *label, const char *text);
struct row *rows_take(struct rows *rows, const char *label, char *text);

/* "s" unless `count` is 1. */
const char *wording_plural(int64_t count);
/* "1 trial", "20 trials" */
struct short_text wording_count(int64_t count, const char *noun);
char *wording_join(const struct strings *list, const char *separator);

/* A frame a line. */
char *wording_stacks(const struct frames *native, const struct python_frames *python);
/* Those of a race's accesses and of other threads, each with its title for a label. */
struct rows wording_other_stacks(const struct finding *finding);
/* "20 of 20 trials, first after 3 ms" */
char *wording_rate(const struct finding *finding, const struct result *result);
/* "failed", or what keeps it from that: "expected", "minor", "known" or "both". A constant. */
const char *wording_finding_standing(const struct finding *finding);
/* "new", "in both". A constant. */
const char *wording_presence(enum presence_status status);
struct rows wording_facts(const struct finding *finding);
/* Adds its cycle and differing attributes, up to `most` rows, for formats that can't draw them. */
void wording_evidence(struct rows *rows, const struct finding *finding, size_t most);
/* "gilroy VERB RUN/findings/ID", or NULL where the finding has no folder or can't be replayed. */
char *wording_command(const char *verb, const char *folder, const struct finding *finding);

#endif
