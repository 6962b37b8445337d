/* world.h: a free-threaded Python has no GIL, but stops the world for a collection. The thread that does so
 * waits for each one that is attached to the interpreter. */
#ifndef GILROY_INSPECT_WORLD_H
#define GILROY_INSPECT_WORLD_H

#include "inspect/still.h"

/* Gives such a thread its wait, where an attached one is in turn waiting for it. */
void world_find_wait(struct still *still);

#endif
