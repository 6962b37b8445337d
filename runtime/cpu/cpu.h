/* The host kernels that are more than a loop over shared arithmetic. They never allocate. */
#ifndef REFERENCE_CPU_H
#define REFERENCE_CPU_H

#include "kernels/launch.h"

void cpu_conv(const struct launch *l);

/* Fills the workspace with a `struct group_stats` for each group of each sample. */
void cpu_group_stats(const struct launch *l);

#endif
