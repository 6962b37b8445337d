/* numpy_pool.h: has NumPy take each array's memory from malloc. It otherwise hands small blocks from one
 * array to the next, where they are neither filled nor seen to be allocated. */
#ifndef GILROY_PROBE_AUDIT_NUMPY_POOL_H
#define GILROY_PROBE_AUDIT_NUMPY_POOL_H

/* For the calling thread, which has the GIL. Does nothing unless NumPy 1.22 or later is loaded. */
void numpy_pool_bypass(void);

#endif
