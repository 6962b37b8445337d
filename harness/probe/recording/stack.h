/* stack.h: the calling thread's native and Python stacks. Safe in hooks and signal handlers. */
#ifndef GILROY_PROBE_RECORDING_STACK_H
#define GILROY_PROBE_RECORDING_STACK_H

#include "probe/recording/modules.h"

struct stack {
    size_t count;
    uintptr_t frames[MAX_FRAMES];      /* innermost first, each inside its instruction */
    uintptr_t last_pointer, last_base; /* of an interrupted one: the last frame's stack and frame pointers */
};

/* At most `limit` frames, without the probe's own on top. */
struct stack stack_capture(size_t limit);
/* In a signal handler: the interrupted stack. With `outermost`, the one from before any other handler ran. */
struct stack stack_capture_interrupted(bool outermost);
/* For a few frames that are kept in case of a later record. Zeros follow the last. They are pinned, so they
 * are fit for a record alone. */
void stack_save(uintptr_t *frames, size_t limit);
struct stack stack_of_saved(const uintptr_t *frames, size_t limit);
uint64_t stack_hash(const struct stack *stack);

/* Needs the GIL, once. */
void stack_prepare_python(void);
/* In faulthandler's format. With `borrow`, a thread that has no Python frames gives those of the others. */
void stack_python(char *text, size_t capacity, bool borrow);
/* Every thread's, each after a line with its handle, and with an empty line between. */
void stack_python_of_all(char *text, size_t capacity);

/* Runs `action`, which is abandoned if it touches bad memory. */
void stack_protect(void (*action)(void *), void *argument);

/* faulthandler is told to write here. No such descriptor exists: the hook on `write` passes the text on, so
 * it arrives even after the program has closed every file. */
enum { PYTHON_STACK_DESCRIPTOR = 0x7ffffff0 };
ssize_t stack_collect(const void *data, size_t size);

#endif
