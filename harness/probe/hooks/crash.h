/* crash.h: records fatal signals, unasked exits, and every thread's stacks on request. */
#ifndef GILROY_PROBE_HOOKS_CRASH_H
#define GILROY_PROBE_HOOKS_CRASH_H

void crash_install(void);

#endif
