/* trial.h: one trial of a workload, in the process that is to have it. Needs the GIL. */
#ifndef GILROY_PROBE_ENTRY_TRIAL_H
#define GILROY_PROBE_ENTRY_TRIAL_H

#include <stdbool.h>

void trial_run(bool shares_setup);
/* The socket to the supervisor, of a process that serves trials, out of the way of the code under test. */
int trial_take_control_socket(void);

#endif
