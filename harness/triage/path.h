/* path.h: the calls between Python and the culprit, one of which is often where a fix belongs. */
#ifndef GILROY_TRIAGE_PATH_H
#define GILROY_TRIAGE_PATH_H

#include "finding/finding.h"

/* Adds a detail with the nearest that have names, each further library's innermost, and the one that Python
 * called. A lost object gets another, for the calls that led to its maker. */
void path_describe(struct finding *finding);

#endif
