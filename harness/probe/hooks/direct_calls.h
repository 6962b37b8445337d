/* direct_calls.h: points the calls of a program that links Python statically at hooks. They pass through no
 * table, so the instructions themselves are rewritten. */
#ifndef GILROY_PROBE_HOOKS_DIRECT_CALLS_H
#define GILROY_PROBE_HOOKS_DIRECT_CALLS_H

/* Once, before that program has had a use for them. */
void direct_calls_redirect(void);

#endif
