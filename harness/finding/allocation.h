/* allocation.h: who in an allocation's stack asked for the memory. Pure. Frames are as in trace.h.
 * `on_device` says that the CUDA driver is known to have been called; some stacks show that by themselves. */
#ifndef GILROY_FINDING_ALLOCATION_H
#define GILROY_FINDING_ALLOCATION_H

#include "finding/trace.h"

/* Past any wrappers but the one that it `crashed_in`, which may be NULL. */
int allocation_culprit(const struct trace *allocation, const struct frame *crashed_in, bool on_device);
/* The same for any block, past also what only makes an empty array; none where Python code called malloc. */
int allocation_owner(const struct trace *allocation, bool on_device);
/* For one on a device: whether only wrappers lie between Python code and the driver. */
bool allocation_is_for_python(const struct trace *allocation, const struct frame *crashed_in);
/* Whether the user's own code asked for that block, by a function such as NumPy's empty(). */
bool allocation_is_users_empty(const struct trace *allocation);
/* The owner, or the library for which NumPy made it, even through the interpreter, as for Cython. */
int allocation_asker(const struct trace *allocation);

#endif
