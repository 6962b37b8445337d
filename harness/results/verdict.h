/* verdict.h: what findings mean for a scenario and a run. Pure. `known` may be NULL. */
#ifndef GILROY_RESULTS_VERDICT_H
#define GILROY_RESULTS_VERDICT_H

#include "results/known.h"
#include "results/summary.h"

enum exit_status { EXIT_AS_EXPECTED = 0, EXIT_FINDING = 1, EXIT_USAGE = 2, EXIT_UNTESTED = 125 };

/* Sets a finding's `expected` and `known`; with no list, an earlier `known` stays. Returns whether it fails
 * the run. */
bool verdict_mark_finding(struct finding *finding, const struct expectations *expect,
                          const struct known *known);
/* Marks every finding by the result's `expect`, ranks them by harm, and sets `missing` and `verdict`. A
 * skipped result stays so, and so does a broken one unless a finding fails the run. An incomplete one counts
 * as broken. An expectation is not missing from a result that is incomplete, or `partial` (one shard of
 * several). */
void verdict_judge(struct result *result, const struct known *known, bool partial);
/* For --strict, once it has been judged: a pass that left anything unchecked could not test. */
void verdict_be_strict(struct result *result);
/* Adds a note to the summary for each entry that matched nothing. A shard or an unfinished run gets none. */
void verdict_note_stale_known(struct summary *summary, const struct known *known);
enum exit_status verdict_exit_status(const struct summary *summary);

#endif
