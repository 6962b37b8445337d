#include "probe/roles/role.h"

#include "probe/features/token.h"

struct gates gates;

void gate_arrive(uint32_t *gate)
{
    ADD(*gate, 1);
    futex_wake(gate);
}

void gate_await(uint32_t *gate, int count)
{
    for (uint32_t arrived; (arrived = LOAD(*gate)) < (uint32_t)count;)
        futex_wait(gate, arrived, 0);
}

void role_await_steps(const struct worker *worker)
{
    gate_arrive(&gates.helper_ready);
    gate_await(&gates.steps_begun, 1);
    if (worker->seat >= 0)
        token_take_seat(worker->seat);
}
