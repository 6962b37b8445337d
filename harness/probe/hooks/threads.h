/* threads.h: gives each thread a slot in the state, and a stack for its signal handlers. */
#ifndef GILROY_PROBE_HOOKS_THREADS_H
#define GILROY_PROBE_HOOKS_THREADS_H

/* For the main thread. The others are met in pthread_create. */
void threads_start(void);

#endif
