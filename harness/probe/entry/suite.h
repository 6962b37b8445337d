/* suite.h: lets pytest run until a test's fixtures are set up, and then takes its body for the step. */
#ifndef GILROY_PROBE_ENTRY_SUITE_H
#define GILROY_PROBE_ENTRY_SUITE_H

/* Makes the module _gilroy, which python/gilroy/steps.py calls. Needs the GIL. */
void suite_prepare(void);

#endif
