/* first_calls.c: starts the threads together on each case's first step, where things are set up lazily. */
#include <sched.h>

#include "probe/provoke/provocation.h"
#include "util/clock.h"
#include "util/seeds.h"

/* A step may be waiting for another thread's later one. */
#define PATIENCE 1.0
#define SPINNING_SECONDS 2e-3
#define LARGEST_STAGGER 50e-6

static uint32_t arrivals, warmed, has_given_up;

static void begin(void)
{
    arrivals = warmed = has_given_up = 0;
}

static void play(const struct player *player)
{
    if (probe.instructions.is_control && player->thread == 0) {
        player_take_pass(player);
        gate_arrive(&warmed);
    } else if (probe.instructions.is_control) {
        python_await(&warmed, 1);
    }
    player->take_usual_steps(player->runner);
}

/* A sleeper takes longer to wake than most first calls do to run, so this spins for a while. */
static void meet(uint32_t count)
{
    double began = clock_seconds();
    gate_arrive(&arrivals);
    for (uint32_t arrived; (arrived = LOAD(arrivals)) < count && !LOAD(has_given_up);) {
        double waited = clock_seconds() - began;
        if (waited > PATIENCE)
            STORE(has_given_up, true);
        else if (waited > SPINNING_SECONDS)
            futex_wait(&arrivals, arrived, SPINNING_SECONDS);
        else
            sched_yield();
    }
    double until =
        clock_seconds() + (random_below(&self.random, 2) ? 0 : random_share(&self.random) * LARGEST_STAGGER);
    while (clock_seconds() < until)
        continue;
}

static void before_step(UNUSED int thread, int64_t iteration)
{
    if (iteration >= workload_pass_length() || probe.instructions.is_control)
        return;
    thread_state *state = py.PyEval_SaveThread();
    meet((uint32_t)(iteration + 1) * (uint32_t)probe.instructions.inference_threads);
    py.PyEval_RestoreThread(state);
}

const struct provocation first_calls = {.begin = begin, .play = play, .before_step = before_step};
