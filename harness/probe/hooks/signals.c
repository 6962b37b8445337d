#include "probe/hooks/signals.h"

#include "probe/base/python.h"
#include "probe/features/blind.h"
#include "probe/features/interrupts.h"

static void give_signal_back(int signal_number)
{
    if (signal_number == BLIND_SIGNAL && blind_is_on()) {
        blind_end();
        probe_note_limit(LIMIT_BLIND_REFUSED);
    }
}

INTERPOSER int sigaction(int signal_number, const struct sigaction *action, struct sigaction *old)
{
    if (action)
        give_signal_back(signal_number);
    if (action && signal_number == SIGINT)
        interrupts_note_change(CHANGE_HANDLER);
    int result = libc()->sigaction(signal_number, action, old);
    if (old && signal_number == BLIND_SIGNAL && blind_is_on())
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    return result;
}

INTERPOSER sighandler_t signal(int signal_number, sighandler_t handler)
{
    give_signal_back(signal_number);
    if (signal_number == SIGINT)
        interrupts_note_change(CHANGE_HANDLER);
    return libc()->signal(signal_number, handler);
}

/* A blocked signal would stay pending, for sigwait or sigsuspend to find. */
static int set_mask(__typeof__(sigprocmask) *real, int how, const sigset_t *set, sigset_t *old)
{
    bool matters = set && !self.in_handler && blind_is_on();
    if (matters && how != SIG_UNBLOCK && sigismember(set, BLIND_SIGNAL))
        blind_stop_own();
    if (set && how != SIG_UNBLOCK && sigismember(set, SIGINT) && self.tid == probe.pid)
        interrupts_note_change(CHANGE_MASK);
    sigset_t allowed;
    /* In any trial, since a thread may live on into another. The kernel ends a thread that blocks these. */
    if (set && how != SIG_UNBLOCK && probe.root && !probe.instructions.program) {
        allowed = *set;
        sigdelset(&allowed, SIGSEGV);
        sigdelset(&allowed, SIGTRAP);
        set = &allowed;
    }
    int result = real(how, set, old);
    if (matters)
        blind_start_own();
    return result;
}

INTERPOSER int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return set_mask(libc()->pthread_sigmask, how, set, old);
}

INTERPOSER int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    return set_mask(libc()->sigprocmask, how, set, old);
}

static int hook_check_signals(void)
{
    interrupts_note_check(CALLER);
    return py.PyErr_CheckSignals();
}

static void hook_clear(void)
{
    interrupts_note_clearing(CALLER);
    py.PyErr_Clear();
}

const struct hook signal_hooks[] = {
    {"PyErr_Clear", hook_clear, (void **)&py.PyErr_Clear, NULL},
    {"PyErr_CheckSignals", hook_check_signals, (void **)&py.PyErr_CheckSignals, NULL},
    {0},
};
