/* crash_stack.h: the stack of a fatal signal, through code that can't be unwound: generated, unloaded, or not
 * there at all. For that signal's handler alone. */
#ifndef GILROY_PROBE_RECORDING_CRASH_STACK_H
#define GILROY_PROBE_RECORDING_CRASH_STACK_H

#include <ucontext.h>

#include "probe/recording/stack.h"

/* `raised` says that another handler may have passed the signal on. Adds to the crash's flags. */
struct stack crash_stack_capture(ucontext_t *context, bool raised, struct crash_payload *crash);

#endif
