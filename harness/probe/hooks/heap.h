/* heap.h: the malloc family and anonymous mappings, where allocations are failed, counted and fenced.
 * C++'s new comes here through malloc. */
#ifndef GILROY_PROBE_HOOKS_HEAP_H
#define GILROY_PROBE_HOOKS_HEAP_H

/* Leaves the fast path if the instructions ask for faults, memory checks or the search for races. Only the
 * last may need the import's blocks. */
void heap_watch_import(void);
void heap_watch(void);

#endif
