/* steadiness.h: whether an output that was right and then went wrong in one process may simply be random.
 * Whatever a process draws once can't be the cause of that, so many steps in one forked trial, each on a new
 * thread, can stand in for many fresh processes. */
#ifndef GILROY_SUBJECT_STEADINESS_H
#define GILROY_SUBJECT_STEADINESS_H

#include "subject/subject.h"

void steadiness_free(struct subject *subject);

/* For how many agreeing fresh processes that trial counts. Each of those halves the chance that a random
 * output is taken for a steady one. The output changed within `span` steps, so a random one is drawn anew at
 * least that often. The trial is run once for a case, and `seen` stays readable. */
int steadiness_of(struct job *job, struct observation *seen, size_t case_number, const char *name,
                  uint64_t span);

#endif
