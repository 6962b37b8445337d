/* turns.h: the order of the two threads of a trial that looks for a race. One waits while the other runs.
 * Each wait is made without the GIL. The holds are safe in signal handlers. */
#ifndef GILROY_PROBE_RACES_TURNS_H
#define GILROY_PROBE_RACES_TURNS_H

#include "probe/base/probe.h"

enum turn {
    TURN_WARMED,       /* the second thread is through its warm-up, if it has one */
    TURN_FIRST_PAUSED, /* held, or done */
    TURN_FIRST_RESUMED,
    TURN_FIRST_DONE,
    TURN_SECOND_PAUSED,
    TURN_SECOND_DONE,
    TURN_COUNT,
};

void turns_pass(enum turn turn);
bool turns_have_passed(enum turn turn);
void turns_await(enum turn turn);
/* The same, but gives up once the others can't go on without this thread, or have had the hold's time. */
void turns_hold_until(enum turn turn);

/* Before another trial in the same process. */
void turns_forget(void);

#endif
