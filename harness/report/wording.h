/* wording.h: the phrases that every format shares, so that all give the same diagnosis. Pure. The caller
 * frees what is returned, and escapes it for its own format. */
#ifndef GILROY_REPORT_WORDING_H
#define GILROY_REPORT_WORDING_H

#include "util/json.h"

/* "s" unless `count` is 1. */
const char *wording_plural(int64_t count);
/* The strings of a JSON array, joined. */
char *wording_join(const json_t *list, const char *separator);

/* A native frame's function, or "libx.so+0x1234" where it has none. */
char *wording_frame(const json_t *frame);
/* The native and Python stacks of a finding, or of a member of its "stacks", a frame a line. */
char *wording_stacks(const json_t *owner);
/* "20 of 20 trials, first after 3 ms" */
char *wording_rate(const json_t *finding, const json_t *scenario);
/* "failed", or what keeps it from that: "expected", "minor" or "known". A constant. */
const char *wording_finding_standing(const json_t *finding);
/* A finding's facts as [{"label", "text", "aside"}]. An empty label continues the row above. */
json_t *wording_facts(const json_t *finding);
/* Its cycle and differing attributes in the same form, for formats that can't draw them. */
json_t *wording_evidence(const json_t *finding);
/* "gilroy VERB RUN/findings/ID", or NULL where the finding has no folder. */
char *wording_command(const char *verb, const char *folder, const json_t *finding);

/* "20 trials, 4000 steps in 1.9 s" */
char *wording_work(const json_t *scenario);
/* "expected gil-violation or crash in dlpack_delete, which did not occur" */
char *wording_missing(const json_t *expectation);
/* "malloc, warm: 271 allocations, 72 of 72 call sites: 60 exception, 12 crash" */
char *wording_sweep(const json_t *sweep);
/* The interpreter, machine and packages, as rows like a finding's facts. Packages have "package": true. */
json_t *wording_versions(const json_t *scenario);
/* What was tried and what a clean result is worth, as rows like a finding's facts. */
json_t *wording_coverage(const json_t *scenario);
/* "failed", "broken", "unfinished", "passed" or "skipped"; a constant. */
const char *wording_standing(const json_t *scenario);
/* "1 failed, 12 passed, 2 skipped" */
char *wording_counts(const json_t *summary);
/* The sentences that close a run: a replay's or bisection's result, and its notes. An array of strings. */
json_t *wording_run_notes(const json_t *summary);

/* Appends a row to such a list. Takes `text`, and adds nothing where it is empty. */
void wording_add_row(json_t *rows, const char *label, char *text);

#endif
