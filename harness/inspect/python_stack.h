/* python_stack.h: the Python frames of one thread state, and the `with` statements that they are in. */
#ifndef GILROY_INSPECT_PYTHON_STACK_H
#define GILROY_INSPECT_PYTHON_STACK_H

#include "finding/frame.h"
#include "inspect/python.h"

struct python_stack {
    struct python_frames frames;
    /* The objects whose native __exit__ is due, in frames that no other thread could finish. */
    struct numbers entered;
    bool is_entering; /* the innermost frame is calling an __enter__, for a `with` */
    bool is_cut;      /* there are more frames than are walked */
    bool is_damaged;
};
void python_stack_free(struct python_stack *stack);

/* Adds to `stack`, since a thread has a state in each interpreter that it has called. */
void python_stack_read(struct python_stack *stack, const struct python *python, uint64_t state);

#endif
