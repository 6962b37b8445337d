/* duet.h: the steps of the two inference threads, in a trial that looks for a race. */
#ifndef GILROY_PROBE_ROLES_DUET_H
#define GILROY_PROBE_ROLES_DUET_H

#include "probe/workload/player.h"

/* Needs the GIL. Calls `take_step` for each of this thread's steps. */
void duet_play(const struct player *player);

#endif
