/* token.h: the right to run, in a serialised schedule. Called without the GIL.
 * A holder that blocks where the probe can't see loses the token after a while. If it comes back, the order
 * depended on timing, and the schedule's hash is spoilt so that no replay claims to be exact. */
#ifndef GILROY_PROBE_FEATURES_TOKEN_H
#define GILROY_PROBE_FEATURES_TOKEN_H

#include "probe/base/probe.h"

/* The inference threads have the first seats, by their index. This gives a further one. */
int token_add_seat(void);
/* Once every seat is known. */
void token_begin(void);
/* Both do nothing unless the schedule is serialised. */
void token_take_seat(int seat);
void token_leave(void);
bool token_has_seat(void);
bool token_was_lost(void);

/* Each gives the token to a thread that the seed picks, and waits for its return. */
void token_pass(void);
/* A helper's rest. Sleeps instead, where it has no seat or no inference thread could use the token. */
void token_rest(double seconds);
/* Returns false, having given the token up, once every thread has found itself blocked. */
bool token_pass_blocked(void);
void token_note_progress(void);

/* Before another trial in the same process. */
void token_forget(void);

#endif
