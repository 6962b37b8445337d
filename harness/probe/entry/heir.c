#include "probe/entry/heir.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>

#include "probe/base/libc.h"

/* The same on every processor. Older headers lack it. */
enum { CALL_CLOSE_RANGE = 436, STACK_SIZE = 16 << 10 };

static uint32_t has_closed;

static int inherit(UNUSED void *argument)
{
    syscall(CALL_CLOSE_RANGE, 0, ~0U, 0);
    STORE(has_closed, true);
    syscall(SYS_futex, &has_closed, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    for (;;)
        syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
    return 0;
}

void heir_leave(void)
{
    static _Alignas(16) char stack[STACK_SIZE];
    uint64_t all_signals = UINT64_MAX;
    if (syscall(CALL_CLOSE_RANGE, ~0U, ~0U, 0) != 0)
        return;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all_signals, NULL, sizeof all_signals);
    /* The next trial may want a port or a lock that this one has. */
    if (clone(inherit, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL) > 0)
        futex_wait(&has_closed, false, 1);
}
