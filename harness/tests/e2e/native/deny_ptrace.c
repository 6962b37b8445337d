/* deny_ptrace.c: preloaded into the supervisor, it refuses what a container without SYS_PTRACE refuses. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int open(const char *path, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    int mode = va_arg(args, int);
    va_end(args);
    if (strncmp(path, "/proc/", strlen("/proc/")) == 0 && strstr(path, "/syscall")) {
        errno = EPERM;
        return -1;
    }
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

long ptrace(int request, ...)
{
    (void)request;
    errno = EPERM;
    return -1;
}
