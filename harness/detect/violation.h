/* violation.h: findings for the use of Python without the GIL. */
#ifndef GILROY_DETECT_VIOLATION_H
#define GILROY_DETECT_VIOLATION_H

#include "detect/detector.h"

/* Says who released the GIL before `event`, or that the thread never had it. */
void violation_add_history(struct finding *finding, const struct process_log *log, const struct event *event,
                           uint64_t gil_history, const struct trace *trace);

#endif
