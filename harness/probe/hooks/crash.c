#include "probe/hooks/crash.h"

#include <sys/stat.h>
#include <sys/syscall.h>

#include "probe/base/cpu.h"
#include "probe/features/fence.h"
#include "probe/features/gil.h"
#include "probe/hooks/guard.h"
#include "probe/locks/holdings.h"
#include "probe/locks/locks.h"
#include "probe/recording/crash_stack.h"
#include "probe/recording/evidence.h"
#include "probe/recording/slots.h"
#include "probe/recording/tail_calls.h"
#include "util/clock.h"

enum { STACK_REACH = 64 << 10, ALLOCATOR_CODE_SIZE = 1024 };

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
static struct stat first_output;
static int32_t dying_process;

static void record_text(char *text, ssize_t length)
{
    for (ssize_t i = 0; i < length; i++)
        text[i] = (char)(text[i] ? text[i] : ' ');
    text[length > 0 ? length : 0] = '\0';
    if (length > 0)
        evidence_write(RECORD_CAPTURED, .texts = TEXTS(text));
}

/* The supervisor has not seen what went to a file or pipe of the program's own, or what stdio still holds. */
static void record_unseen_output(UNUSED void *argument)
{
    char text[MAX_CAPTURED_BYTES + 1];
    struct stat previous = first_output, info;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fstat(fd, &info) != 0 || info.st_ino == first_output.st_ino || info.st_ino == previous.st_ino ||
            !(S_ISREG(info.st_mode) || S_ISFIFO(info.st_mode)))
            continue;
        previous = info;
        int copy = open(fd == STDOUT_FILENO ? "/proc/self/fd/1" : "/proc/self/fd/2", O_RDONLY | O_NONBLOCK);
        if (copy < 0)
            continue;
        size_t kept = MIN((size_t)info.st_size, MAX_CAPTURED_BYTES);
        lseek(copy, info.st_size - (off_t)kept, SEEK_SET);
        record_text(text, read(copy, text, MAX_CAPTURED_BYTES));
        close(copy);
    }
    ssize_t buffered = stdout->_IO_write_ptr - stdout->_IO_write_base;
    size_t kept = buffered > 0 ? MIN((size_t)buffered, MAX_CAPTURED_BYTES) : 0;
    if (kept)
        record_text(memcpy(text, stdout->_IO_write_ptr - kept, kept), (ssize_t)kept);
}

static void record_output_once(void)
{
    static int32_t recorded_by;
    if (EXCHANGE(recorded_by, probe.pid) != probe.pid)
        stack_protect(record_unseen_output, NULL);
}

static void record_thread(bool outermost)
{
    struct stack stack = stack_capture_interrupted(outermost);
    if (locks_following)
        holdings_record_own();
    evidence_write(RECORD_THREAD, .stack = &stack, .with_python = true, .texts = TEXTS(slots_own_name()));
    STORE(slots_own()->dumped, slots_own()->dumped + 1);
}

static _Noreturn void stand_still(void)
{
    for (;;)
        pause();
}

/* Recording a crash takes longer than dying would, and the main thread must not end the process meanwhile. */
__attribute__((destructor)) static void await_crash(void)
{
    if (probe.state && LOAD(dying_process) == probe.pid)
        stand_still();
}

/* Returns what self.in_handler was. */
static bool enter_handler(void)
{
    bool outer = self.in_handler;
    self.in_handler = true;
    stack_protect(modules_refresh_unlocked, NULL);
    return outer;
}

/* The program goes on, so nothing of its output is touched. */
__attribute__((noinline)) static void record_waiting(void)
{
    int saved = errno;
    char python_stack[MAX_PYTHON_STACK];
    stack_python(python_stack, sizeof python_stack, false);
    evidence_write(RECORD_WAITING, .python_stack = python_stack);
    errno = saved;
}

static void on_dump_request(UNUSED int signal_number, siginfo_t *info, UNUSED void *context)
{
    if (info->si_code == SI_QUEUE) {
        record_waiting();
        return;
    }
    bool outer = enter_handler();
    record_output_once();
    record_thread(false);
    self.in_handler = outer;
    if (LOAD(dying_process) == probe.pid)
        stand_still();
    if (self.role == ROLE_MAIN)
        probe_save_coverage();
}

static void dump_other_threads(void)
{
    struct thread_slot *slots = probe.state->slots;
    for (size_t i = 0; i < MAX_SLOTS && i < probe.state->header.slot_count; i++) {
        if (slots[i].tid <= 0 || slots[i].tid == self.tid)
            continue;
        /* First, since the thread may answer before the call returns. */
        STORE(slots[i].dumped, 0);
        if (syscall(SYS_tgkill, probe.pid, slots[i].tid, DUMP_SIGNAL) != 0)
            STORE(slots[i].dumped, 1);
    }
    double deadline = clock_seconds() + MAX_DUMP_SECONDS;
    for (size_t i = 0; i < MAX_SLOTS && i < probe.state->header.slot_count; i++)
        while (LOAD(slots[i].tid) > 0 && slots[i].tid != self.tid && !LOAD(slots[i].dumped) &&
               clock_seconds() < deadline)
            clock_sleep(0.0001);
}

/* A stripped interpreter's allocator has no name, but its address is known. */
static bool in_object_allocator(uintptr_t address)
{
    const struct python_allocator *real = guard_object_allocator();
    return address - (uintptr_t)real->malloc < ALLOCATOR_CODE_SIZE ||
           address - (uintptr_t)real->free < ALLOCATOR_CODE_SIZE;
}

/* Data that has been mapped there since is nothing to do with the library. */
static const struct module *left_by_library(const struct crash_payload *crash)
{
    void *page = (void *)(crash->address & ~((uintptr_t)getpagesize() - 1));
    bool vacant = crash->crash_flags & CRASH_HAS_ADDRESS && msync(page, 1, MS_ASYNC) != 0;
    return vacant || crash->crash_flags & CRASH_WILD_JUMP ? modules_find_unloaded(crash->address) : NULL;
}

static void record_crash(int signal_number, const siginfo_t *info, ucontext_t *context)
{
    /* A handler ahead of ours, such as faulthandler's, passes a fault on by raising it again. */
    bool is_fault = signal_number == SIGSEGV || signal_number == SIGBUS, raised = info->si_code <= 0;
    uintptr_t address = raised ? cpu_register(context, CPU_LAST_FAULT) : (uintptr_t)info->si_addr;
    uintptr_t instruction = cpu_register(context, CPU_INSTRUCTION);
    uint64_t flags = is_fault ? CRASH_HAS_ADDRESS : 0;
    if (raised && info->si_pid != probe.pid)
        flags = CRASH_SENT;
    if (is_fault && address - cpu_register(context, CPU_STACK) + STACK_REACH < (uintptr_t)2 * STACK_REACH &&
        address != instruction)
        flags |= CRASH_STACK_OVERFLOW;
    if (is_fault && in_object_allocator(instruction))
        flags |= CRASH_IN_ALLOCATOR;
    if (is_fault)
        fence_explain_fault(address);
    struct crash_payload crash = {
        .signal = (uint64_t)signal_number, .address = address, .crash_flags = flags};
    struct stack stack = crash_stack_capture(context, raised, &crash);
    const struct module *unloaded = left_by_library(&crash);
    crash.unloaded_offset = unloaded ? address - unloaded->base : 0;
    crash.gil_history = gil_is_held() ? GIL_HELD : gil_record_history();
    evidence_write(RECORD_CRASH, .as.crash = crash, .stack = &stack, .with_python = true,
                   .texts = TEXTS(slots_own_name(), unloaded ? unloaded->path : ""));
}

static _Noreturn void die_of(int signal_number)
{
    probe_save_coverage();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
    probe_exit(128 + signal_number);
}

static bool is_own_trap(ucontext_t *context)
{
    bool outer = enter_handler(), own = tail_calls_handle_trap(context);
    self.in_handler = outer;
    return own;
}

static void on_fatal_signal(int signal_number, siginfo_t *info, void *context)
{
    static _Thread_local bool handling;
    if (signal_number == SIGTRAP && is_own_trap(context))
        return;
    if (self.escape)
        siglongjmp(*self.escape, 1);
    if (handling || getpid() != probe.pid)
        die_of(signal_number);
    handling = true;
    self.busy++;
    sigset_t dump;
    sigemptyset(&dump);
    sigaddset(&dump, DUMP_SIGNAL);
    pthread_sigmask(SIG_BLOCK, &dump, NULL);
    enter_handler();
    if (EXCHANGE(dying_process, probe.pid) == probe.pid) {
        record_thread(true);
        stand_still();
    }
    record_crash(signal_number, info, context);
    record_output_once();
    dump_other_threads();
    die_of(signal_number);
}

void crash_install(void)
{
    fstat(STDERR_FILENO, &first_output);
    int flags = SA_SIGINFO | SA_ONSTACK;
    struct sigaction fatal = {.sa_sigaction = on_fatal_signal, .sa_flags = flags | SA_NODEFER};
    struct sigaction dump = {.sa_sigaction = on_dump_request, .sa_flags = flags | SA_RESTART};
    /* A program that has a handler by now may live by it, as a Java machine does. */
    struct sigaction old;
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        if (!probe.attached_late ||
            (sigaction(fatal_signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL))
            sigaction(fatal_signals[i], &fatal, NULL);
    sigaction(DUMP_SIGNAL, &dump, NULL);
}

static void record_exit(int status)
{
    /* After vfork this memory is the parent's. */
    if (!probe.state || getpid() != probe.pid || probe.state->header.stage == STAGE_SHUTDOWN)
        return;
    struct stack stack = stack_capture(MAX_FRAMES);
    const struct module *caller = stack.count ? modules_find(stack.frames[0]) : NULL;
    /* A program that embeds Python may end when it likes. The loader gives its executable no name. */
    bool is_beneath_python = !probe.is_embedded;
    for (size_t i = 0; i < stack.count; i++)
        is_beneath_python |= modules_kind_at(stack.frames[i]) == MODULE_INTERPRETER;
    bool by_library =
        stack.count && is_beneath_python && (!caller || (caller->kind == MODULE_LIBRARY && caller->given[0]));
    if (probe.root && (by_library || !probe.instructions.program)) {
        evidence_write(RECORD_EXIT, .as.exit.status = (uint64_t)status, .stack = &stack, .with_python = true);
        record_output_once();
        PROBE_TRAP();
    }
}

INTERPOSER void exit(int status)
{
    record_exit(status);
    libc()->exit(status);
    __builtin_unreachable();
}

INTERPOSER void _exit(int status)
{
    record_exit(status);
    if (probe.state && getpid() == probe.pid)
        probe_exit(status);
    libc()->_exit(status);
    __builtin_unreachable();
}
