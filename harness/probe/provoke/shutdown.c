/* shutdown.c: lets the interpreter end while daemon threads are in a step, or straight after one. */
#include "probe/provoke/provocation.h"
#include "probe/workload/exception.h"
#include "util/clock.h"
#include "util/seeds.h"

/* Their steps count as progress, and would hide a shutdown that hangs. */
#define LONGEST_LINGERING 2.0
#define LONGEST_HEAD_START 2e-3

static uint32_t lingering;

/* As a script's variables do, so that the library's workers are still there. */
static void keep_state_until_shutdown(void)
{
    OWNED object *name = required(python_build("s", "__state__"));
    py.PyDict_SetItem(workload_globals(), name, workload_state());
}

static void linger(const struct player *player)
{
    static uint32_t never;
    gate_arrive(&lingering);
    for (double until = clock_seconds() + LONGEST_LINGERING; clock_seconds() < until;)
        player_take_steps(player, 1);
    python_await(&never, 1);
}

/* A daemon's world is taken from under it, so what its steps give or raise from now on means nothing. */
static void end_during(void)
{
    python_await(&lingering, probe.instructions.inference_threads);
    python_sleep(random_share(&self.random) * LONGEST_HEAD_START);
    workload_mute(true);
}

const struct provocation shutdown_during = {.play = player_take_pass, .linger = linger, .end = end_during};

static void play_after(const struct player *player)
{
    if (player->thread == 0)
        player_take_steps(player, 1 + (int64_t)random_below(&self.random, (uint64_t)workload_pass_length()));
}

const struct provocation shutdown_after = {
    .on_main_thread = true, .begin = keep_state_until_shutdown, .play = play_after};
