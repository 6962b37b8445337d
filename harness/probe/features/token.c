#include "probe/features/token.h"

#include "probe/recording/slots.h"
#include "util/clock.h"
#include "util/seeds.h"

#define CHECK_INTERVAL 0.01
enum { NOBODY = -1, CHECKS_WHILE_ASLEEP = 5, CHECKS_WHILE_RUNNING = 300 };

static struct seat {
    enum { READY, AWAY, GONE } state;
    uint32_t turn;
    int tid;
    uint64_t blocked_at; /* the progress count when it last found a lock taken */
} seats[3 * MAX_ROLE_THREADS];

static struct {
    pthread_mutex_t lock;
    int seat_count, added_seats, holder;
    uint64_t random, moves, progress;
} token = {.lock = PTHREAD_MUTEX_INITIALIZER, .progress = 1};

static _Thread_local struct seat *own;

static void lock(void)
{
    libc()->pthread_mutex_lock(&token.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&token.lock);
}

static bool can_use_token(int seat)
{
    return seats[seat].state == READY && seats[seat].blocked_at != token.progress;
}

static bool inference_can_run(void)
{
    for (int seat = 0; seat < probe.instructions.inference_threads; seat++)
        if (can_use_token(seat))
            return true;
    return false;
}

static int pick(bool blocked_too)
{
    int picked = NOBODY;
    uint64_t candidates = 0;
    for (int seat = 0; seat < token.seat_count; seat++)
        if (seats[seat].state == READY && (blocked_too || can_use_token(seat)) && &seats[seat] != own &&
            random_below(&token.random, ++candidates) == 0)
            picked = seat;
    return picked;
}

static void hand_over(void)
{
    /* What the helpers do once the steps are over or stuck is no part of the schedule. */
    bool matters = inference_can_run();
    int next = pick(!matters);
    if (next == NOBODY && own && own->state == READY)
        next = (int)(own - seats);
    if (next == NOBODY)
        next = pick(true);
    token.holder = next;
    token.moves++;
    if (next == NOBODY)
        return;
    if (matters)
        probe.state->header.schedule_hash = hash_mix(probe.state->header.schedule_hash, (uint64_t)next);
    STORE(seats[next].turn, 1);
    futex_wake(&seats[next].turn);
}

static void await_turn(void)
{
    uint64_t moves = 0;
    int still = 0, asleep = 0;
    while (futex_wait(&own->turn, 0, CHECK_INTERVAL), !EXCHANGE(own->turn, 0)) {
        int holder = LOAD(token.holder);
        bool holder_asleep = holder != NOBODY && slots_is_asleep(seats[holder].tid);
        lock();
        still = moves == token.moves + token.progress ? still + 1 : 0;
        asleep = still && holder_asleep ? asleep + 1 : 0;
        moves = token.moves + token.progress;
        if (token.holder != NOBODY && &seats[token.holder] != own && !seats[token.holder].turn &&
            (asleep >= CHECKS_WHILE_ASLEEP || still >= CHECKS_WHILE_RUNNING)) {
            seats[token.holder].state = AWAY;
            hand_over();
        }
        unlock();
    }
}

int token_add_seat(void)
{
    return probe.instructions.inference_threads + token.added_seats++;
}

void token_begin(void)
{
    if (!probe.instructions.program)
        token.seat_count = probe.instructions.inference_threads + token.added_seats;
    token.random = hash_mix(probe.instructions.seed, 2);
    hand_over();
}

void token_forget(void)
{
    memset(seats, 0, sizeof seats);
    token.seat_count = token.added_seats = token.holder = 0;
    token.progress = 1;
}

void token_take_seat(int seat)
{
    if (probe.instructions.schedule != SCHEDULE_SERIAL || !probe.root)
        return;
    own = &seats[seat];
    own->tid = slots_own_id();
    await_turn();
}

/* A forked child has none: the threads that would pass it the token are gone. */
bool token_has_seat(void)
{
    return own && probe.root;
}

bool token_was_lost(void)
{
    return LOAD(own->state) == AWAY;
}

void token_note_progress(void)
{
    if (own && self.role == ROLE_INFERENCE)
        ADD(token.progress, 1);
}

void token_leave(void)
{
    if (!token_has_seat())
        return;
    lock();
    bool held = own->state == READY;
    own->state = GONE;
    token.progress++;
    if (held)
        hand_over();
    own = NULL;
    unlock();
}

static void pass_and_wait(void)
{
    bool was_lost = own->state == AWAY;
    if (was_lost && self.role == ROLE_INFERENCE)
        probe.state->header.schedule_hash += (uint64_t)(clock_seconds() * 1e9);
    own->state = READY;
    if (!was_lost || token.holder == NOBODY)
        hand_over();
    unlock();
    await_turn();
}

void token_pass(void)
{
    token_note_progress();
    lock();
    pass_and_wait();
}

void token_rest(double seconds)
{
    if (!token_has_seat()) {
        clock_sleep(seconds);
        return;
    }
    lock();
    if (!inference_can_run()) {
        unlock();
        clock_sleep(seconds);
        lock();
    }
    pass_and_wait();
}

bool token_pass_blocked(void)
{
    lock();
    own->blocked_at = token.progress;
    if (own->state == READY && inference_can_run()) {
        pass_and_wait();
        return true;
    }
    if (own->state == READY) {
        own->state = AWAY;
        hand_over();
    }
    unlock();
    return false;
}
