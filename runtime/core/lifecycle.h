/* What the runtime's threads and locks need at a fork and at exit. */
#ifndef REFERENCE_LIFECYCLE_H
#define REFERENCE_LIFECYCLE_H

#include "core/error.h"

/* Call before any other thread uses the runtime. Starts no thread. */
bool lifecycle_start(struct error *error);

/* Finishes pending work, joins the workers and frees the caches. The runtime stays usable. */
void lifecycle_stop(void);

#endif
