#include "probe/provoke/provocation.h"

extern const struct provocation locks_later, locks_first, first_calls, collection, forking, interrupting,
    shutdown_during, shutdown_after;

static const struct provocation none;
static const struct provocation *const table[WAY_COUNT] = {
    [WAY_NONE] = &none,
    [WAY_LOCKS_LATER] = &locks_later,
    [WAY_LOCKS_FIRST] = &locks_first,
    [WAY_FIRST_CALLS] = &first_calls,
    [WAY_GC_INSIDE] = &collection,
    [WAY_GC_ELSEWHERE] = &collection,
    [WAY_FORK_DURING] = &forking,
    [WAY_FORK_AFTER] = &forking,
    [WAY_SIGNALS_CHECKS] = &interrupting,
    [WAY_SIGNALS_ANYWHERE] = &interrupting,
    [WAY_SHUTDOWN_DURING] = &shutdown_during,
    [WAY_SHUTDOWN_AFTER] = &shutdown_after,
};

const struct provocation *provocation(void)
{
    return table[probe.instructions.way];
}
