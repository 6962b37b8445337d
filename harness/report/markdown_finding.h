/* markdown_finding.h: one finding as a bug report, for the tracker of the library at fault. */
#ifndef GILROY_REPORT_MARKDOWN_FINDING_H
#define GILROY_REPORT_MARKDOWN_FINDING_H

#include "results/result.h"

/* `finding_folder` holds its reproducer; it may be NULL. */
char *markdown_finding(const struct finding *finding, const struct result *result,
                       const char *finding_folder);

#endif
