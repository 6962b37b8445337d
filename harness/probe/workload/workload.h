/* workload.h: the user's Python file, and the `ctx` that it is called with. All of it needs the GIL. */
#ifndef GILROY_PROBE_WORKLOAD_WORKLOAD_H
#define GILROY_PROBE_WORKLOAD_WORKLOAD_H

#include "probe/base/python.h"

/* Each ends the process, with a RECORD_BROKEN, if the workload raises. */
void workload_load(void);
void workload_set_up(void);
/* In place of loading one: a test. It also has `prepare(ctx)`, which is called before each step and is not
 * under test, and `module_globals`. */
void workload_adopt(object *test);
/* For a trial that shares an earlier setup: each thread's `ctx` is as that left it, with this trial's seed.
 */
void workload_renew_contexts(void);
/* The steps in one pass through the cases. */
int64_t workload_pass_length(void);

/* With `armed`, its allocations may fail. */
void workload_step(int thread, int64_t iteration, bool armed, bool final);
/* While that is on, nothing that steps give or raise is recorded. */
void workload_mute(bool muted);
/* Both are borrowed dictionaries. */
object *workload_state(void);
object *workload_globals(void);

/* Drops `ctx.state`, so that what it holds is destroyed while the interpreter is whole. */
void workload_tear_down(void);

#endif
