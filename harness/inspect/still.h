/* still.h: a target at one instant: each thread's stacks and wait, and the state of the GIL. */
#ifndef GILROY_INSPECT_STILL_H
#define GILROY_INSPECT_STILL_H

#include "evidence/wait_graph.h"
#include "finding/unchecked.h"
#include "inspect/native_stack.h"
#include "inspect/python_stack.h"

struct still_thread {
    struct target_thread *is; /* the target's */
    struct native_stack native;
    struct python_stack python;
    bool has_state, is_attached;
    uint64_t sentinel; /* the Python lock that its end releases, up to 3.12 */

    enum activity activity;
    enum wait_kind wait;
    uint64_t object;            /* that it waits for */
    struct still_thread *owner; /* of that, or NULL */
    bool wants_lock;            /* rather than news, for which an idle thread waits too */
    bool is_python_lock;        /* an object of the threading module */
    bool is_owner_inferred;
};

enum gil_state { GIL_IS_UNKNOWN, GIL_IS_ABSENT, GIL_IS_FREE, GIL_IS_HELD, GIL_IS_ABANDONED };

/* Owns its threads and `unchecked`, and borrows the rest. */
struct still {
    struct target *target;
    struct libraries *libraries;
    const struct python *python;
    LIST_TYPE(still_threads, struct still_thread *) threads;
    size_t interpreter_count;
    uint64_t gil;
    enum gil_state gil_state;
    struct still_thread *gil_holder;
    struct crash_payload crash; /* of the first thread, where it has a signal */
    bool was_signalled;         /* from outside, and so did not crash */
    struct unchecked_list unchecked;
};
void still_free(struct still *still);

/* These give NULL for none. The first takes the number that the process itself uses. */
struct still_thread *still_thread_numbered(const struct still *still, int own_tid);
struct still_thread *still_thread_of(const struct still *still, uint64_t handle);

void still_reach(struct still *still, enum inspection_limit limit);

#endif
