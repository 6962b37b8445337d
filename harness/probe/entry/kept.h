/* kept.h: a process that runs setup once for many trials. It forks each where that is safe. Otherwise it
 * stays warm, and runs one after another itself. All of it needs the GIL. */
#ifndef GILROY_PROBE_ENTRY_KEPT_H
#define GILROY_PROBE_ENTRY_KEPT_H

#include <stdbool.h>

/* Runs setup, answers the supervisor on `control`, and returns in a trial that has its instructions. */
void kept_serve(int control);
/* In place of setup, in each such trial. */
void kept_begin_trial(void);
/* After the steps. In a warm process it returns true, once the next trial has its instructions. */
bool kept_rest(int control);

#endif
