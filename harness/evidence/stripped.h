/* stripped.h: what a library with no symbols still tells of its functions. */
#ifndef GILROY_EVIDENCE_STRIPPED_H
#define GILROY_EVIDENCE_STRIPPED_H

#include <libelf.h>

#include "finding/frame.h"

/* Sets the frame's `start` from the unwinder's table, and its `name` where the function is in a table of
 * Python methods, or names itself for Cython's tracebacks or in the messages of its checks. */
void stripped_describe(Elf *elf, struct frame *frame);

#endif
