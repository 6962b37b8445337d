/* sites.h: from a write to the library's instruction that answers for it, and back in another process.
 * All but the first is safe in signal handlers. */
#ifndef GILROY_PROBE_RACES_SITES_H
#define GILROY_PROBE_RACES_SITES_H

#include "probe/races/stepping.h"
#include "probe/recording/stack.h"

void sites_prepare(void);

/* In the trap after the write. Returns the instruction's address, or 0 where no library answers for it. */
uintptr_t sites_describe(const struct access *write, const ucontext_t *context, struct race_site *site);
/* The instruction's address in this process, or 0. */
uintptr_t sites_find(const struct race_site *site);
/* What it is about to write to. `operand` is the instruction's. */
uintptr_t sites_target(const struct race_site *site, const struct operand *operand,
                       const ucontext_t *context);

/* In a trap at or just after that instruction: the stack from there outwards. */
struct stack sites_stack(uintptr_t instruction);
/* The library that Python called, on the way to the top of that stack; or NULL. */
const struct module *sites_entry(const struct stack *stack);
/* Whether a call into that library is under way. */
bool sites_is_inside(const struct stack *stack, const struct module *library);

/* Whether it holds the GIL. On a free-threaded build none does. */
enum access_gil sites_own_gil(void);
/* Writes a RECORD_VARIABLE if the address is a static variable's, and says whether it is. */
bool sites_record_static(uintptr_t address);

#endif
