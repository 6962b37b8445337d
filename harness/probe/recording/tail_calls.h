/* tail_calls.h: finds a culprit that left no frame, because its last act was a jump into the C API.
 * A deleter that ends in Py_DECREF compiles to just that. */
#ifndef GILROY_PROBE_RECORDING_TAIL_CALLS_H
#define GILROY_PROBE_RECORDING_TAIL_CALLS_H

#include <ucontext.h>

#include "probe/recording/stack.h"

/* Puts back the missing frame, if any. A call through a pointer gets a breakpoint, and is followed an
 * instruction at a time when it is next made; until then the answer is unsure. */
enum top_frame tail_calls_restore(struct stack *stack);

/* For the SIGTRAP handler. Returns whether the trap was one of those breakpoints, now dealt with. */
bool tail_calls_handle_trap(ucontext_t *context);

#endif
