/* verdict.h: what findings mean for a scenario and a run. Pure, but for reading the known file. */
#ifndef GILROY_RESULTS_VERDICT_H
#define GILROY_RESULTS_VERDICT_H

#include "util/json.h"

enum exit_status { EXIT_AS_EXPECTED = 0, EXIT_FINDING = 1, EXIT_USAGE = 2, EXIT_UNTESTED = 125 };

/* A reviewed list of findings that do not fail a run. */
struct known;
struct known *known_load(const char *path, struct error *err);
void known_free(struct known *known);

/* Whether two findings share an id or an alias. */
bool finding_is_same(const json_t *left, const json_t *right);

/* Sets a finding's "expected" from `expect` and its "known" from `known` (either may be NULL).
 * Returns whether it fails the run. */
bool verdict_mark_finding(json_t *finding, const json_t *expect, const struct known *known);
/* Marks every finding by the scenario's "expect", ranks them by harm, and sets "missing" and "verdict".
 * A verdict of "skipped" stays, and so does "broken" unless a finding fails the run. An expectation is not
 * missing from a scenario that is incomplete, or `partial` (one shard of several). */
void verdict_judge_scenario(json_t *scenario, const struct known *known, bool partial);
/* Adds a note to the summary for each entry that matched nothing. */
void verdict_note_stale_known(json_t *summary, const struct known *known);
enum exit_status verdict_exit_status(const json_t *summary);

#endif
