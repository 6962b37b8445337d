/* fill.h: fills what no step should read: new blocks, freed ones, and the bytes after each. Safe in hooks. */
#ifndef GILROY_PROBE_AUDIT_FILL_H
#define GILROY_PROBE_AUDIT_FILL_H

#include "probe/features/ledger.h"

/* For a block whose first `written` bytes are set. It has FILL_BEYOND_BYTES more than its size, unless it is
 * the driver's. */
void fill_new(struct block block, size_t written);
/* For one from malloc, which it frees some time later. */
void fill_freed(struct block block);

#endif
