#include "inspect/fatal_signal.h"

#include <sys/syscall.h>

#include "inspect/waits.h"

enum { STACK_REACH = 64 << 10, CALL_SIZE = 2 };

static bool is_crash_signal(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGABRT || number == SIGILL ||
           number == SIGFPE || number == SIGTRAP || number == SIGSYS;
}

static bool is_sending(const struct native_stack *stack)
{
    return native_stack_calls(stack, native_stack_caller(stack), WORDS("raise", "gsignal", "abort", "kill"));
}

static void go_back_to(struct still_thread *thread, struct cpu_state cpu, struct unwinder *unwinder)
{
    cpu.handle = thread->is->cpu.handle;
    thread->is->cpu = cpu;
    native_stack_free(&thread->native);
    thread->native = unwinder_unwind(unwinder, &cpu);
}

/* A handler such as faulthandler's passes a signal on by raising it again. The context of the first one
 * follows the address to which that handler returns. */
static bool find_first_context(const struct still *still, const struct still_thread *thread,
                               uint64_t context[CPU_CONTEXT_WORDS])
{
    const struct native_stack *stack = &thread->native;
    AUTO(numbers) words =
        is_sending(stack) ? native_stack_words(still->target, &thread->is->cpu) : (struct numbers){0};
    for (size_t i = 1; i + CPU_CONTEXT_WORDS <= words.count; i++) {
        memcpy(context, words.items + i, CPU_CONTEXT_WORDS * sizeof *context);
        for (size_t at = 1; cpu_is_context(context) && at < stack->count; at++)
            if ((uint64_t)words.items[i - 1] - stack->frames[at].address <= 1 &&
                native_stack_is_system(stack, at))
                return !native_stack_calls(stack, at, WORDS("abort"));
    }
    return false;
}

/* The handler was not told who sent the signal. But a fault does not come in the midst of a system call, and
 * a thread that sends itself one is in the function that does so. */
static struct target_signal undo_handler(const struct still *still, struct still_thread *thread,
                                         const uint64_t context[CPU_CONTEXT_WORDS], struct unwinder *unwinder)
{
    struct target_signal signal = {still->target->signal.number, SI_KERNEL,
                                   .address = cpu_fault_in_context(context)};
    struct cpu_state cpu = cpu_from_context(context);
    uint8_t code[2 * CALL_SIZE] = {0};
    target_read(still->target, cpu.registers[CPU_INSTRUCTION_POINTER] - CALL_SIZE, code, sizeof code);
    cpu.is_asleep = cpu_was_in_call(&cpu, code);
    if (cpu.is_asleep)
        cpu.call = waits_would_sleep(still->target, cpu.arguments) ? SYS_futex : SYS_restart_syscall;
    go_back_to(thread, cpu, unwinder);
    if (is_sending(&thread->native))
        return (struct target_signal){signal.number, SI_TKILL, .sender = thread->is->own_tid};
    return cpu.is_asleep || signal.number == SIGABRT ? (struct target_signal){.number = signal.number}
                                                     : signal;
}

static uint64_t describe_fault(const struct still *still, struct still_thread *thread, uint64_t address,
                               struct unwinder *unwinder)
{
    struct cpu_state cpu = thread->is->cpu;
    uint64_t *top = &cpu.registers[CPU_STACK_POINTER];
    if (address != cpu.registers[CPU_INSTRUCTION_POINTER])
        return address - *top + STACK_REACH < 2 * STACK_REACH ? CRASH_STACK_OVERFLOW : 0;
    /* Nothing has run there, so the caller's address is still on top. */
    cpu.registers[CPU_INSTRUCTION_POINTER] = target_word(still->target, *top) - 1;
    *top += sizeof(uint64_t);
    go_back_to(thread, cpu, unwinder);
    return CRASH_WILD_JUMP;
}

void fatal_signal_read(struct still *still, struct unwinder *unwinder)
{
    struct target_signal signal = still->target->signal;
    struct still_thread *thread = innermost(still->threads);
    uint64_t context[CPU_CONTEXT_WORDS];
    if (!thread || !signal.number || signal.number == SIGSTOP)
        return;
    if (signal.code <= 0 && find_first_context(still, thread, context))
        signal = undo_handler(still, thread, context, unwinder);
    bool is_own = signal.code > 0 || still_thread_numbered(still, signal.sender);
    still->was_signalled = !is_own || !is_crash_signal(signal.number);
    if (still->was_signalled)
        return;
    still->crash = (struct crash_payload){.signal = (uint64_t)signal.number, .address = signal.address};
    if (signal.code > 0 && (signal.number == SIGSEGV || signal.number == SIGBUS))
        still->crash.crash_flags =
            CRASH_HAS_ADDRESS | describe_fault(still, thread, signal.address, unwinder);
}

char *fatal_signal_last_words(const struct still *still)
{
    char *text = g_malloc0(MAX_CAPTURED_BYTES + 1);
    list_foreach (library, still->libraries->all) {
        bool is_open = library->kind == MODULE_SYSTEM && library->state == LIBRARY_OPEN;
        uint64_t message =
            is_open ? target_word(still->target, library_address_of(library, "__abort_msg")) : 0;
        /* It begins with its size. */
        if (message && still->crash.signal == SIGABRT)
            target_read_some(still->target, message + sizeof(uint32_t), text, MAX_CAPTURED_BYTES);
    }
    return text;
}
