/* probe.h: the state that every part of the probe shares. Hooks take no context, so it is global. */
#ifndef GILROY_PROBE_BASE_PROBE_H
#define GILROY_PROBE_BASE_PROBE_H

#include <setjmp.h>
#include <sys/param.h>

#include "probe/base/libc.h"
#include "protocol/instructions.h"
#include "protocol/state.h"

struct probe {
    struct process_state *state; /* NULL where this process is not watched, and hooks only forward */
    int pid;
    bool root;          /* the trial's own process, or one of the Pythons that a command starts */
    bool is_spare;      /* it was forked to be the next trial, and waits */
    bool is_embedded;   /* the executable is not Python's own */
    bool attached_late; /* the process had run for a while before it loaded or started Python */
    struct instructions instructions;
    char folder[PATH_MAX];
};

struct probe_thread {
    bool holds_gil;      /* the main interpreter's; see gil_is_held */
    bool immune;         /* runs gilroy's code, not a step: its allocations never fail */
    int busy;            /* inside a hook, which must not be entered again */
    bool beneath_python; /* inside Python's allocator, whose blocks from malloc must stay ordinary ones */
    bool in_handler;     /* of a signal, which may have come while anyone held the loader's lock */
    bool was_listed;     /* it has had a slot */
    int tid;
    uint16_t role, index;
    int64_t step;
    uint64_t random;
    struct thread_slot *slot;
    uintptr_t start_routine;
    sigjmp_buf *escape; /* where a fault in the probe's own reading of memory lands */
};

extern struct probe probe;
extern _Thread_local struct probe_thread self;

/* Opens a file of the trial's folder, as open does. */
int probe_open(int flags, const char *name_format, ...) PRINTF_LIKE(2);
bool probe_read_instructions(void);

/* The rest are safe in hooks and signal handlers. */
void probe_note_limit(enum limit limit);
/* Both note the limit where `wanted` is more than `most`. The second returns the lesser. */
bool probe_within(size_t wanted, size_t most, enum limit limit);
size_t probe_cap(size_t wanted, size_t most, enum limit limit);
/* For a process that will end without its exit handlers. Acts only in a build that measures coverage. */
void probe_save_coverage(void);
_Noreturn void probe_exit(int status);

/* Stops for the debugger, where the trial is run under one. */
#define PROBE_TRAP() (probe.instructions.trap ? raise(SIGTRAP) : 0)

#endif
