/* leak.h: one thing that grows or falls with each step, as the parts of the audit build it up. */
#ifndef GILROY_PROBE_AUDIT_LEAK_H
#define GILROY_PROBE_AUDIT_LEAK_H

#include "probe/base/python.h"
#include "probe/recording/stack.h"

enum { LEAK_TEXT = 256 };

struct leak {
    struct leak_payload is;
    uint32_t origin;      /* of most of its bytes, or 0 */
    char what[LEAK_TEXT]; /* the Python type of its objects, or what a descriptor is open on */
    char path[LEAK_TEXT], holder_type[LEAK_TEXT];
    uintptr_t static_holder;

    /* Where a count is unbalanced, it is that of one older object, or of those that an origin makes. */
    object *value;
    uint32_t object_origin;
    size_t object_offset;

    /* The native call that is to blame, where one has been found. */
    uintptr_t entry;
    uint32_t line;
    struct stack change;   /* of the count, in that call; it may be empty */
    uintptr_t deallocator; /* or 0: of a type that it does not release */
};

struct leaks {
    struct leak items[MAX_LEAKS];
    size_t count;
};

/* Gives a zeroed one, or NULL where the list is full. */
static inline struct leak *leaks_add(struct leaks *leaks)
{
    return probe_within(leaks->count + 1, MAX_LEAKS, LIMIT_LEAKS)
               ? memset(&leaks->items[leaks->count++], 0, sizeof(struct leak))
               : NULL;
}

#endif
