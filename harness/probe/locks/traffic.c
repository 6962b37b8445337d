#include "probe/locks/traffic.h"

#include "probe/base/python.h"
#include "probe/recording/slots.h"
#include "probe/recording/tally.h"
#include "util/clock.h"

#define GLANCE 50e-6
#define LONGEST_FIRST_STOP 0.1
enum { STILL_GLANCES = 3 };

struct traffic traffic;
static struct tally sites_met[MAX_SEEN];
static uint32_t latest_first_stop;

void traffic_reset(size_t lane_count)
{
    traffic = (struct traffic){.lane_count = lane_count};
    memset(sites_met, 0, sizeof sites_met);
    for (size_t i = 0; i < lane_count; i++)
        traffic.lanes[i].rest_points = NEVER;
}

struct lane *traffic_own_lane(void)
{
    return self.role == ROLE_INFERENCE && self.index < traffic.lane_count ? &traffic.lanes[self.index] : NULL;
}

void traffic_move_rest(struct lane *lane, uint64_t points, uint64_t locks)
{
    STORE(lane->rest_locks, locks);
    __atomic_store_n(&lane->rest_points, points, __ATOMIC_SEQ_CST);
    if (EXCHANGE(lane->resting, false))
        futex_wake(&lane->resting);
}

void traffic_lift(struct stop *stop)
{
    if (EXCHANGE(stop->state, STOP_OFF) == STOP_TAKEN)
        futex_wake(&stop->state);
}

static bool is_due_to_rest(const struct lane *lane)
{
    return lane->points >= __atomic_load_n(&lane->rest_points, __ATOMIC_SEQ_CST) &&
           lane->locks_taken >= LOAD(lane->rest_locks);
}

void traffic_pass_point(bool holds_nothing, bool in_python)
{
    struct lane *lane = traffic_own_lane();
    if (!lane)
        return;
    ADD(lane->points, 1);
    if (!holds_nothing || !is_due_to_rest(lane))
        return;
    thread_state *state = in_python ? py.PyEval_SaveThread() : NULL;
    for (EXCHANGE(lane->resting, true); is_due_to_rest(lane); EXCHANGE(lane->resting, true))
        futex_wait(&lane->resting, true, 0);
    STORE(lane->resting, false);
    if (state)
        py.PyEval_RestoreThread(state);
}

/* Whether every other lane has ended its pass, or sleeps in a way that this thread may be the cause of. */
static bool others_are_still(void)
{
    for (const struct lane *lane = traffic.lanes; lane < traffic.lanes + traffic.lane_count; lane++) {
        const struct thread_slot *slot = LOAD(lane->slot);
        if (lane == traffic_own_lane() || LOAD(lane->passes_done))
            continue;
        bool waits = slot && (LOAD(slot->wait) != WAIT_NONE || probe.state->header.gil_holder == slot->tid);
        if (!waits || LOAD(lane->is_stopped) || !slots_is_asleep(slot->tid))
            return false;
    }
    return true;
}

/* What happens once can't be surveyed first. The other thread is behind this one, and comes to the same lock.
 * If it comes to a new site instead, that is its turn to wait. */
static void stop_for_first_time(void)
{
    uint32_t number = ADD(latest_first_stop, 1);
    double until = clock_seconds() + LONGEST_FIRST_STOP;
    for (int still = 0;
         still < STILL_GLANCES && LOAD(latest_first_stop) == number && clock_seconds() < until;) {
        clock_sleep(GLANCE);
        still = others_are_still() ? still + 1 : 0;
    }
    ADD(probe.state->header.beats, 1);
}

static bool takes_stop(struct stop *stop, const struct want *want)
{
    return LOAD(stop->state) == STOP_ARMED && stop->site == want->site.hash &&
           (!stop->wanted || stop->wanted == want->wanted.address) &&
           SWAP_IF(stop->state, STOP_ARMED, STOP_TAKEN);
}

static bool is_first_time(const struct want *want)
{
    if (traffic.first_stops_until <= 0 || !tally_first_time(sites_met, want->site.hash, LIMIT_SEEN))
        return false;
    if (clock_seconds() < traffic.first_stops_until)
        return true;
    probe_note_limit(LIMIT_FIRST_STOP_SECONDS);
    return false;
}

void traffic_pass_site(const struct want *want, bool in_python)
{
    struct lane *lane = traffic_own_lane();
    struct stop *stop = &traffic.stops[lane ? lane - traffic.lanes : 0];
    bool is_first = is_first_time(want);
    if (!is_first && !takes_stop(stop, want))
        return;
    thread_state *state = in_python ? py.PyEval_SaveThread() : NULL;
    if (lane)
        STORE(lane->is_stopped, true);
    if (is_first)
        stop_for_first_time();
    while (!is_first && LOAD(stop->state) == STOP_TAKEN)
        futex_wait(&stop->state, STOP_TAKEN, 0);
    if (lane)
        STORE(lane->is_stopped, false);
    STORE(slots_own()->was_stopped, true);
    if (state)
        py.PyEval_RestoreThread(state);
}
