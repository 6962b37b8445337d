/* calls.h: sees each call from the interpreter into a library begin and end, on the stepping thread. There is
 * a breakpoint on each function that Python's objects point to, and the call returns to another. x86-64 only.
 */
#ifndef GILROY_PROBE_AUDIT_CALLS_H
#define GILROY_PROBE_AUDIT_CALLS_H

#include "probe/audit/objects.h"

enum { CALL_DEPTH = 64, CALL_ARGUMENTS = 3 };

/* A getter counts as a method, whose result is an object. */
enum call_sort { CALL_OTHER, CALL_METHOD, CALL_SETTER, CALL_DEALLOCATOR };

struct native_call {
    uintptr_t entry;
    uint32_t line;
    size_t depth; /* from 0, and under CALL_DEPTH */
    enum call_sort sort;
    uintptr_t arguments[CALL_ARGUMENTS];
};

/* These run in a trap handler, with the GIL and self.busy. Any may be NULL. */
struct call_observer {
    bool (*enter)(
        const struct native_call *call); /* true to have `step` after each of the call's instructions */
    void (*leave)(const struct native_call *call, uintptr_t result);
    bool (*step)(void);     /* false to have no more */
    uintptr_t sole_byte;    /* or 0: `step` is needed only after a write to it */
    bool sees_deallocators; /* and nothing else */
};

/* Both need the GIL. The second takes NULL to see no more. */
void calls_find_entries(const struct census *census);
void calls_observe(const struct call_observer *observer);
/* The function through which Python has reached that entry, where that is Cython's; or 0. */
uintptr_t calls_glue_of(uintptr_t entry);

#endif
