/* junit.h: junit.xml. A scenario is one test case, with at most one failure: many CI systems show no more. */
#ifndef GILROY_REPORT_JUNIT_H
#define GILROY_REPORT_JUNIT_H

#include "results/summary.h"

char *junit_text(const struct summary *summary, const char *folder);

#endif
