/* openmp.h: the file in which LLVM's and Intel's OpenMP register a process. Only an orderly exit removes it,
 * and few trials have one. */
#ifndef GILROY_PROTOCOL_OPENMP_H
#define GILROY_PROTOCOL_OPENMP_H

#include <stdio.h>
#include <unistd.h>

/* For a process that has ended. The library falls back on /tmp, and older ones leave out the user. */
static inline void openmp_unregister(int pid)
{
    static const char *const folders[] = {"/dev/shm", "/tmp"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        char path[80];
        int length = snprintf(path, sizeof path, "%s/__KMP_REGISTERED_LIB_%d", folders[i], pid);
        unlink(path);
        snprintf(path + length, sizeof path - (size_t)length, "_%d", (int)getuid());
        unlink(path);
    }
}

#endif
