/* verdict.h: what findings mean for a scenario and a run. Pure. */
#ifndef GILROY_RESULTS_VERDICT_H
#define GILROY_RESULTS_VERDICT_H

#include "results/finding.h"
#include "results/known.h"

enum exit_status { EXIT_AS_EXPECTED = 0, EXIT_FINDING = 1, EXIT_USAGE = 2, EXIT_UNTESTED = 125 };

/* Sets a finding's "expected" from `expect` and its "known" from `known` (either may be NULL; with no list,
 * an earlier "known" stays). Returns whether it fails the run. */
bool verdict_mark_finding(json_t *finding, const json_t *expect, const struct known *known);
/* Marks every finding by the scenario's "expect", ranks them by harm, and sets "missing" and "verdict".
 * A verdict of "skipped" stays, and so does "broken" unless a finding fails the run. An expectation is not
 * missing from a scenario that is incomplete, or `partial` (one shard of several). */
void verdict_judge_scenario(json_t *scenario, const struct known *known, bool partial);
/* Adds a note to the summary for each entry that matched nothing. A shard or an unfinished run gets none. */
void verdict_note_stale_known(json_t *summary, const struct known *known);
enum exit_status verdict_exit_status(const json_t *summary);

#endif
