/* unwind.h: stacks from outside, through ptrace, for threads that block the probe's signal. */
#ifndef GILROY_PROCESS_UNWIND_H
#define GILROY_PROCESS_UNWIND_H

#include "util/json.h"

/* A new {tid: [{"kind", "frame"}]}, without the threads that could not be traced. */
json_t *unwind_threads(int pid, const int *tids, size_t count);

#endif
