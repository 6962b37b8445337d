/* helpers.h: the threads that run beside the steps: allocator churn, and scarcity. Called without the GIL. */
#ifndef GILROY_PROBE_ROLES_HELPERS_H
#define GILROY_PROBE_ROLES_HELPERS_H

#include "probe/base/probe.h"

/* How many take a seat in a serialised schedule, after the inference threads. */
int helpers_seats(void);
/* Returns once each has its thread state. They then wait for helpers_go. */
void helpers_start(void);
void helpers_go(void);
void helpers_stop(void);

#endif
