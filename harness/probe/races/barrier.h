/* barrier.h: write-protects the memory that is older than the step, and shows each write that it can afford
 * to follow. A page that is not worth a step stays open until the caller closes it again. */
#ifndef GILROY_PROBE_RACES_BARRIER_H
#define GILROY_PROBE_RACES_BARRIER_H

#include "probe/races/age.h"
#include "probe/races/stepping.h"

/* Called after the write, in a trap handler. `before` has the bytes that were there. */
typedef void write_observer(const struct access *write, const unsigned char *before, ucontext_t *context);

/* After age_take_snapshot. False where the pages can't be protected. */
bool barrier_raise(write_observer *observer);
/* Closes the pages of libraries' static variables again, and with `all` the others too. */
void barrier_close(bool all);
/* Until they are next closed. */
void barrier_open(uintptr_t start, size_t size);
/* From now on, each page opens at its first write. */
void barrier_lower(void);
/* For age_make_young. */
void barrier_retire(uintptr_t address, struct page *page);

#endif
