/* markdown_run.h: a run as a job summary: a table of the scenarios, then a bug report for each finding but
 * the minor ones, those that fail the run first. */
#ifndef GILROY_REPORT_MARKDOWN_RUN_H
#define GILROY_REPORT_MARKDOWN_RUN_H

#include "results/summary.h"

char *markdown_run(const struct summary *summary, const char *folder);

#endif
