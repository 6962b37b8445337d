#include "inspect/cpu.h"

#include <elf.h>
#include <errno.h>
#include <sys/syscall.h>

#include "util/text.h"

enum { KERNEL_RESULT = 10, KERNEL_CALL = 15, KERNEL_THREAD_POINTER = 21 };
enum {
    CONTEXT_LINK = 1,
    CONTEXT_REGISTERS = 5,
    CONTEXT_SEGMENTS = 23,
    CONTEXT_TRAP = 25,
    CONTEXT_FAULT = 27
};
enum { PAGE_FAULT = 14, USER_CODE_SEGMENT = 0x33 };
/* What a call returns inside the kernel when it is to be made again. */
enum { FIRST_RESTART = 512, RESTART_UNLESS_HANDLED = 514, LAST_RESTART = 516 };

bool cpu_is_supported(void)
{
#ifdef __x86_64__
    return true;
#else
    return false;
#endif
}

bool cpu_made_core(unsigned elf_machine)
{
    return elf_machine == EM_X86_64;
}

static struct cpu_state gather(const uint64_t *words, const uint8_t places[CPU_REGISTERS])
{
    static const uint8_t arguments[CPU_ARGUMENTS] = {5, 4, 1, 10, 8, 9};
    struct cpu_state state = {.is_whole = true, .call = -1};
    for (size_t i = 0; i < CPU_REGISTERS; i++)
        state.registers[i] = words[places[i]];
    for (size_t i = 0; i < CPU_ARGUMENTS; i++)
        state.arguments[i] = state.registers[arguments[i]];
    return state;
}

struct cpu_state cpu_from_kernel(const uint64_t words[CPU_KERNEL_WORDS])
{
    static const uint8_t places[CPU_REGISTERS] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16};
    struct cpu_state state = gather(words, places);
    uint64_t failure = -words[KERNEL_RESULT];
    state.handle = words[KERNEL_THREAD_POINTER];
    state.call = MAX((long)words[KERNEL_CALL], -1);
    state.is_asleep =
        state.call >= 0 && (failure == EINTR || (failure >= FIRST_RESTART && failure <= LAST_RESTART));
    return state;
}

bool cpu_undo_interruption(uint64_t words[CPU_KERNEL_WORDS])
{
    /* These two have done their work by the time that they fail. */
    if ((long)words[KERNEL_CALL] < 0 || -words[KERNEL_RESULT] != EINTR || words[KERNEL_CALL] == SYS_close ||
        words[KERNEL_CALL] == SYS_connect)
        return false;
    words[KERNEL_RESULT] = -(uint64_t)RESTART_UNLESS_HANDLED;
    return true;
}

bool cpu_is_context(const uint64_t words[CPU_CONTEXT_WORDS])
{
    return !words[CONTEXT_LINK] && (uint16_t)words[CONTEXT_SEGMENTS] == USER_CODE_SEGMENT;
}

struct cpu_state cpu_from_context(const uint64_t words[CPU_CONTEXT_WORDS])
{
    static const uint8_t places[CPU_REGISTERS] = {13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16};
    return gather(words + CONTEXT_REGISTERS, places);
}

uint64_t cpu_fault_in_context(const uint64_t words[CPU_CONTEXT_WORDS])
{
    return words[CONTEXT_TRAP] == PAGE_FAULT ? words[CONTEXT_FAULT] : 0;
}

bool cpu_was_in_call(const struct cpu_state *state, const uint8_t code[4])
{
    static const uint8_t call[] = {0x0f, 0x05};
    return memcmp(code + sizeof call, call, sizeof call) == 0 ||
           (memcmp(code, call, sizeof call) == 0 && -state->registers[0] == EINTR);
}
