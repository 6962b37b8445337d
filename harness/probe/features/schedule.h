/* schedule.h: decides when threads run, by the trial's seed.
 * With delays, a thread sometimes sleeps before it takes the GIL, or gives it up as a function starts.
 * Serialised, gilroy's threads run one at a time and pass a token at those same points. */
#ifndef GILROY_PROBE_FEATURES_SCHEDULE_H
#define GILROY_PROBE_FEATURES_SCHEDULE_H

#include "probe/base/probe.h"

/* Needs the GIL. Gives the first seats to the inference threads, by their index. */
void schedule_prepare(void);
/* A further seat, for a thread that will call schedule_enter. */
int schedule_add_seat(void);
/* Once every seat is known, and before the inference threads start. */
void schedule_begin(void);
void schedule_after_fork(void);

/* These are called without the GIL. */
void schedule_enter(int seat);
void schedule_leave(void);
void schedule_before_gil(void);
/* A helper thread's rest. Serialised, it passes the token instead. */
void schedule_pause(double seconds);
/* For a thread that found a lock taken. Returns true if another has run since, so that it should try again.
 */
bool schedule_let_others_run(void);

/* These are called with it. */
void schedule_watch_calls(void);
void schedule_begin_step(void);

#endif
