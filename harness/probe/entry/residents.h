/* residents.h: the threads that the import and setup left running, and whether the steps have any use for
 * them. A fork loses them, which does no harm to those that only sleep. For the main thread. */
#ifndef GILROY_PROBE_ENTRY_RESIDENTS_H
#define GILROY_PROBE_ENTRY_RESIDENTS_H

#include <stdbool.h>
#include <stdint.h>

/* Around a trial's steps. The second notes in the header which sorts of thread kept waking. */
void residents_note(void);
void residents_judge(int64_t passes);

/* Those that a fork would miss: all but the caller and an allocator's own. */
int residents_count(void);
/* Without the GIL. Whether none is of the `busy` sorts, and all soon sleep. */
bool residents_are_idle(uint64_t busy);

#endif
