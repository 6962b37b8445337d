/* inspect.h: diagnoses a process that gilroy did not start, or its core. */
#ifndef GILROY_INSPECT_INSPECT_H
#define GILROY_INSPECT_INSPECT_H

#include "inspect/target.h"
#include "results/result.h"

/* A new, judged result, whose findings have no folders yet; or NULL. `core` is the file's path, or NULL. */
struct result *inspect_target(struct target *target, const char *core, struct refusal *refusal);

#endif
