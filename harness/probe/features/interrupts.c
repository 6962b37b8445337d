#include "probe/features/interrupts.h"

#include "probe/base/python.h"
#include "probe/recording/evidence.h"

static struct {
    bool is_being_written;
    uintptr_t frames[MAX_BLOCK_FRAMES];
    char python_stack[MAX_KEPT_PYTHON_STACK];
} changes[CHANGE_COUNT];

static _Thread_local uint64_t checks, aimed_at;
static bool was_cleared;

void interrupts_note_change(enum change change)
{
    /* After vfork this memory is the parent's. */
    if (!probe.state || !probe.root || probe.instructions.program || self.busy || self.in_handler ||
        getpid() != probe.pid || EXCHANGE(changes[change].is_being_written, true))
        return;
    /* The handler that is being replaced may leave by a long jump. */
    sigset_t interrupt, mask;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    libc()->pthread_sigmask(SIG_BLOCK, &interrupt, &mask);
    int saved = errno;
    self.busy++;
    memset(changes[change].frames, 0, sizeof changes[change].frames);
    stack_save(changes[change].frames, MAX_BLOCK_FRAMES);
    stack_python(changes[change].python_stack, sizeof changes[change].python_stack, false);
    self.busy--;
    errno = saved;
    STORE(changes[change].is_being_written, false);
    libc()->pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

struct record *interrupts_record(struct sigint_payload sigint)
{
    enum change change = sigint.obstacle == OBSTACLE_BLOCKED   ? CHANGE_MASK
                         : sigint.obstacle == OBSTACLE_CLEARED ? CHANGE_EXCEPTION
                                                               : CHANGE_HANDLER;
    struct stack stack = stack_of_saved(changes[change].frames, MAX_BLOCK_FRAMES);
    return evidence_write(RECORD_SIGINT, .as.sigint = sigint, .stack = &stack,
                          .python_stack = changes[change].python_stack);
}

void interrupts_note_check(uintptr_t caller)
{
    if (LIKELY(probe.instructions.way != WAY_SIGNALS_CHECKS) || self.immune)
        return;
    const struct module *module = modules_find_loaded(caller);
    /* A check that is its function's last act may seem to come from the interpreter. */
    if ((!module || maker_of(module->path) == MAKER_LIBRARY) && ++checks == aimed_at)
        py.PyErr_SetInterrupt();
}

void interrupts_note_clearing(uintptr_t caller)
{
    if (LIKELY(!aimed_at) || !py.PyErr_ExceptionMatches(*py.keyboard_interrupt))
        return;
    const struct module *module = modules_find_loaded(caller);
    was_cleared = module && maker_of(module->path) == MAKER_LIBRARY;
    interrupts_note_change(CHANGE_EXCEPTION);
}

bool interrupts_was_cleared(void)
{
    return EXCHANGE(was_cleared, false);
}

uint64_t interrupts_aim(uint64_t number)
{
    uint64_t counted = checks;
    checks = 0;
    aimed_at = number;
    return counted;
}

bool interrupts_python_handles_others(void)
{
    struct sigaction interrupt, other;
    if (sigaction(SIGINT, NULL, &interrupt) != 0 || interrupt.sa_handler == SIG_DFL ||
        interrupt.sa_handler == SIG_IGN)
        return false;
    for (int number = 1; number < DUMP_SIGNAL; number++)
        if (number != SIGINT && sigaction(number, NULL, &other) == 0 &&
            other.sa_handler == interrupt.sa_handler)
            return true;
    return false;
}
