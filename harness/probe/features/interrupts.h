/* interrupts.h: who last changed what becomes of a SIGINT, and where libraries look for one. Safe in hooks.
 */
#ifndef GILROY_PROBE_FEATURES_INTERRUPTS_H
#define GILROY_PROBE_FEATURES_INTERRUPTS_H

#include "probe/base/probe.h"

enum change { CHANGE_HANDLER, CHANGE_MASK, CHANGE_EXCEPTION, CHANGE_COUNT };

void interrupts_note_change(enum change change);
/* Writes a RECORD_SIGINT, and returns it or NULL. */
struct record *interrupts_record(struct sigint_payload sigint);

/* Whether Python code has a handler for any other signal. A step may then count on the main thread. */
bool interrupts_python_handles_others(void);

/* For each call of PyErr_CheckSignals from an extension. */
void interrupts_note_check(uintptr_t caller);
/* Before each of its calls of PyErr_Clear. The second says whether that has met a KeyboardInterrupt since it
 * was last asked. */
void interrupts_note_clearing(uintptr_t caller);
bool interrupts_was_cleared(void);
/* Counts libraries' checks on this thread anew, and returns the count so far. The check of that `number`,
 * from 1, will find an interrupt. */
uint64_t interrupts_aim(uint64_t number);

#endif
