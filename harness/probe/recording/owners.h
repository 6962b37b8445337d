/* owners.h: the state's table of Python locks, each with the thread that holds it.
 * A lock is entered after it is taken and removed before it is released, so the table never says too much. */
#ifndef GILROY_PROBE_RECORDING_OWNERS_H
#define GILROY_PROBE_RECORDING_OWNERS_H

/* This thread has taken it, perhaps once more. */
void owners_add(const void *lock);
/* Undoes one of those, if this thread is the holder. */
void owners_drop(const void *lock);
/* Whoever held it no longer does. */
void owners_clear(const void *lock);

#endif
