/* wording_margin.h: the same as wording.h, about how near outputs came to their limits. */
#ifndef GILROY_REPORT_WORDING_MARGIN_H
#define GILROY_REPORT_WORDING_MARGIN_H

#include "report/wording.h"

/* "12% of its limit", "3.1 times its limit". Only what used none or all of it is rounded to that. */
char *wording_used(double used, bool exceeded);
/* "cosine 0.99988, where the least is 0.999", or "" where there is no more to say. */
char *wording_reading(struct nearness nearness);
/* Adds a row for each output that used some of its limit, up to `most`. Findings tell of those past it. */
void wording_margins(struct rows *rows, const struct result *result, size_t most);

#endif
