/* cpu.h: all that an inspection knows of the processor, which must be x86-64. Pure. */
#ifndef GILROY_INSPECT_CPU_H
#define GILROY_INSPECT_CPU_H

#include <stdbool.h>
#include <stdint.h>

/* Registers go by their numbers in DWARF. */
enum { CPU_FRAME_POINTER = 6, CPU_STACK_POINTER = 7, CPU_INSTRUCTION_POINTER = 16, CPU_REGISTERS };

enum {
    CPU_KERNEL_WORDS = 27,  /* of a thread's registers, as ptrace and a core give them */
    CPU_CONTEXT_WORDS = 28, /* of the start of the context that a signal's handler is given */
    CPU_ARGUMENTS = 6,
    CPU_PAGE = 4096,
    CPU_HANDLE_TO_TID = 720, /* in what glibc's pthread_t points to */
};

struct cpu_state {
    uint64_t registers[CPU_REGISTERS];
    bool is_whole;   /* else only the stack and instruction pointers are known */
    uint64_t handle; /* the thread's pthread_t, or 0 */
    long call;       /* the system call that it is in or just out of, or -1 */
    uint64_t arguments[CPU_ARGUMENTS];
    bool is_asleep; /* that call has not come to its end */
};

bool cpu_is_supported(void);
bool cpu_made_core(unsigned elf_machine);

struct cpu_state cpu_from_kernel(const uint64_t words[CPU_KERNEL_WORDS]);
/* Where a call has failed only because its thread was stopped, changes the registers so that the kernel makes
 * it again. Returns whether it did. */
bool cpu_undo_interruption(uint64_t words[CPU_KERNEL_WORDS]);

bool cpu_is_context(const uint64_t words[CPU_CONTEXT_WORDS]);
/* The thread as a signal met it. The kernel does not keep the number of a call there, so `call` is -1. */
struct cpu_state cpu_from_context(const uint64_t words[CPU_CONTEXT_WORDS]);
/* The address that could not be reached, or 0 where the context is not that of such a fault. */
uint64_t cpu_fault_in_context(const uint64_t words[CPU_CONTEXT_WORDS]);
/* Whether the signal broke into a system call, given the two bytes before the instruction pointer and the two
 * from it. */
bool cpu_was_in_call(const struct cpu_state *state, const uint8_t code[4]);

#endif
