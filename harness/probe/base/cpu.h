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
#define CPU_DEFERRED_TIMERS_LINUX "5.10"
#define CPU_INSTRUCTION gregs[REG_RIP]
#define CPU_STACK gregs[REG_RSP]
#define CPU_BASE gregs[REG_RBP]
#define CPU_BASE_COLUMN 6
#define CPU_LAST_FAULT gregs[REG_CR2]
#define CPU_CAN_STEP true
enum { CPU_JUMP_SLOT = R_X86_64_JUMP_SLOT, CPU_GLOB_DAT = R_X86_64_GLOB_DAT };
#elif defined(__aarch64__)
#define CPU_OLDEST_GLIBC "GLIBC_2.17"
#define CPU_DEFERRED_TIMERS_LINUX "5.16"
#define CPU_INSTRUCTION pc
#define CPU_STACK sp
#define CPU_BASE regs[29]
#define CPU_BASE_COLUMN 29
#define CPU_LAST_FAULT fault_address
#define CPU_CAN_STEP false
enum { CPU_JUMP_SLOT = R_AARCH64_JUMP_SLOT, CPU_GLOB_DAT = R_AARCH64_GLOB_DAT };
#else
#error "the probe supports x86-64 and arm64"
#endif

/* One of the registers above, as a signal found it. CPU_LAST_FAULT is the address of the thread's last fault,
 * which outlives a handler that raises the signal again, or 0 where unknown. */
#define cpu_register(context, name) ((uintptr_t)(context)->uc_mcontext.name)
/* Undoes a call to a bad address in that ucontext_t, so that the caller can be unwound. */
void cpu_undo_call(void *context);
#define cpu_set_register(context, name, value)                                                               \
    ((context)->uc_mcontext.name = (__typeof__((context)->uc_mcontext.name))(value))

enum call { CALL_NONE, CALL_DIRECT, CALL_INDIRECT };
/* What the bytes before that address look like. */
enum call cpu_call_before(uintptr_t address);

/* The function that the direct call before `return_address` reaches, through any PLT entry; else 0. */
uintptr_t cpu_direct_callee(uintptr_t return_address);
/* The opcode of the call through a pointer before `return_address`; 0 where that is none, or unclear. */
uintptr_t cpu_indirect_call(uintptr_t return_address);
/* Puts a breakpoint on that opcode, whose page must be writable. */
void cpu_set_breakpoint(uintptr_t opcode);
/* At that breakpoint, makes the call that it replaced and returns its target. */
uintptr_t cpu_finish_call(ucontext_t *context, uintptr_t opcode, uintptr_t return_address,
                          bool (*is_code)(uintptr_t address));

enum { CPU_NEAR_CALL_SIZE = 5, CPU_FAR_JUMP_SIZE = 16 };
/* Where a call or a jump at that address would go, if its bytes are one; else 0. */
uintptr_t cpu_near_target(uintptr_t address);
void cpu_set_near_target(uintptr_t address, uintptr_t target);
void cpu_write_far_jump(void *place, uintptr_t target);

/* Whether the code there is a PLT entry's. */
bool cpu_is_stub(uintptr_t address);
/* The general register that instructions know by this number, from 0 to 15. */
uintptr_t cpu_numbered_register(const ucontext_t *context, unsigned number);
/* Whether the access that faulted was a write. */
bool cpu_fault_is_write(const ucontext_t *context);
/* While on, each instruction of the interrupted thread raises SIGTRAP. */
void cpu_single_step(ucontext_t *context, bool on);

#endif
