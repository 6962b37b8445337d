/* holdings.h: the locks that each thread holds, and where it took them. Safe in hooks. */
#ifndef GILROY_PROBE_LOCKS_HOLDINGS_H
#define GILROY_PROBE_LOCKS_HOLDINGS_H

#include "probe/base/probe.h"

struct held_lock {
    const void *lock; /* NULL once another thread has released it */
    enum wait_kind sort;
    uintptr_t depth; /* the stack pointer when it was taken */
    uintptr_t frames[MAX_BLOCK_FRAMES];
    char python_stack[MAX_KEPT_PYTHON_STACK]; /* for a Python lock, whose native frames say nothing */
};

struct holdings {
    int tid;
    uint16_t role, index;
    size_t count;
    struct held_lock items[MAX_NESTED_LOCKS];
};

/* Forgets all. Returns false where there is no memory for them. */
bool holdings_reset(void);
/* The calling thread's, brought up to date; NULL for one that has no slot. */
struct holdings *holdings_own(void);
/* Whole stacks are dear, so a thread keeps only so many from one call of this to the next. */
void holdings_renew_allowance(void);

void holdings_add(enum wait_kind sort, const void *lock, uintptr_t caller);
void holdings_remove(const void *lock);
bool holdings_have(const struct holdings *holdings, const void *lock);

/* Each writes a RECORD_ACQUIRED for every lock. The first is safe in a signal handler. The second is for a
 * child, whose copy shows what the threads that it has lost were holding. */
void holdings_record_own(void);
void holdings_record_inherited(int forking_tid);
/* Writes a RECORD_VARIABLE, to name the lock of the next record, if it is a static variable. */
void holdings_record_name(const void *lock);

#endif
