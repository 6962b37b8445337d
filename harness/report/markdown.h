/* markdown.h: bug reports and job summaries. The caller frees what is returned. */
#ifndef GILROY_REPORT_MARKDOWN_H
#define GILROY_REPORT_MARKDOWN_H

#include "results/summary.h"

/* For the tracker of the library at fault. `finding_folder` holds its reproducer; it may be NULL. */
char *markdown_finding(const struct finding *finding, const struct result *result,
                       const char *finding_folder);
/* A table of the scenarios, then a bug report for each finding but the minor ones, those that fail the run
 * first. */
char *markdown_run(const struct summary *summary, const char *folder);

#endif
