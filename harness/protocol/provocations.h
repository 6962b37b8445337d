/* provocations.h: the ways in which a trial makes something happen to its steps, as production does.
 * A provocation has one way or two, and a trial takes one. */
#ifndef GILROY_PROTOCOL_PROVOCATIONS_H
#define GILROY_PROTOCOL_PROVOCATIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The likelier way of each provocation comes first. */
enum way {
    WAY_NONE,
    WAY_LOCKS_LATER,
    WAY_LOCKS_FIRST,
    WAY_FIRST_CALLS,
    WAY_GC_INSIDE,
    WAY_GC_ELSEWHERE,
    WAY_FORK_DURING,
    WAY_FORK_AFTER,
    WAY_SIGNALS_CHECKS,
    WAY_SIGNALS_ANYWHERE,
    WAY_SHUTDOWN_DURING,
    WAY_SHUTDOWN_AFTER,
    WAY_COUNT,
};

#define WAY_BIT(way) (UINT32_C(1) << (way))

/* How much a way adds to what threads might do by themselves. */
enum reach {
    REACH_TIMING,     /* nothing: it only chooses when each runs */
    REACH_FINALISERS, /* they run in the midst of a step, or on another thread */
    REACH_EVENT,      /* something happens to the whole process, which is then unfit for another trial */
};

static const struct way_facts {
    const char *provocation, *name;
    enum reach reach;
    bool is_unpromised; /* many libraries do not claim to survive it */
} ways[WAY_COUNT] = {
    [WAY_NONE] = {"", "", .reach = REACH_TIMING},
    [WAY_LOCKS_LATER] = {"locks", "locks-later", .reach = REACH_TIMING},
    [WAY_LOCKS_FIRST] = {"locks", "locks-first", .reach = REACH_TIMING},
    [WAY_FIRST_CALLS] = {"first-calls", "first-calls", .reach = REACH_TIMING},
    [WAY_GC_INSIDE] = {"gc", "gc-inside", .reach = REACH_FINALISERS},
    [WAY_GC_ELSEWHERE] = {"gc", "gc-elsewhere", .reach = REACH_FINALISERS},
    [WAY_FORK_DURING] = {"fork", "fork-during", REACH_EVENT, .is_unpromised = true},
    [WAY_FORK_AFTER] = {"fork", "fork-after", REACH_EVENT, .is_unpromised = true},
    [WAY_SIGNALS_CHECKS] = {"signals", "signals-checks", .reach = REACH_EVENT},
    [WAY_SIGNALS_ANYWHERE] = {"signals", "signals-anywhere", .reach = REACH_EVENT},
    [WAY_SHUTDOWN_DURING] = {"shutdown", "shutdown-during", REACH_EVENT, .is_unpromised = true},
    [WAY_SHUTDOWN_AFTER] = {"shutdown", "shutdown-after", .reach = REACH_EVENT},
};

/* The bits of the ways that a provocation's name, or a way's own, stands for. */
static inline uint32_t ways_named(const char *name)
{
    uint32_t bits = 0;
    for (enum way way = WAY_NONE + 1; way < WAY_COUNT; way++)
        if (strcmp(name, ways[way].provocation) == 0 || strcmp(name, ways[way].name) == 0)
            bits |= WAY_BIT(way);
    return bits;
}

static inline bool way_belongs_to(enum way way, const char *provocation)
{
    return ways_named(provocation) & WAY_BIT(way);
}

/* Whose code a library file is, when it comes to blame. */
enum maker { MAKER_LIBRARY, MAKER_PYTHON, MAKER_BRIDGE };

static inline enum maker maker_of(const char *path)
{
    if (strstr(path, "/_ctypes.") || strstr(path, "/libffi") || strstr(path, "/_cffi_backend"))
        return MAKER_BRIDGE;
    return strstr(path, "/lib-dynload/") ? MAKER_PYTHON : MAKER_LIBRARY;
}

#endif
