/* roles.h: gilroy's own threads, under each host, and the gates that all of them pass together.
 * A role is one file, with a row in roles.c and another in protocol/roles.h. */
#ifndef GILROY_PROBE_ROLES_ROLES_H
#define GILROY_PROBE_ROLES_ROLES_H

#include "probe/base/probe.h"

struct worker {
    enum thread_role role;
    int index;
    int seat; /* a helper's in a serialised schedule, or -1 to run freely */
    pthread_t thread;
};

struct role {
    int (*count)(void);                       /* that this trial has */
    bool (*takes_seat)(int index);            /* NULL where each does */
    void (*run)(const struct worker *worker); /* without the GIL, unless Python started the thread */
};

extern struct gates {
    uint32_t helper_ready, inference_ready, steps_begun, main_steps_done, inference_done, steps_over;
} gates;

/* For a helper that is ready. Returns when it is its turn, once the steps have begun. */
void role_await_steps(const struct worker *worker);

/* How many helpers this process has. */
int roles_helper_count(void);

/* From any thread, for a helper that is wanted only now. */
void roles_start_late(enum thread_role role);

/* The rest are for the main thread. */

/* Without the GIL. Returns once each helper has its thread state. They then wait for the steps to begin. */
void roles_start_helpers(void);
/* With the GIL. Returns when every step is done, but for those of daemons. */
void roles_run_inference(void);
/* Without the GIL. */
void roles_stop_helpers(void);
/* After that, for another trial in the same process. */
void roles_forget(void);

#endif
