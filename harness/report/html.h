/* html.h: report.html. The page's scripts draw it from the summary, to which html.c adds the shared wording
 * and the pictures. Where scripts are blocked, as in some CI viewers, the terminal's view shows instead. */
#ifndef GILROY_REPORT_HTML_H
#define GILROY_REPORT_HTML_H

#include "results/summary.h"

char *html_text(const struct summary *summary, const char *folder);

#endif
