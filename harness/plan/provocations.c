#include "plan/provocations.h"

#define SHORT_INTERVAL 20e-6
#define SHORTEST_INTERVAL 1e-6
#define FIRST_SEARCH_SECONDS 2.0
enum { MOST_DOUBLINGS = 2 };

static const struct {
    int threads;         /* in its first round */
    bool varies_threads; /* after that */
    bool needs_threads;
    bool varies_schedule;
    double switch_interval;
    int checks_every; /* so many rounds have one with memory checks, or 0 */
} suits[WAY_COUNT] = {
    [WAY_LOCKS_LATER] = {.threads = 4},
    [WAY_LOCKS_FIRST] = {.threads = 2},
    [WAY_FIRST_CALLS] = {2, true, true, true, .switch_interval = SHORTEST_INTERVAL},
    [WAY_GC_INSIDE] = {3, true, .switch_interval = SHORT_INTERVAL, .checks_every = 4},
    [WAY_GC_ELSEWHERE] = {2, true, .switch_interval = SHORT_INTERVAL, .checks_every = 2},
    [WAY_FORK_DURING] = {2, true, true, .switch_interval = SHORT_INTERVAL},
    [WAY_FORK_AFTER] = {.threads = 1},
    [WAY_SIGNALS_CHECKS] = {.threads = 4},
    [WAY_SIGNALS_ANYWHERE] = {.threads = 2},
    [WAY_SHUTDOWN_DURING] = {1, true, .checks_every = 3},
    [WAY_SHUTDOWN_AFTER] = {1, .checks_every = 2},
};

uint32_t provocations_for_one_thread(uint32_t chosen)
{
    for (enum way way = 0; way < WAY_COUNT; way++)
        chosen &= suits[way].needs_threads ? ~WAY_BIT(way) : ~0U;
    return chosen;
}

enum way provocation_in_turn(uint32_t chosen, int64_t turn)
{
    for (turn %= __builtin_popcount(chosen); turn > 0; turn--)
        chosen &= chosen - 1;
    return (enum way)__builtin_ctz(chosen);
}

void provocation_shape(struct trial *trial, uint32_t chosen, int64_t turn)
{
    static const enum schedule in_turn[] = {SCHEDULE_PLAIN, SCHEDULE_DELAYS, SCHEDULE_BLIND};
    struct scenario *mix = &trial->mix;
    enum way way = trial->way = provocation_in_turn(chosen, turn);
    int64_t round = turn / __builtin_popcount(chosen);
    if (mix->inference_threads == 1 && !mix->single_threaded)
        mix->inference_threads =
            round && suits[way].varies_threads ? 2 + (int)trial_pick(trial, 20, 3) : suits[way].threads;
    if (mix->schedule == SCHEDULE_MIXED && mix->switch_interval <= 0)
        mix->switch_interval = suits[way].switch_interval;
    if (mix->schedule == SCHEDULE_MIXED)
        mix->schedule = in_turn[suits[way].varies_schedule ? (size_t)round % COUNT_OF(in_turn) : 0];
    /* It makes its own. */
    if (way_belongs_to(way, "locks"))
        mix->schedule = SCHEDULE_PLAIN;
    if (suits[way].checks_every && (round + 1) % suits[way].checks_every == 0 && !mix->memory_checks)
        mix->memory_checks = trial->brief_checks = true;
    /* A search that did not come to its end needs more time, and not another start. */
    if (way == WAY_LOCKS_LATER && trial->seconds > 0)
        trial->seconds = FIRST_SEARCH_SECONDS * (1 << MIN(round, MOST_DOUBLINGS));
    if (way == WAY_FIRST_CALLS && trial->seconds > 0) {
        mix->steps = 0;
        trial->passes = 1;
    }
    trial->finalize = trial->measure_memory = false;
}
