/* holdings.h: the locks that each thread holds, and where it took them. Safe in hooks. */
#ifndef GILROY_PROBE_LOCKS_HOLDINGS_H
#define GILROY_PROBE_LOCKS_HOLDINGS_H

#include "probe/base/probe.h"

/* A place in a library where a thread can be stopped without the GIL. */
struct site {
    uint64_t hash;      /* the same in every process; 0 for none */
    unsigned crossings; /* from one library into another, since Python last called one */
};

struct acquisition {
    uintptr_t frames[MAX_BLOCK_FRAMES];
    char python_stack[MAX_KEPT_PYTHON_STACK]; /* for a Python lock, whose native frames say nothing */
};

struct held_lock {
    const void *lock; /* NULL once another thread has released it */
    enum wait_kind sort;
    uintptr_t depth; /* the stack pointer when it was taken */
    struct acquisition taken;
};

/* Unwinding is dear. The same place at the same depth of the stack was nearly always reached the same way. */
enum { REMEMBERED_PLACES = 128 };

struct holdings {
    int tid;
    uint16_t role, index;
    size_t count;
    struct held_lock items[MAX_NESTED_LOCKS];
    struct remembered_place {
        uint64_t key;
        struct site site;
        struct acquisition acquisition;
    } places[REMEMBERED_PLACES];
};

/* Forgets all. Returns false where there is no memory for them. */
bool holdings_reset(void);
/* The calling thread's, brought up to date; NULL for one that has no slot. */
struct holdings *holdings_own(void);
/* The entry for that place, at this depth. Returns whether it holds what the caller last put there. */
bool holdings_recall(struct holdings *own, uint64_t place, struct remembered_place **entry);

/* Without, which is far quicker, a native lock's stack is its caller alone. They are on after a reset. */
void holdings_keep_stacks(bool keeps);
/* `place` is the caller's address, or for a Python lock its line. */
void holdings_add(enum wait_kind sort, const void *lock, uintptr_t place);
void holdings_remove(const void *lock);
bool holdings_have(const struct holdings *holdings, const void *lock);

/* Each writes a RECORD_ACQUIRED for every lock. The first is safe in a signal handler. The second is for a
 * child, whose copy shows what the threads that it has lost were holding. */
void holdings_record_own(void);
void holdings_record_inherited(int forking_tid);
/* Writes a RECORD_VARIABLE, to name the lock of the next record, if it is a static variable. */
void holdings_record_name(const void *lock);

#endif
