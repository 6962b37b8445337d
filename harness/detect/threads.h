/* threads.h: the threads of a finding: what they are called, and the stacks of those that it is not about. */
#ifndef GILROY_DETECT_THREADS_H
#define GILROY_DETECT_THREADS_H

#include "evidence/log.h"
#include "finding/finding.h"

/* `name` is the kernel's, or "". */
bool thread_has_own_name(const char *name);
/* "inference thread 1". The caller frees it. */
char *thread_label(enum thread_role role, int index, const char *name);
/* Adds the stacks of every thread but those of `skip`, with those at one place folded. */
void threads_add_stacks(struct finding *finding, const struct process_log *log, const int *skip,
                        size_t skip_count);

#endif
