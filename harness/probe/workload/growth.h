/* growth.h: samples the memory in use, for the supervisor to tell a leak from a cache. */
#ifndef GILROY_PROBE_WORKLOAD_GROWTH_H
#define GILROY_PROBE_WORKLOAD_GROWTH_H

#include <stdbool.h>
#include <stdint.h>

/* Called with the GIL after each step. Samples after 4, 8, 16 and so on passes through the cases. */
void growth_sample(int64_t steps, int64_t pass_length);

/* Whether to go on past the trial's time, because enough samples are only a few seconds away. */
bool growth_needs_more(int64_t steps, int64_t pass_length, double seconds);

#endif
