/* proc.h: what the kernel says about other processes. An answer may be stale, and its process gone. */
#ifndef GILROY_PROCESS_PROC_H
#define GILROY_PROCESS_PROC_H

#include "evidence/wait_graph.h"
#include "util/text.h"

/* The caller frees both. */
struct numbers proc_children(int pid);
struct numbers proc_threads(int pid);

/* Fills `activity`, `switches` and `name`. Returns false where permission to see the wait was denied. */
bool proc_read_thread(int pid, int tid, struct thread_snapshot *thread);

struct system_call {
    long number;
    const char *words; /* "waits in read" */
    bool restarts;     /* after a signal's handler, so that the caller never knows */
};
struct system_call proc_call(int pid, int tid);
struct system_call proc_call_numbered(long number);

struct proc_identity {
    int pid;     /* of the thread's process, or 0 where there is no such thread */
    int own_tid; /* in its own namespace */
    int tracer;
    char state, name[MAX_THREAD_NAME + 1];
};
struct proc_identity proc_identify(int pid, int tid);
/* The kernel's PF_ bits. */
uint64_t proc_flags(int pid, int tid);

bool proc_is_alive(int pid);
/* One bit for each signal that has a handler, with signal 1 lowest. */
uint64_t proc_caught_signals(int pid);
bool proc_has_timers(int pid);
uint64_t proc_resident_bytes(int pid);
/* The most of that in the process or any one of its descendants. */
uint64_t proc_largest_in_tree(int pid);
double proc_cpu_seconds(int pid);
double proc_thread_cpu_seconds(int pid, int tid);
/* The longest that any of its threads has waited for a processor, in all. */
double proc_queued_seconds(int pid);
/* How many processes the kernel has killed for memory since it started. */
uint64_t proc_oom_kills(void);

#endif
