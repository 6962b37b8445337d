/* thread_states.h: gives each thread its Python stack, and finds who holds the GIL. */
#ifndef GILROY_INSPECT_THREAD_STATES_H
#define GILROY_INSPECT_THREAD_STATES_H

#include "inspect/still.h"

/* The threads must have their native stacks. */
void thread_states_read(struct still *still);

#endif
