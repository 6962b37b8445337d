#include "probe/hooks/threads.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "probe/base/libc.h"
#include "probe/hooks/thread_states.h"
#include "util/seeds.h"

enum { SIGNAL_STACK_SIZE = 128 << 10 };

static pthread_key_t exit_key;
static struct thread_slot unlisted_slot;

int threads_own_id(void)
{
    if (!self.tid)
        self.tid = (int)syscall(SYS_gettid);
    return self.tid;
}

struct thread_slot *threads_own_slot(void)
{
    return self.slot ? self.slot : &unlisted_slot;
}

static void claim_slot(void)
{
    struct process_header *header = &probe.state->header;
    self.slot = NULL;
    for (uint32_t i = 0; i < MAX_SLOTS && !self.slot; i++) {
        struct thread_slot *slot = &probe.state->slots[i];
        if (LOAD(slot->tid) || !SWAP_IF(slot->tid, 0, threads_own_id()))
            continue;
        *slot = (struct thread_slot){
            .tid = self.tid, .role = self.role, .index = self.index, .handle = (uint64_t)pthread_self()};
        self.slot = slot;
        for (uint32_t count; (count = LOAD(header->slot_count)) <= i;)
            SWAP_IF(header->slot_count, count, i + 1);
    }
}

static void leave_thread(void *signal_stack)
{
    thread_states_forget();
    struct thread_slot *slot = threads_own_slot();
    self.slot = NULL;
    STORE(slot->tid, 0);
    if (sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0 && signal_stack != &exit_key)
        libc()->munmap(signal_stack, SIGNAL_STACK_SIZE);
}

static void enter_thread(void)
{
    claim_slot();
    self.random =
        hash_mix(probe.instructions.seed, (uint64_t)(self.slot ? self.slot - probe.state->slots : 0));
    void *signal_stack = libc_map(SIGNAL_STACK_SIZE, PROT_READ | PROT_WRITE);
    stack_t current;
    /* A sanitizer unmaps whichever signal stack it finds when the thread ends, so one of its own stays. */
    if (signal_stack && sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
    pthread_setspecific(exit_key, signal_stack ? signal_stack : &exit_key);

    /* Pools often start their workers with every signal blocked, which would hide their stacks. */
    sigset_t needed;
    sigemptyset(&needed);
    sigaddset(&needed, DUMP_SIGNAL);
    sigaddset(&needed, SIGSEGV);
    sigaddset(&needed, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &needed, NULL);
}

void threads_start(void)
{
    pthread_key_create(&exit_key, leave_thread);
    self.role = ROLE_MAIN;
    enter_thread();
}

void threads_after_fork(void)
{
    self.tid = 0;
    self.role = ROLE_MAIN;
    claim_slot();
}

void threads_take_role(enum thread_role role, int index)
{
    self.role = threads_own_slot()->role = (uint16_t)role;
    self.index = threads_own_slot()->index = (uint16_t)index;
    self.random = hash_mix(hash_mix(probe.instructions.seed, role), (uint64_t)index);
    self.immune = true;
}

void threads_own_name(char name[16])
{
    if (prctl(PR_GET_NAME, name) != 0)
        name[0] = '\0';
}

void threads_begin_wait(enum wait_kind kind, const void *object, int owner)
{
    struct thread_slot *slot = threads_own_slot();
    slot->object = (uintptr_t)object;
    slot->owner = owner;
    slot->wait_number++;
    STORE(slot->wait, kind);
}

void threads_end_wait(void)
{
    STORE(threads_own_slot()->wait, WAIT_NONE);
}

struct start {
    void *(*routine)(void *);
    void *argument;
};

static void *run_thread(void *argument)
{
    struct start start = *(struct start *)argument;
    libc()->free(argument);
    self.busy++;
    enter_thread();
    self.busy--;
    self.start_routine = (uintptr_t)start.routine;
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
    *start = (struct start){routine, argument};
    int result = libc()->pthread_create(thread, attributes, run_thread, start);
    if (result != 0)
        libc()->free(start);
    return result;
}
