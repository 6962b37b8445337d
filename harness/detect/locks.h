/* locks.h: what the records of a trial that followed its locks say of one. */
#ifndef GILROY_DETECT_LOCKS_H
#define GILROY_DETECT_LOCKS_H

#include "evidence/evidence.h"

/* The RECORD_ACQUIRED of the lock that this thread waits for, by another thread; or NULL. */
const struct event *locks_find_acquired(const struct process_log *log, const struct thread_slot *waiter);
/* For the lock of a RECORD_ACQUIRED or a RECORD_EDGE: "a mutex", or "a mutex (table_lock)". The caller frees
 * it. */
char *locks_describe(const struct process_log *log, const struct event *event, uint64_t wait_kind);
/* The function that took or wants it. The caller frees it. */
char *locks_place(const struct event *event, char *(*spell)(const struct frame *));
/* Adds where it was taken, as a detail and as a stack. */
void locks_add_acquisition(struct finding *finding, const struct process_log *log,
                           const struct event *acquired);

#endif
