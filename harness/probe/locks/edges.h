/* edges.h: each distinct time that a thread wants a lock, with what it holds by then. The GIL is one of the
 * locks. Adding is safe in hooks, on any thread. */
#ifndef GILROY_PROBE_LOCKS_EDGES_H
#define GILROY_PROBE_LOCKS_EDGES_H

#include "probe/locks/holdings.h"

struct lock {
    const void *address; /* NULL for the GIL */
    enum wait_kind sort;
};

struct want {
    struct lock wanted, held[MAX_NESTED_LOCKS + 1];
    size_t held_count;
    struct site site;
    uintptr_t caller;
    bool is_try;   /* so it is worth forcing, and proves nothing otherwise */
    uint64_t rest; /* how many locks the thread had taken in its pass when it last held none */
};

struct edge {
    uint64_t key;
    bool is_whole;
    struct want want;
    bool by_steps, by_library;
    bool recurs; /* it is not only a first call's */
    uintptr_t frames[MAX_BLOCK_FRAMES];
    char python_stack[MAX_KEPT_PYTHON_STACK];
};

/* Forgets all, and begins with the first calls. Returns false where there is no memory for them. */
bool edges_reset(void);
/* Those that are added from now on recur. */
void edges_take_later_calls(void);
/* None is added until that is called again. */
void edges_close(void);
void edges_add(const struct want *want);

/* In the order of their first time, from 0; NULL at the end. */
const struct edge *edges_get(size_t number);

#endif
