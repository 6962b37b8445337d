/* heap.h: the probe's malloc. */
#ifndef GILROY_PROBE_HOOKS_HEAP_H
#define GILROY_PROBE_HOOKS_HEAP_H

/* Leaves the fast path if the instructions ask for faults or memory checks. */
void heap_watch(void);

#endif
