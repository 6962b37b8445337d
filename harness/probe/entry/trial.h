/* trial.h: what the trial's first process does once Python is up. Called on the main thread, with the GIL. */
#ifndef GILROY_PROBE_ENTRY_TRIAL_H
#define GILROY_PROBE_ENTRY_TRIAL_H

/* Returns only to let the interpreter shut down. */
void trial_run_workload(void);
/* Starts the threads that run beside an unchanged program. */
void trial_accompany_program(void);

#endif
