/* native_stack.h: a target thread's native frames, unwound by libdw through the target's own interface. */
#ifndef GILROY_INSPECT_NATIVE_STACK_H
#define GILROY_INSPECT_NATIVE_STACK_H

#include "evidence/log.h"
#include "finding/frame.h"
#include "inspect/libraries.h"

struct native_frame {
    uint64_t address;        /* inside the instruction */
    bool was_interrupted;    /* else it made a call, which returns to the next address */
    struct library *library; /* or NULL */
    const char *export;      /* the function, where the interpreter or the system exports it; else "" */
};

/* Innermost first. */
struct native_stack {
    struct native_frame *frames;
    size_t count;
    bool is_whole; /* it reaches the thread's start */
};
void native_stack_free(struct native_stack *stack);

struct unwinder;
/* `any` is an open library. */
struct unwinder *unwinder_new(struct libraries *libraries, const struct library *any);
/* Takes NULL. */
void unwinder_free(struct unwinder *unwinder);
struct native_stack unwinder_unwind(struct unwinder *unwinder, const struct cpu_state *cpu);

/* Both take a number past the last frame, which counts as a library's. */
enum module_kind native_stack_kind(const struct native_stack *stack, size_t at);
bool native_stack_is_system(const struct native_stack *stack, size_t at);
/* The innermost frame outside the system's libraries, or the count. */
size_t native_stack_caller(const struct native_stack *stack);
/* Whether a frame before `end` is in an exported function whose name has any of these in it. */
bool native_stack_calls(const struct native_stack *stack, size_t end, const char *const *parts);

/* Its path is borrowed from the library. */
struct code_address native_frame_place(const struct native_frame *frame);
/* A new object, with any name that the file has. That is slow, and so not for while a process is held. */
struct frame *native_frame_describe(const struct native_frame *frame);

/* The words from the stack pointer up, as far as they are searched. The caller frees them. */
struct numbers native_stack_words(struct target *target, const struct cpu_state *cpu);

#endif
