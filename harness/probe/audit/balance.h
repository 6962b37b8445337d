/* balance.h: finds the native call that leaves a count unbalanced. Over a call, a count should change by as
 * much as the pointers to its object do, and by one more if the object is the result. */
#ifndef GILROY_PROBE_AUDIT_BALANCE_H
#define GILROY_PROBE_AUDIT_BALANCE_H

#include "probe/audit/leak.h"
#include "probe/features/ledger.h"

/* For each leak that is HOLDING_UNBALANCED, after calls_find_entries. Needs the GIL, and takes several
 * passes. */
void balance_find_calls(struct leaks *leaks, void (*take_pass)(void));
/* For each block that is allocated. Safe in hooks. */
void balance_note_block(const struct block *block);

#endif
