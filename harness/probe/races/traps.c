#include "probe/races/traps.h"

enum { HANDLERS = 4 };

static struct chain {
    trap_handler *handlers[HANDLERS];
    struct sigaction previous;
} faults, traps;

static void pass_on(const struct sigaction *previous, int signal_number, siginfo_t *info, void *context)
{
    if (previous->sa_handler == SIG_DFL || previous->sa_handler == SIG_IGN) {
        libc()->sigaction(signal_number, previous, NULL);
        raise(signal_number);
    } else if (previous->sa_flags & SA_SIGINFO) {
        previous->sa_sigaction(signal_number, info, context);
    } else {
        previous->sa_handler(signal_number);
    }
}

static void on_signal(int signal_number, siginfo_t *info, void *context)
{
    const struct chain *chain = signal_number == SIGSEGV ? &faults : &traps;
    int saved = errno;
    bool outer = self.in_handler, taken = false;
    self.in_handler = true;
    for (size_t i = 0; i < HANDLERS && chain->handlers[i] && !taken; i++)
        taken = chain->handlers[i](info, context);
    self.in_handler = outer;
    errno = saved;
    /* It is the probe's own guarded read, which faulthandler would take for a crash. */
    if (!taken && signal_number == SIGSEGV && self.escape)
        siglongjmp(*self.escape, 1);
    if (!taken)
        pass_on(&chain->previous, signal_number, info, context);
}

void traps_add(int signal_number, trap_handler *handler)
{
    struct chain *chain = signal_number == SIGSEGV ? &faults : &traps;
    /* Once only: a handler that has since been put ahead of ours passes its signals on to ours. */
    if (!chain->handlers[0])
        libc()->sigaction(signal_number,
                          &(struct sigaction){.sa_sigaction = on_signal,
                                              .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART},
                          &chain->previous);
    size_t at = 0;
    while (at + 1 < HANDLERS && chain->handlers[at] && chain->handlers[at] != handler)
        at++;
    chain->handlers[at] = handler;
}
