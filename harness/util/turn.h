/* turn.h: work that one job does at a time, although it lets go of the jobs' common lock meanwhile. */
#ifndef GILROY_UTIL_TURN_H
#define GILROY_UTIL_TURN_H

#include <glib.h>

/* Locks `turn`, letting go of `held` for as long as that takes. */
static inline void turn_take(GMutex *turn, GMutex *held)
{
    if (g_mutex_trylock(turn))
        return;
    g_mutex_unlock(held);
    g_mutex_lock(turn);
    g_mutex_lock(held);
}

#endif
