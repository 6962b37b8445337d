/* remains.h: what a server's requests leave behind, at a cost that lets it keep its pace. Each block has only
 * the number of the request during which it was allocated. An audit then looks for the cause. */
#ifndef GILROY_PROBE_AUDIT_REMAINS_H
#define GILROY_PROBE_AUDIT_REMAINS_H

#include "probe/features/ledger.h"

/* For a block whose first `written` bytes are set. Safe in hooks. */
void remains_note_block(struct block block, size_t written);
/* Once the client has ended. Needs the GIL. */
void remains_record(int64_t descriptors_at_first);

#endif
