/* oom.c: threads that make memory scarce for a moment at a time. */
#include "probe/features/fault.h"
#include "probe/features/token.h"
#include "probe/roles/roles.h"
#include "util/seeds.h"

static void make_memory_scarce(const struct worker *worker)
{
    role_await_steps(worker);
    while (!LOAD(gates.steps_over)) {
        fault_make_scarce(true);
        token_rest(random_share(&self.random) * 2e-3);
        fault_make_scarce(false);
        /* From under a millisecond to tens of them, so that steps of any length see both states. */
        uint64_t rests = 1ULL << random_below(&self.random, 6);
        while (rests-- && !LOAD(gates.steps_over))
            token_rest(random_share(&self.random) * 2e-3);
    }
}

static int count(void)
{
    return probe.instructions.oom_threads;
}

const struct role oom_role = {count, NULL, make_memory_scarce};
