/* guard.h: catches use of Python's allocator and API without the GIL, and carries on. */
#ifndef GILROY_PROBE_HOOKS_GUARD_H
#define GILROY_PROBE_HOOKS_GUARD_H

#include "probe/base/python.h"

/* Installs what the instructions ask for and is not there yet. Needs the GIL, and no other thread running
 * Python: swapping allocators later races with their callers. */
void guard_install(void);
/* A new interpreter may have put its own allocators back. */
void guard_renew(void);
/* Says so if something has since put another allocator in its place. Needs the GIL. */
void guard_verify(void);

/* Whether the caller may go ahead. If not, the violation has been recorded. */
bool guard_allows(enum act act, const char *function);

/* Takes the GIL for a call that can't go on without it. That may deadlock, so it is the last resort. */
int guard_borrow_gil(void);

/* Python's object allocator, from beneath the guard and tracemalloc, which may start before the guard does.
 */
void guard_note_object_allocator(void);
const struct python_allocator *guard_object_allocator(void);

#endif
