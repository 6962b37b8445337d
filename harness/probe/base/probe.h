/* probe.h: the state that every part of the probe shares. Hooks take no context, so it is global. */
#ifndef GILROY_PROBE_BASE_PROBE_H
#define GILROY_PROBE_BASE_PROBE_H

#include <setjmp.h>
#include <stddef.h>

#include "protocol/instructions.h"
#include "protocol/state.h"

#define INTERPOSER __attribute__((visibility("default")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define CALLER ((uintptr_t)__builtin_return_address(0))

/* The shared records are plain structs, so they are reached through the compiler's atomics. */
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define STORE(variable, value) __atomic_store_n(&(variable), (value), __ATOMIC_RELEASE)
#define ADD(variable, amount) __atomic_add_fetch(&(variable), (amount), __ATOMIC_ACQ_REL)
#define EXCHANGE(variable, value) __atomic_exchange_n(&(variable), (value), __ATOMIC_ACQ_REL)
#define SWAP_IF(variable, old, value) __sync_bool_compare_and_swap(&(variable), (old), (value))

struct probe {
    struct process_state *state; /* NULL where this process is not watched, and hooks only forward */
    int pid;
    bool root;
    struct instructions instructions;
    char folder[2048];
};

struct probe_thread {
    bool holds_gil;      /* the main interpreter's; see gil_is_held */
    bool immune;         /* runs gilroy's code, not a step: its allocations never fail */
    int busy;            /* inside a hook, which must not be entered again */
    bool beneath_python; /* inside Python's allocator, whose blocks from malloc must stay ordinary ones */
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

/* Reads the instructions again, for a trial that was just forked. */
bool probe_read_instructions(void);
/* Forks a trial, which inherits this process's records. With `trial` false the child is not watched. */
int probe_fork(bool trial);
void probe_note_limit(enum limit limit);
/* Ends the process at once, with no handlers. */
_Noreturn void probe_exit(int status);

#endif
