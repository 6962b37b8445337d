/* standstill.h: says where each thread waits, when a program has been silent and idle for a while.
 * That is no finding, since it may be a server with nothing to do. */
#ifndef GILROY_PROCESS_STANDSTILL_H
#define GILROY_PROCESS_STANDSTILL_H

#include "process/live.h"

/* Starts as zeros. */
struct standstill {
    double since, cpu_seconds;
    int looks;
};

/* The program has printed something. */
void standstill_end(struct standstill *standstill);
/* To be called now and then. */
void standstill_check(struct standstill *standstill, struct live_process *root, struct live_process *children,
                      size_t child_count);

#endif
