/* freed_state.h: findings for the use of a freed thread state, which explains any crash or stall after it. */
#ifndef GILROY_DETECT_FREED_STATE_H
#define GILROY_DETECT_FREED_STATE_H

#include "detect/detector.h"

/* NULL where none was used. */
struct finding *freed_state_finding(const struct process_log *log, enum kind kind);

#endif
