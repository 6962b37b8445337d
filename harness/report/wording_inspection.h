/* wording_inspection.h: the same as wording.h, about the process that `gilroy inspect` looked at. */
#ifndef GILROY_REPORT_WORDING_INSPECTION_H
#define GILROY_REPORT_WORDING_INSPECTION_H

#include "report/wording.h"

/* Its command, its Python and who holds the GIL. The result must have an inspection. */
struct rows wording_inspection_facts(const struct result *result);

/* The threads, each titled with what it does. Those that do the same at one place are folded into one. */
struct titled_stacks wording_inspection_threads(const struct inspection *inspection);
void titled_stacks_free(struct titled_stacks *stacks);

/* A thread's innermost frames, a line each, without those in which the interpreter merely calls itself. */
char *wording_inspection_glimpse(const struct titled_stack *thread);

#endif
