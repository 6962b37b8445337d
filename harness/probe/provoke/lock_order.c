/* lock_order.c: makes threads take their locks in the worst order.
 *
 * Calm passes show the edges. For each cycle of those, one thread is stopped at the first edge while another
 * goes on to the last. If that other waits at a harmless place instead, it is let past, and rests there until
 * the first has come round again. So it tries each of its waits in turn, also on locks that no hook sees. */
#include "probe/hooks/native_locks.h"
#include "probe/locks/cycles.h"
#include "probe/locks/holdings.h"
#include "probe/locks/locks.h"
#include "probe/locks/traffic.h"
#include "probe/provoke/provocation.h"
#include "probe/recording/evidence.h"
#include "probe/recording/slots.h"
#include "util/clock.h"
#include "util/seeds.h"

#define GLANCE 20e-6
#define A_MOMENT 150e-6
/* For a library's own thread to come to a stop after the step that gave it work has ended. */
#define WORKERS_LAG 2e-3
#define SPINNERS_PATIENCE 0.05
#define MEETING_SECONDS 0.05
#define SURVEY_SECONDS 0.1
#define LONGEST_SEARCH 30.0
enum { ROUNDS_ALONE = 4, NUDGES_PER_STRIDE = 8, CHANCES = 2, SPARE_POINTS = 64, MOST_SURVEY_PASSES = 8 };

static struct {
    uint32_t dismissed, ready;
    double pass_seconds, deadline;
    uint64_t pass_points; /* the most that one has had */
    uint64_t passes;      /* of the survey; an edge may come only once in so many */
    struct stops_payload stops;
    bool waits_when_calm; /* so a wait need not mean that another lane is in the way */
} search;

static struct lane *const driver = &traffic.lanes[0];

static void follow_order(size_t lane_count)
{
    if (!holdings_reset() || !edges_reset())
        evidence_give_up("there is no memory to follow the order of locks");
    traffic_reset(MIN(lane_count, (size_t)probe.instructions.inference_threads));
    locks_follow(FOLLOW_ORDER);
}

static void stop_following(void)
{
    locks_follow(FOLLOW_NOTHING);
}

static void take_pass(const struct player *player, struct lane *lane)
{
    STORE(lane->points, 0);
    lane->locks_taken = 0;
    player_take_pass(player);
    gate_arrive(&lane->passes_done);
}

static void begin_first(void)
{
    follow_order(2);
    edges_close();
    traffic.first_stops_until = clock_seconds() + MAX_FIRST_STOP_SECONDS;
}

static void play_first(const struct player *player)
{
    struct lane *lane = traffic_own_lane();
    if (!lane)
        return;
    STORE(lane->slot, slots_own());
    take_pass(player, lane);
}

const struct provocation locks_first = {.begin = begin_first, .play = play_first, .end = stop_following};

static void begin_later(void)
{
    search = (__typeof__(search)){0};
    follow_order(MAX_CYCLE_LENGTH);
    holdings_keep_stacks(false);
}

static void play_later(const struct player *player)
{
    struct lane *lane = traffic_own_lane();
    if (!lane)
        return;
    STORE(lane->slot, slots_own());
    gate_arrive(&search.ready);
    for (;;) {
        self.busy++;
        python_await(&lane->passes_ordered, (int)lane->passes_done + 1);
        self.busy--;
        if (LOAD(search.dismissed))
            return;
        take_pass(player, lane);
    }
}

static bool is_idle(const struct lane *lane)
{
    return LOAD(lane->passes_done) == lane->passes_ordered;
}

static void order_pass(struct lane *lane)
{
    gate_arrive(&lane->passes_ordered);
}

/* With no time limit, so that a deadlock which has closed is seen as one. */
static void settle(void)
{
    for (size_t i = 0; i < traffic.lane_count; i++) {
        traffic_lift(&traffic.stops[i]);
        traffic_move_rest(&traffic.lanes[i], NEVER, 0);
    }
    for (size_t i = 0; i < traffic.lane_count; i++)
        gate_await(&traffic.lanes[i].passes_done, (int)traffic.lanes[i].passes_ordered);
}

static void take_calm_pass(struct lane *lane)
{
    order_pass(lane);
    settle();
}

static bool is_taken(const struct stop *stop)
{
    return stop && LOAD(stop->state) == STOP_TAKEN;
}

enum sight { SIGHT_STOPPED, SIGHT_RESTING, SIGHT_IDLE, SIGHT_STUCK };

static bool is_stuck(const struct lane *lane, double still_for)
{
    uint32_t wait = LOAD(lane->slot->wait);
    double patience = 1.5 * search.pass_seconds + A_MOMENT;
    bool is_plain = wait != WAIT_NONE && wait != WAIT_GIL && !search.waits_when_calm;
    /* One that is not asleep spins, or the machine is busy. */
    return still_for > (is_plain ? A_MOMENT : patience) &&
           (slots_is_asleep(lane->slot->tid) || still_for > 4 * patience + SPINNERS_PATIENCE);
}

/* Until the lane gets no further, or someone takes `stop`, which may be NULL. */
static enum sight watch(const struct lane *lane, const struct stop *stop)
{
    uint64_t points = NEVER, first_points = LOAD(lane->points);
    for (double since = 0;; clock_sleep(GLANCE)) {
        if (is_taken(stop))
            return SIGHT_STOPPED;
        if (LOAD(lane->resting) || is_idle(lane))
            return is_idle(lane) ? SIGHT_IDLE : SIGHT_RESTING;
        /* One that tries a lock again and again passes points, and gets no further. */
        if (LOAD(lane->points) > first_points + 2 * search.pass_points + SPARE_POINTS ||
            clock_seconds() > search.deadline + SPINNERS_PATIENCE)
            return SIGHT_STUCK;
        if (LOAD(lane->points) != points) {
            points = LOAD(lane->points);
            since = clock_seconds();
        } else if (is_stuck(lane, clock_seconds() - since)) {
            return SIGHT_STUCK;
        }
    }
}

static bool is_in_time(void)
{
    return clock_seconds() < search.deadline;
}

/* A step may sleep for a while by itself, so one that seems stuck is waited for a little longer. */
static bool comes_to_rest(const struct lane *lane)
{
    double until = clock_seconds() + 4 * search.pass_seconds + SPINNERS_PATIENCE;
    enum sight sight;
    while ((sight = watch(lane, NULL)) == SIGHT_STUCK && clock_seconds() < until)
        continue;
    return sight == SIGHT_RESTING;
}

static void arm(struct stop *stop, const struct edge *edge, bool by_address)
{
    stop->site = edge->want.site.hash;
    stop->wanted = by_address ? edge->want.wanted.address : NULL;
    STORE(stop->state, STOP_ARMED);
}

static bool worker_comes(const struct stop *stop)
{
    double until = clock_seconds() + search.pass_seconds + WORKERS_LAG;
    while (!is_taken(stop) && clock_seconds() < until)
        clock_sleep(GLANCE);
    return is_taken(stop);
}

/* Has the first lane take steps until some thread is at its stop. `other` rests, perhaps with a lock that no
 * hook sees, and is then moved on a little. It may be NULL. */
static bool drive_to_stop(const struct lock_cycle *cycle, struct lane *other)
{
    const struct edge *edge = cycle->edges[0];
    const struct stop *stop = &traffic.stops[0];
    for (uint64_t nudges = 0, passes = 0; is_in_time();) {
        enum sight sight = watch(driver, stop);
        if (sight == SIGHT_STOPPED ||
            (sight == SIGHT_IDLE && passes && edge->by_library && worker_comes(stop)))
            return true;
        if (sight == SIGHT_IDLE && passes++ >= (cycle->length > 1 ? search.passes : 1))
            return false;
        if (sight == SIGHT_IDLE) {
            order_pass(driver);
        } else if (other) {
            traffic_move_rest(other, LOAD(other->points) + 1 + nudges++ / NUDGES_PER_STRIDE, 0);
            if (watch(other, stop) == SIGHT_IDLE)
                return false;
        }
    }
    return false;
}

static bool stage(struct lane *lane, const struct edge *edge, uint64_t points)
{
    if (!lane->passes_done)
        take_calm_pass(lane);
    traffic_move_rest(lane, points, edge && !edge->by_library ? edge->want.rest : 0);
    order_pass(lane);
    return comes_to_rest(lane);
}

/* Takes a thread to each edge but the last, and lets the last lane run. Returns whether that had to wait. */
static bool take_round(const struct lock_cycle *cycle, size_t last)
{
    struct lane *sweeper = &traffic.lanes[last];
    arm(&traffic.stops[0], cycle->edges[0], cycle->length > 1);
    if (!drive_to_stop(cycle, sweeper))
        return false;
    for (size_t i = 1; i < last; i++) {
        arm(&traffic.stops[i], cycle->edges[i], true);
        traffic_move_rest(&traffic.lanes[i], NEVER, 0);
        watch(&traffic.lanes[i], &traffic.stops[i]);
    }
    traffic_move_rest(sweeper, NEVER, 0);
    bool had_to_wait = watch(sweeper, NULL) == SIGHT_STUCK;
    traffic_move_rest(sweeper, LOAD(sweeper->points) + 1, 0);
    for (size_t i = 0; i < last; i++)
        traffic_lift(&traffic.stops[i]);
    return had_to_wait;
}

/* The last lane starts that many points into its pass. Returns whether it may have further waits to try.
 * A deadlock that closes keeps this from returning. */
static bool force(const struct lock_cycle *cycle, uint64_t points, bool sweeps)
{
    size_t last = MAX(cycle->length, 2) - 1;
    bool goes_on = true;
    holdings_keep_stacks(cycle->length > 1);
    for (size_t i = 1; i <= last && goes_on; i++)
        goes_on = stage(&traffic.lanes[i], i < cycle->length ? cycle->edges[i] : NULL, points);
    goes_on = goes_on && take_round(cycle, last) && last == 1;
    while (goes_on && sweeps && comes_to_rest(&traffic.lanes[last]))
        goes_on = take_round(cycle, last);
    settle();
    return goes_on;
}

/* With one inference thread, the other party can only be a library's own. */
static void force_alone(const struct lock_cycle *cycle)
{
    bool has_library = false;
    holdings_keep_stacks(cycle->length > 1);
    for (size_t i = 0; i < cycle->length; i++)
        has_library |= cycle->edges[i]->by_library;
    for (int round = 0; has_library && round < ROUNDS_ALONE; round++) {
        arm(&traffic.stops[0], cycle->edges[0], false);
        if (!drive_to_stop(cycle, NULL))
            break;
        if (is_idle(driver))
            order_pass(driver);
        watch(driver, NULL);
        clock_sleep(LOAD(driver->is_stopped) ? WORKERS_LAG : 0);
        traffic_lift(&traffic.stops[0]);
    }
    settle();
}

static bool all_recur(const struct lock_cycle *cycle)
{
    bool recur = true;
    for (size_t i = 0; i < cycle->length; i++)
        recur &= cycle->edges[i]->recurs;
    return recur;
}

/* Returns whether it still needs a whole sweep, which is dear. A wide window is found sooner by chance. */
static bool try_briefly(const struct lock_cycle *cycle)
{
    bool has_lanes = cycle->length <= traffic.lane_count;
    if (traffic.lane_count == 1) {
        force_alone(cycle);
        return false;
    }
    /* One that is fairly tried, and does not close, has some outer lock that no hook sees. */
    if (cycle->length > 1 && (!has_lanes || !all_recur(cycle)) && cycle_is_worth_reporting(cycle))
        cycle_record(cycle);
    if (!has_lanes || !cycle->edges[0]->recurs)
        return false;
    /* Each try takes the other lanes on to their next pass, which may be the one that has their edge. */
    for (uint64_t tries = cycle->length > 1 && all_recur(cycle) ? search.passes : 1; !force(cycle, 0, false);)
        if (--tries == 0 || !is_in_time())
            return false;
    for (int i = 0; i < CHANCES && cycle->length == 1; i++)
        force(cycle, random_below(&self.random, search.pass_points), false);
    return true;
}

/* Returns how many were tried in full. */
static size_t try_tier(const struct lock_cycle *cycles, size_t count)
{
    static bool needs_sweep[MAX_LOCK_CYCLES + MAX_LOCK_EDGES];
    size_t tried = 0;
    for (size_t i = 0; i < count && is_in_time(); i++) {
        needs_sweep[i] = try_briefly(&cycles[i]);
        tried += !needs_sweep[i] && is_in_time();
    }
    for (size_t i = 0; i < count && is_in_time(); i++) {
        if (needs_sweep[i])
            force(&cycles[i], 0, true);
        tried += needs_sweep[i] && is_in_time();
    }
    return tried;
}

static size_t try_all(const struct lock_cycle *cycles, size_t count)
{
    size_t tried = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && cycles[end].tier == cycles[first].tier)
            end++;
        tried += try_tier(cycles + first, end - first);
    }
    return tried;
}

/* No hook sees a PyMutex until two threads have met at it. */
static bool threads_meet_at_pymutex(void)
{
    double until = clock_seconds() + MEETING_SECONDS;
    for (uint32_t batch = (uint32_t)(MEETING_SECONDS / 8 / search.pass_seconds); clock_seconds() < until;
         settle()) {
        for (size_t i = 0; i < 2; i++) {
            ADD(traffic.lanes[i].passes_ordered, batch);
            order_pass(&traffic.lanes[i]);
        }
    }
    return native_locks_met_pymutex();
}

static void time_calm_pass(struct lane *lane)
{
    double began = clock_seconds();
    take_calm_pass(lane);
    search.pass_seconds = clock_seconds() - began;
    search.pass_points = MAX(search.pass_points, lane->points);
}

static void survey_and_try(void)
{
    edges_take_later_calls();
    uint32_t waits = driver->slot->wait_number;
    time_calm_pass(driver);
    search.waits_when_calm = driver->slot->wait_number != waits;
    /* Steps may differ by their thread and by their number, and a library's own may lag. */
    time_calm_pass(&traffic.lanes[1 % traffic.lane_count]);
    for (search.passes = 1;
         search.passes < MOST_SURVEY_PASSES && (double)search.passes * search.pass_seconds < SURVEY_SECONDS;
         search.passes++)
        take_calm_pass(driver);
    clock_sleep(WORKERS_LAG);
    edges_close();
    size_t count;
    const struct lock_cycle *cycles = cycles_find(probe.instructions.seed, &count);
    search.stops = (struct stops_payload){try_all(cycles, count), count};
}

static void conduct(void)
{
    const struct instructions *instructions = &probe.instructions;
    double seconds = instructions->seconds > 0 ? instructions->seconds : LONGEST_SEARCH;
    gate_await(&search.ready, (int)traffic.lane_count);
    for (size_t i = 0; i < 2; i++)
        take_calm_pass(&traffic.lanes[i % traffic.lane_count]);
    search.deadline =
        clock_seconds() + (instructions->time_limit > 0 ? MIN(seconds, instructions->time_limit) : seconds);
    survey_and_try();
    if (native_locks_has_pymutex() && traffic.lane_count > 1 && is_in_time() && threads_meet_at_pymutex())
        survey_and_try();
    evidence_write(RECORD_STOPS, .as.stops = search.stops);
    STORE(search.dismissed, true);
    for (size_t i = 0; i < traffic.lane_count; i++)
        order_pass(&traffic.lanes[i]);
}

const struct provocation locks_later = {
    .begin = begin_later, .play = play_later, .accompany = conduct, .end = stop_following};
