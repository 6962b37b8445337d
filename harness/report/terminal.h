/* terminal.h: the first screen, with colour and live progress where `out` is a terminal, and plain lines in a
 * log. What fails is told in full; all else takes a line or two. `folder` is the run's, for the commands to
 * copy; it may be NULL. */
#ifndef GILROY_REPORT_TERMINAL_H
#define GILROY_REPORT_TERMINAL_H

#include "results/history.h"
#include "results/summary.h"

void terminal_progress(FILE *out, const struct result *result);
/* Replaces the progress line. */
void terminal_scenario(FILE *out, const struct result *result, const char *folder);
/* The closing lines: counts, notes, the seed and where the report is. */
void terminal_totals(FILE *out, const struct summary *summary, const char *folder);
/* Every scenario, then the closing lines. */
void terminal_run(FILE *out, const struct summary *summary, const char *folder);
/* One finding in full, whether or not it fails the run. */
void terminal_finding(FILE *out, const struct finding *finding, const struct result *result,
                      const char *folder);
void terminal_history(FILE *out, const struct tracks *tracks);

#endif
