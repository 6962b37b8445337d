#include "probe/roles/duet.h"

#include "probe/races/paths.h"
#include "probe/races/races.h"
#include "probe/races/turns.h"

/* Of the first thread's pass. */
static int64_t current_step;

static void await(enum turn turn)
{
    self.busy++;
    thread_state *state = py.PyEval_SaveThread();
    turns_await(turn);
    py.PyEval_RestoreThread(state);
    self.busy--;
}

static void play_first(const struct player *player, const struct race_settings *settings)
{
    await(TURN_WARMED);
    /* A collection would have to stop the thread that is held. */
    if (py.free_threaded)
        python_discard(python_call_in("gc", "disable", "()"));
    if (settings->ledger)
        paths_walk(workload_state(), workload_globals());
    races_begin();
    for (int64_t step = 0; step < workload_pass_length(); step++) {
        STORE(current_step, step);
        player_take_steps(player, 1);
    }
    races_end();
    if (settings->task == RACE_TASK_SURVEY) {
        probe.state->header.stage = STAGE_SHUTDOWN;
        probe_exit(0);
    }
    turns_pass(TURN_FIRST_DONE);
    turns_pass(TURN_FIRST_PAUSED);
    await(TURN_SECOND_DONE);
    if (py.free_threaded)
        python_discard(python_call_in("gc", "enable", "()"));
    /* Some damage shows only in the next step. */
    player_take_pass(player);
}

static void play_second(const struct player *player, const struct race_settings *settings)
{
    int64_t length = workload_pass_length();
    player_take_steps(player, settings->warm ? length : 0);
    turns_pass(TURN_WARMED);
    await(TURN_FIRST_PAUSED);
    /* To end on the first thread's case might leave just the values that it needs. */
    player_take_steps(player, length + (length > 1 && LOAD(current_step) == length - 1));
    turns_pass(TURN_SECOND_DONE);
    turns_pass(TURN_SECOND_PAUSED);
}

void duet_play(const struct player *player)
{
    (player->thread == 0 ? play_first : play_second)(player, &probe.instructions.race);
}
