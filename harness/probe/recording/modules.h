/* modules.h: which loaded file an address lies in. Safe in hooks and signal handlers. */
#ifndef GILROY_PROBE_RECORDING_MODULES_H
#define GILROY_PROBE_RECORDING_MODULES_H

#include <link.h>

#include "probe/base/probe.h"

struct module {
    uintptr_t base, start, end;
    const char *path;
    const char *name;
    uint64_t name_hash;
    enum module_kind kind;
    uint32_t index;
};

void modules_refresh(void);
/* NULL for an address in no file, such as compiled code. */
const struct module *modules_find(uintptr_t address);
enum module_kind modules_kind_at(uintptr_t address);

#endif
