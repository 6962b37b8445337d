/* inspection.h: what `gilroy inspect` saw, beside its findings. The members are the fields of
 * docs/results.md, and the structs are objects (see util/object.h). */
#ifndef GILROY_RESULTS_INSPECTION_H
#define GILROY_RESULTS_INSPECTION_H

#include "finding/frame.h"

struct inspected_thread {
    int64_t tid;
    const char *name; /* the kernel's, or NULL */
    const char *doing;
    bool holds_gil;
    struct frames stack;
    struct python_frames python_stack;
};

struct inspection {
    int64_t pid;
    const char *core; /* NULL for a live process */
    const char *command, *gil;
    LIST_TYPE(inspected_threads, struct inspected_thread *) threads;
};

extern const struct shape inspected_thread_shape, inspection_shape;

#endif
