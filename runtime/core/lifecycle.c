#include "core/lifecycle.h"

#include "core/scheduler.h"
#include "ops/autograd.h"

/* Each layer needs the next to finish its work. No worker takes the GIL, so the caller may hold it. */
static void before_fork(void)
{
    pool_before_fork(&autograd_pool);
    pool_before_fork(&scheduler_pool);
    allocator_before_fork();
}

static void after_fork(bool in_child)
{
    allocator_after_fork();
    pool_after_fork(&scheduler_pool, in_child);
    pool_after_fork(&autograd_pool, in_child);
}

static void after_fork_in_parent(void)
{
    after_fork(false);
}

static void after_fork_in_child(void)
{
    after_fork(true);
}

bool lifecycle_start(struct error *error)
{
    static bool started;
    if (!started && pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) != 0)
        return error_set(error, ERROR_MEMORY, "out of memory: cannot register fork handlers");
    started = true;
    return true;
}

void lifecycle_stop(void)
{
    pool_stop(&autograd_pool);
    pool_stop(&scheduler_pool);
    for (enum device device = 0; device < DEVICE_COUNT; device++)
        allocator_empty_cache(device);
}
