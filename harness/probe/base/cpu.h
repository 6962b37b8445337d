/* cpu.h: all that depends on the processor. Safe in signal handlers. */
#ifndef GILROY_PROBE_BASE_CPU_H
#define GILROY_PROBE_BASE_CPU_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)
#define CPU_OLDEST_GLIBC "GLIBC_2.2.5"
#define CPU_CONDITION_GLIBC "GLIBC_2.3.2"
enum { CPU_JUMP_SLOT = R_X86_64_JUMP_SLOT, CPU_GLOB_DAT = R_X86_64_GLOB_DAT };
#elif defined(__aarch64__)
#define CPU_OLDEST_GLIBC "GLIBC_2.17"
enum { CPU_JUMP_SLOT = R_AARCH64_JUMP_SLOT, CPU_GLOB_DAT = R_AARCH64_GLOB_DAT };
#else
#error "the probe supports x86-64 and arm64"
#endif

uintptr_t cpu_instruction(const ucontext_t *context);
uintptr_t cpu_stack_pointer(const ucontext_t *context);
/* The thread's last fault, which outlives a handler that raises the signal again. 0 where unknown. */
uintptr_t cpu_last_fault_address(const ucontext_t *context);
/* Undoes a call to a bad address, so that the caller can be unwound. */
void cpu_undo_call(ucontext_t *context);

/* The function that the direct call before `return_address` reaches, through any PLT entry; else 0. */
uintptr_t cpu_direct_callee(uintptr_t return_address);
/* The opcode of the call through a pointer before `return_address`; 0 where that is none, or unclear. */
uintptr_t cpu_indirect_call(uintptr_t return_address);
/* Puts a breakpoint on that opcode, whose page must be writable. */
void cpu_set_breakpoint(uintptr_t opcode);
/* At that breakpoint, makes the call that it replaced and returns its target. */
uintptr_t cpu_finish_call(ucontext_t *context, uintptr_t opcode, uintptr_t return_address,
                          bool (*is_code)(uintptr_t address));

/* Whether the code there is a PLT entry's. */
bool cpu_is_stub(uintptr_t address);
/* While on, each instruction of the interrupted thread raises SIGTRAP. */
void cpu_single_step(ucontext_t *context, bool on);

/* Defined by the probe: the function that a call of dlsym goes on to. */
void *dlsym_choose(void *handle, const char *name);

#endif
