/* growth.h: memory that grows with every step, by the totals of the process. */
#ifndef GILROY_DETECT_GROWTH_H
#define GILROY_DETECT_GROWTH_H

#include "detect/detector.h"

/* A new object, or NULL where no bytes do. It is for a leak that no audit has accounted for. */
struct leak *growth_measure(const struct process_log *log);

#endif
