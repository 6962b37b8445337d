/* scratch.h: temporary folders that vanish with the supervisor, however it ends. Safe on any thread. */
#ifndef GILROY_PROCESS_SCRATCH_H
#define GILROY_PROCESS_SCRATCH_H

#include "util/error.h"

/* Evidence is rewritten often, so it goes to memory where there is room. Caches may hold code to run. */
enum scratch_use { SCRATCH_EVIDENCE, SCRATCH_CACHES };

/* A new, empty folder, whose name the caller frees; or NULL. */
char *scratch_make(enum scratch_use use, struct error *err);

/* The folders stay for as long as any process holds this descriptor. Valid after scratch_make. */
int scratch_descriptor(void);

/* A trial that runs out of room for its evidence dies of SIGBUS, which is no fault of its own. */
bool scratch_has_room(struct error *err);

#endif
