/* The thread that allocates and computes every tensor, in the order of submission. A failure there
 * is stored in the tensor, passes to all that is computed from it, and comes out at the wait. */
#ifndef REFERENCE_SCHEDULER_H
#define REFERENCE_SCHEDULER_H

#include "core/tensor.h"

extern struct pool scheduler_pool;

/* Returns a new reference to the future result, which retains the recipe's operands. */
struct tensor *scheduler_submit(const struct recipe *recipe, enum device device, const struct shape *shape,
                                enum memory_format format, struct error *error);

/* Whether scheduler_wait would return at once. */
bool scheduler_is_done(const struct tensor *tensor);

/* Waits until the value is in memory. */
bool scheduler_wait(struct tensor *tensor, struct error *error);

/* Waits only until the tensor's kernel has been launched on its device. */
bool scheduler_wait_for_launch(struct tensor *tensor, struct error *error);

#endif
