/* terminal.h: the first screen, with colour and live progress on a terminal, and plain lines in a log. What
 * fails is told in full; all else takes a line or two. `folder` is the run's, for the commands to copy; it
 * may be NULL. */
#ifndef GILROY_REPORT_TERMINAL_H
#define GILROY_REPORT_TERMINAL_H

#include "report/printer.h"
#include "results/history.h"
#include "results/summary.h"

/* `sighted` is the title of what reruns are looking into, or NULL. */
void terminal_progress(struct printer printer, const struct result *result, const char *sighted);
/* A deadlock that has yet to be explained and stored. */
void terminal_sighting(struct printer printer, const struct finding *finding, const struct result *result);
/* One of the first few findings that fail a scenario which is still running. */
void terminal_news(struct printer printer, const struct finding *finding, const struct result *result,
                   const char *folder);
/* Replaces the progress line. */
void terminal_scenario(struct printer printer, const struct result *result, const char *folder);
/* The closing lines: counts, notes, the seed and where the report is. */
void terminal_totals(struct printer printer, const struct summary *summary, const char *folder);
/* Every scenario, then the closing lines. */
void terminal_run(struct printer printer, const struct summary *summary, const char *folder);
/* One finding in full, whether or not it fails the run. */
void terminal_finding(struct printer printer, const struct finding *finding, const struct result *result,
                      const char *folder);
void terminal_history(struct printer printer, const struct tracks *tracks);

#endif
