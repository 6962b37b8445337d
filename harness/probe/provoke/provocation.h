/* provocation.h: what a way of provoking does in its trial. A provocation is one file, with a row for each of
 * its ways in provocation.c. Any member may be left out. */
#ifndef GILROY_PROBE_PROVOKE_PROVOCATION_H
#define GILROY_PROBE_PROVOKE_PROVOCATION_H

#include "probe/workload/player.h"

/* All but `accompany` are called with the GIL. */
struct provocation {
    bool on_main_thread;                       /* the first inference thread is the main one */
    void (*begin)(void);                       /* on that first thread, after setup and before any step */
    void (*play)(const struct player *player); /* in place of a thread's usual steps */
    void (*before_step)(int thread, int64_t iteration);
    void (*after_step)(int thread);
    void (*accompany)(void); /* on a thread of its own, while they play */
    /* On each, once the main thread has stopped waiting for it. They are then daemons. */
    void (*linger)(const struct player *player);
    void (*end)(void); /* on the main thread, after the steps */
};

/* That of this trial, which for an ordinary one is empty. */
const struct provocation *provocation(void);

#endif
