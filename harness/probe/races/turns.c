#include "probe/races/turns.h"

#include <sys/syscall.h>

#include "probe/recording/slots.h"
#include "util/clock.h"

#define CHECK_INTERVAL 0.002
#define LONGEST_WAIT 0.005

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

/* Whatever else a thread sleeps in is no wait for another thread. */
static bool is_in_futex(int tid)
{
    char path[64], text[32];
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", tid);
    return strtol(libc_read_text(path, text, sizeof text), NULL, 10) == SYS_futex;
}

/* For how long the other threads must stay as they are, to be taken for stuck; 0 where one is running.
 * `waits` changes with each new wait of theirs. */
static double time_to_be_stuck(uint64_t *waits)
{
    bool all_wait = true, is_published = false;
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
        all_wait = all_wait && (wait != WAIT_NONE || is_in_futex(tid));
        is_published |= slot->role == ROLE_INFERENCE && wait != WAIT_NONE && wait != WAIT_CONDITION &&
                        wait != WAIT_SEMAPHORE && wait != WAIT_JOIN && wait != WAIT_PYTHON_JOIN;
    }
    /* The first is brief, or a lock with a time limit would give up. */
    return all_wait || is_published ? LONGEST_WAIT : probe.instructions.race.longest_sleep;
}

void turns_hold_until(enum turn turn)
{
    double now = clock_seconds(), deadline = now + probe.instructions.race.seconds, still_since = now;
    for (uint64_t last_waits = 0;
         futex_wait(&passed[turn], 0, CHECK_INTERVAL), !LOAD(passed[turn]) && now < deadline;) {
        /* Steps that sleep may never be caught running. */
        uint64_t waits = LOAD(probe.state->header.steps);
        double enough = time_to_be_stuck(&waits);
        now = clock_seconds();
        if (enough <= 0 || waits != last_waits)
            still_since = now;
        else if (now - still_since >= enough)
            break;
        last_waits = waits;
        ADD(probe.state->header.beats, 1);
    }
}

void turns_forget(void)
{
    memset(passed, 0, sizeof passed);
}
