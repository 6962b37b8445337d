#include "probe/hooks/threads.h"

#include "probe/audit/audit.h"
#include "probe/features/blind.h"
#include "probe/hooks/thread_states.h"
#include "probe/races/age.h"
#include "probe/recording/slots.h"
#include "util/seeds.h"

enum { SIGNAL_STACK_SIZE = 128 << 10 };

static pthread_key_t exit_key;
static _Thread_local uintptr_t own_name; /* in the ledger */

static void leave_thread(void *signal_stack)
{
    thread_states_forget();
    blind_stop_own();
    age_note_thread_end();
    audit_note_freeing(own_name);
    struct thread_slot *slot = slots_own();
    self.slot = NULL;
    STORE(slot->tid, 0);
    if (sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0 && signal_stack != &exit_key)
        libc()->munmap(signal_stack, SIGNAL_STACK_SIZE);
}

static void enter_thread(void)
{
    slots_claim();
    self.random =
        hash_mix(probe.instructions.seed, (uint64_t)(self.slot ? self.slot - probe.state->slots : 0));
    void *signal_stack = libc_map(SIGNAL_STACK_SIZE, PROT_READ | PROT_WRITE);
    stack_t current;
    /* A sanitizer unmaps whichever signal stack it finds when the thread ends, so one of its own stays. */
    if (signal_stack && sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
    if (!probe.instructions.program)
        age_note_thread(signal_stack, SIGNAL_STACK_SIZE);
    pthread_setspecific(exit_key, signal_stack ? signal_stack : &exit_key);

    /* Pools often start their workers with every signal blocked, which would hide their stacks. */
    sigset_t needed;
    sigemptyset(&needed);
    sigaddset(&needed, DUMP_SIGNAL);
    sigaddset(&needed, SIGSEGV);
    sigaddset(&needed, SIGBUS);
    sigaddset(&needed, SIGTRAP);
    libc()->pthread_sigmask(SIG_UNBLOCK, &needed, NULL);
    blind_start_own();
}

void threads_start(void)
{
    pthread_key_create(&exit_key, leave_thread);
    self.role = slots_own_id() == probe.pid ? ROLE_MAIN : ROLE_LIBRARY;
    enter_thread();
}

struct start {
    void *(*routine)(void *);
    void *argument;
    uintptr_t name;
};

static void *run_thread(void *argument)
{
    struct start start = *(struct start *)argument;
    libc()->free(argument);
    own_name = start.name;
    self.busy++;
    enter_thread();
    self.busy--;
    slots_own()->start_routine = self.start_routine = (uintptr_t)start.routine;
    return start.routine(start.argument);
}

INTERPOSER int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                              void *argument)
{
    if (!probe.state)
        return libc()->pthread_create(thread, attributes, routine, argument);
    struct start *start = libc()->malloc(sizeof *start);
    if (!start)
        return EAGAIN;
    static uintptr_t names = ~(UINTPTR_MAX >> 1);
    uintptr_t name = ADD(names, 1);
    *start = (struct start){routine, argument, name};
    /* First, since the thread may end before the call returns. */
    audit_note_block(name, 1, BLOCK_THREAD, 1);
    int result = libc()->pthread_create(thread, attributes, run_thread, start);
    if (result != 0) {
        libc()->free(start);
        audit_note_freeing(name);
    }
    return result;
}
