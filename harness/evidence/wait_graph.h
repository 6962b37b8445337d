/* wait_graph.h: whether a process's threads can ever run again. Pure: it reads two snapshots. */
#ifndef GILROY_EVIDENCE_WAIT_GRAPH_H
#define GILROY_EVIDENCE_WAIT_GRAPH_H

#include <stdbool.h>
#include <stddef.h>

#include "protocol/state.h"

/* What the kernel says that a thread is doing. */
enum activity {
    ACTIVITY_UNREAD,
    ACTIVITY_RUNNING,
    ACTIVITY_TIMED,   /* a sleep, or a wait that will end by itself */
    ACTIVITY_OUTSIDE, /* a wait that another process can end: a pipe, a child, a shared semaphore */
    ACTIVITY_BLOCKED, /* a wait that only one of its own process's threads can end */
    ACTIVITY_HIDDEN,  /* asleep, and the kernel will not say in what */
    ACTIVITY_STOPPED,
};

struct thread_snapshot {
    struct thread_slot slot;
    enum activity activity;
    bool is_unexplained;  /* the probe knows of no wait of its, and others would be waiting for it */
    bool owner_elsewhere; /* its lock is held by another process */
    uint64_t switches;    /* how often it has been taken off a processor */
    char name[MAX_THREAD_NAME + 1];
};

struct snapshot {
    struct thread_snapshot *threads;
    size_t count;
    int gil_holder;
    uint32_t gil_handoffs;
    bool signal_may_come; /* from a timer or a child */
    int alarmed_thread; /* the handler of an alarm that is due may raise in it, which ends a wait in Python */
};

struct cycle {
    size_t length;
    int tids[MAX_SLOTS]; /* each waits for the next, and the last for the first */
};

/* A cycle of waits that all stood from `before` to `now`, or an empty one. */
struct cycle wait_graph_find_cycle(const struct snapshot *before, const struct snapshot *now);

/* Whether there is one of native locks and the GIL alone. Its waiters prove it by looking again, so it needs
 * no least time between the two. With `before` NULL: whether `now` seems to have one. */
bool wait_graph_has_polled_cycle(const struct snapshot *before, const struct snapshot *now);

/* Whether no thread has run between the two, and none can be woken. Gilroy's own helpers don't count.
 * With `trust_hidden`, a library's thread in a wait that can't be seen counts as blocked. */
bool wait_graph_all_blocked(const struct snapshot *before, const struct snapshot *now, bool trust_hidden);

/* Whether the probe, and not the kernel, knows that this thread is stuck: it wakes often to look again. */
bool wait_graph_is_polling(const struct thread_slot *slot);
/* Whether it waits for a Python thread, or for a lock whose owner is in the state's table. */
bool wait_graph_has_listed_owner(const struct thread_slot *slot);
const struct thread_snapshot *snapshot_thread(const struct snapshot *snapshot, int tid);

#endif
