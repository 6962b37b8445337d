/* modules.h: the libraries beneath all others, which are never a culprit. Safe in hooks. */
#ifndef GILROY_PROTOCOL_MODULES_H
#define GILROY_PROTOCOL_MODULES_H

#include <stdbool.h>
#include <string.h>

/* Before 2.34, glibc's files have its version in their names, and a process's mappings show those. */
static inline bool module_name_is_system(const char *name)
{
    static const char *const prefixes[] = {
        "libc.so",  "libc-2.", "libpthread", "libdl.",      "libdl-",     "librt.",
        "librt-2.", "libm.so", "libm-2.",    "libstdc++",   "libc++",     "libgcc_s",
        "libasan",  "libtsan", "libubsan",   "libclang_rt", "linux-vdso",
    };
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

#endif
