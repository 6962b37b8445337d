/* Reaching Python from deleters, which run on any thread, with or without the GIL.
 *
 * The runtime's own threads never take the GIL. They would need a thread state, and Python ends the
 * process when it cannot allocate one; and a fork or an exit could not wait for them. They leave
 * such work to the next Python thread that passes. */
#ifndef REFERENCE_GIL_H
#define REFERENCE_GIL_H

#include <Python.h>
#include <stdbool.h>

struct gil_hold {
    PyGILState_STATE previous;
    PyThreadState *acquired;
};

struct deferred {
    void (*run)(void *argument); /* called with the GIL */
    void *argument;
    struct deferred *next;
};

void gil_note_import(void);

/* Returns false, having done nothing, on a thread that Python does not know. */
bool gil_acquire(struct gil_hold *hold);
void gil_release(const struct gil_hold *hold);

/* Safe on any thread, and never allocates. The record must live until it runs. */
void gil_defer(struct deferred *deferred);

/* Needs the GIL. Keeps a pending exception. */
void gil_run_deferred(void);

#endif
