/* core.h: a core file as a target, whether the kernel or gdb wrote it. */
#ifndef GILROY_INSPECT_CORE_H
#define GILROY_INSPECT_CORE_H

#include "inspect/target.h"

/* Accepts any bytes. The caller closes what is returned. */
struct target *core_open(const char *path, struct refusal *refusal);

#endif
