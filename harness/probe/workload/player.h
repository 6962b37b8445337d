/* player.h: an inference thread, for code that chooses when it takes its steps. All of it needs the GIL. */
#ifndef GILROY_PROBE_WORKLOAD_PLAYER_H
#define GILROY_PROBE_WORKLOAD_PLAYER_H

#include "probe/workload/workload.h"

struct player {
    int thread;
    void *runner;
    void (*take_step)(void *runner);
    void (*take_usual_steps)(void *runner); /* as many as the instructions say */
};

static inline void player_take_steps(const struct player *player, int64_t count)
{
    while (count-- > 0)
        player->take_step(player->runner);
}

static inline void player_take_pass(const struct player *player)
{
    player_take_steps(player, workload_pass_length());
}

#endif
