/* cost.h: how long a step takes, and how much memory the process has needed. For one thread. */
#ifndef GILROY_PROBE_WORKLOAD_COST_H
#define GILROY_PROBE_WORKLOAD_COST_H

#include <stdbool.h>
#include <stdint.h>

/* Called after each step. Returns whether there is room for more. */
bool cost_sample(int64_t steps, int64_t pass_length);
/* Writes a RECORD_COST, unless no pass has followed the first, which only warms up. */
void cost_record(void);

#endif
