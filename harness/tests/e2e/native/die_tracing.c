/* die_tracing.c: preloaded into gilroy, it gets SIGNAL just as it would let go of a thread that it has
 * stopped. */
#include <signal.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SIGNAL
#define SIGNAL SIGKILL
#endif

enum { DETACH = 17 };

long ptrace(int request, ...)
{
    va_list args;
    va_start(args, request);
    int tid = va_arg(args, int);
    void *address = va_arg(args, void *), *data = va_arg(args, void *);
    va_end(args);
    /* A job in the background starts with SIGINT ignored. */
    if (request == DETACH) {
        signal(SIGNAL, SIG_DFL);
        raise(SIGNAL);
    }
    return syscall(SYS_ptrace, request, tid, address, data);
}
