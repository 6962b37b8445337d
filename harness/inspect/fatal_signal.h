/* fatal_signal.h: what the signal of a core says: a crash, or only that someone wanted the core. */
#ifndef GILROY_INSPECT_FATAL_SIGNAL_H
#define GILROY_INSPECT_FATAL_SIGNAL_H

#include "inspect/still.h"

/* Sets `crash` or `was_signalled`, and takes the first thread back to where the signal met it. The crash's
 * `gil_history` is left for the caller. */
void fatal_signal_read(struct still *still, struct unwinder *unwinder);
/* What glibc printed before it aborted, or "". The caller frees it. */
char *fatal_signal_last_words(const struct still *still);

#endif
