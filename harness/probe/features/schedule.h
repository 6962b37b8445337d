/* schedule.h: decides when threads run, by the trial's seed.
 * With delays, a thread sometimes sleeps before it takes the GIL, or gives it up as a function starts.
 * Serialised, gilroy's threads run one at a time and pass a token at those same points. */
#ifndef GILROY_PROBE_FEATURES_SCHEDULE_H
#define GILROY_PROBE_FEATURES_SCHEDULE_H

#include "probe/base/probe.h"

/* Needs the GIL. */
void schedule_prepare(void);
/* Once every seat is known, and before the inference threads start. */
void schedule_begin(void);
void schedule_after_fork(void);

/* These are called without the GIL. */
void schedule_before_gil(void);
/* For a thread that found a lock taken. True if another has run since, so that it should try again. */
bool schedule_let_others_run(void);

/* These are called with it. */
void schedule_watch_calls(void);
void schedule_begin_step(void);

/* Before another trial in the same process. */
void schedule_forget(void);

#endif
