#include "probe/races/turns.h"

#include "probe/recording/slots.h"
#include "util/clock.h"

#define CHECK_INTERVAL 0.002
/* A thread whose wait the probe can't see may only be sleeping. */
enum { CHECKS_OF_KNOWN_WAIT = 3, CHECKS_OF_UNKNOWN_WAIT = 50 };

static uint32_t passed[TURN_COUNT];

void turns_pass(enum turn turn)
{
    STORE(passed[turn], 1);
    futex_wake(&passed[turn]);
}

bool turns_have_passed(enum turn turn)
{
    return LOAD(passed[turn]);
}

void turns_await(enum turn turn)
{
    while (!LOAD(passed[turn]))
        futex_wait(&passed[turn], 0, 0);
}

/* Of a look at the other threads, how many in a row would show that they are stuck; 0 where one is running.
 * `waits` changes with each new wait of theirs. */
static int checks_needed(uint64_t *waits)
{
    int needed = CHECKS_OF_UNKNOWN_WAIT;
    for (uint32_t i = 0; i < probe.state->header.slot_count; i++) {
        const struct thread_slot *slot = &probe.state->slots[i];
        int tid = LOAD(slot->tid);
        if (!tid || slot == self.slot || slot->role == ROLE_MAIN)
            continue;
        enum wait_kind wait = LOAD(slot->wait);
        /* One that waits for a lock wakes now and then to name its owner. */
        if (wait != WAIT_MUTEX && !slots_is_asleep(tid))
            return 0;
        *waits += slot->wait_number;
        if (slot->role == ROLE_INFERENCE && wait != WAIT_NONE)
            needed = CHECKS_OF_KNOWN_WAIT;
    }
    return needed;
}

void turns_hold_until(enum turn turn)
{
    double deadline = clock_seconds() + probe.instructions.race.seconds;
    uint64_t last_waits = 0;
    for (int checks = 0;
         futex_wait(&passed[turn], 0, CHECK_INTERVAL), !LOAD(passed[turn]) && clock_seconds() < deadline;) {
        uint64_t waits = 0;
        int needed = checks_needed(&waits);
        checks = needed && waits == last_waits ? checks + 1 : 0;
        last_waits = waits;
        if (needed && checks >= needed)
            break;
        ADD(probe.state->header.beats, 1);
    }
}

void turns_forget(void)
{
    memset(passed, 0, sizeof passed);
}
