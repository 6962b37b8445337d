#include "probe/base/cpu.h"

#include <string.h>

/* dlsym and dlopen look at their caller's address, so they must be reached by a jump. C can't promise one.
 * The jump goes wherever dlsym_choose or dlopen_choose, in hooks/, says. */
#if defined(__x86_64__)
#define JUMP_FOR(name)                                                                                       \
    __asm__(".pushsection .text\n.globl " name "\n.type " name ", @function\n" name ":\n.cfi_startproc\n"    \
            "endbr64\npush %rdi\npush %rsi\npush %rax\n.cfi_adjust_cfa_offset 24\ncall " name "_choose\n"    \
            "pop %rsi\npop %rsi\npop %rdi\n.cfi_adjust_cfa_offset -24\njmp *%rax\n"                          \
            ".cfi_endproc\n.size " name ", .-" name "\n.popsection")
JUMP_FOR("dlsym");
JUMP_FOR("dlopen");

void cpu_undo_call(void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_RIP] = *(greg_t *)registers[REG_RSP] - 1;
    registers[REG_RSP] += 8;
}

/* The address that the four bytes before `end` give, relative to it. */
static uintptr_t relative_to(const unsigned char *end)
{
    int32_t distance;
    memcpy(&distance, end - 4, sizeof distance);
    return (uintptr_t)(end + distance);
}

uintptr_t cpu_near_target(uintptr_t address)
{
    const unsigned char *code = (const void *)address;
    return code[0] == 0xe8 || code[0] == 0xe9 ? relative_to(code + CPU_NEAR_CALL_SIZE) : 0;
}

void cpu_set_near_target(uintptr_t address, uintptr_t target)
{
    int32_t distance = (int32_t)(target - address - CPU_NEAR_CALL_SIZE);
    memcpy((char *)address + 1, &distance, sizeof distance);
}

void cpu_write_far_jump(void *place, uintptr_t target)
{
    static const unsigned char through_next_word[] = {0xff, 0x25, 0, 0, 0, 0};
    memcpy(mempcpy(place, through_next_word, sizeof through_next_word), &target, sizeof target);
}

uintptr_t cpu_direct_callee(uintptr_t return_address)
{
    const unsigned char *end = (const unsigned char *)return_address;
    if (end[-6] == 0xff && end[-5] == 0x15)
        return *(uintptr_t *)relative_to(end);
    if (end[-5] != 0xe8)
        return 0;
    const unsigned char *target = (const unsigned char *)relative_to(end), *jump = target;
    jump += memcmp(jump, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    jump += *jump == 0xf2;
    return jump[0] == 0xff && jump[1] == 0x25 ? *(uintptr_t *)relative_to(jump + 6) : (uintptr_t)target;
}

/* The length of `call *%reg` or `call *offset(%reg)` at `code`, or 0. */
static unsigned call_length(const unsigned char *code)
{
    static const unsigned by_mode[] = {2, 3, 6, 2};
    unsigned mode = code[1] >> 6, base = code[1] & 7U;
    if (code[0] != 0xff || (code[1] >> 3 & 7) != 2 || (mode == 0 && base == 5))
        return 0;
    if (mode != 3 && base == 4)
        return code[2] == 0x24 ? by_mode[mode] + 1 : 0;
    return by_mode[mode];
}

uintptr_t cpu_indirect_call(uintptr_t return_address)
{
    uintptr_t found = 0;
    for (unsigned length = 2; length <= 7; length++) {
        if (call_length((const unsigned char *)return_address - length) != length)
            continue;
        if (found)
            return 0;
        found = return_address - length;
    }
    return found;
}

enum call cpu_call_before(uintptr_t address)
{
    const unsigned char *end = (const unsigned char *)address;
    for (unsigned length = 2; length <= 7; length++) {
        const unsigned char *code = end - length;
        unsigned mode = code[1] >> 6, indexed = mode != 3 && (code[1] & 7) == 4;
        bool far = mode == 2 || (mode == 0 && (code[1 + indexed] & 7) == 5);
        if (code[0] == 0xff && (code[1] >> 3 & 7) == 2 && length == 2 + indexed + (far ? 4 : mode == 1))
            return CALL_INDIRECT;
    }
    return end[-5] == 0xe8 ? CALL_DIRECT : CALL_NONE;
}

void cpu_set_breakpoint(uintptr_t opcode)
{
    *(volatile unsigned char *)opcode = 0xcc;
}

bool cpu_is_stub(uintptr_t address)
{
    const unsigned char *code = (const unsigned char *)address;
    code += *code == 0xf2;
    return (code[0] == 0xff && code[1] == 0x25) || memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0;
}

void cpu_single_step(ucontext_t *context, bool on)
{
    enum { TRAP_FLAG = 0x100 };
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    *flags = on ? *flags | TRAP_FLAG : *flags & ~(greg_t)TRAP_FLAG;
}

uintptr_t cpu_numbered_register(const ucontext_t *context, unsigned number)
{
    static const int numbers[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                  REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    return (uintptr_t)context->uc_mcontext.gregs[numbers[number]];
}

bool cpu_fault_is_write(const ucontext_t *context)
{
    enum { WRITE_BIT = 2 };
    return context->uc_mcontext.gregs[REG_ERR] & WRITE_BIT;
}

static uintptr_t call_target(const ucontext_t *context, const unsigned char *code, const unsigned char *end,
                             bool extended)
{
    unsigned mode = code[1] >> 6;
    uintptr_t base = cpu_numbered_register(context, (code[1] & 7U) + (extended ? 8 : 0));
    if (mode == 3)
        return base;
    intptr_t offset = mode == 2 ? (intptr_t)(relative_to(end) - (uintptr_t)end) : mode ? (int8_t)end[-1] : 0;
    return *(uintptr_t *)(base + (uintptr_t)offset);
}

uintptr_t cpu_finish_call(ucontext_t *context, uintptr_t opcode, uintptr_t return_address,
                          bool (*is_code)(uintptr_t address))
{
    greg_t *registers = context->uc_mcontext.gregs;
    const unsigned char *code = (const unsigned char *)opcode, *end = (const unsigned char *)return_address;
    /* The byte before may be a prefix that picks r8 to r15, or the end of another instruction. */
    uintptr_t target = call_target(context, code, end, code[-1] == 0x41);
    if (!is_code(target))
        target = call_target(context, code, end, false);
    registers[REG_RSP] -= 8;
    *(uintptr_t *)registers[REG_RSP] = return_address;
    registers[REG_RIP] = (greg_t)target;
    return target;
}

#else
#define JUMP_FOR(name)                                                                                       \
    __asm__(".pushsection .text\n.globl " name "\n.type " name ", %function\n" name ":\n.cfi_startproc\n"    \
            "hint 34\nstp x29, x30, [sp, -32]!\n.cfi_def_cfa_offset 32\n.cfi_offset 30, -24\n"               \
            "stp x0, x1, [sp, 16]\nbl " name "_choose\nmov x16, x0\nldp x0, x1, [sp, 16]\n"                  \
            "ldp x29, x30, [sp], 32\n.cfi_restore 30\n.cfi_def_cfa_offset 0\nbr x16\n"                       \
            ".cfi_endproc\n.size " name ", .-" name "\n.popsection")
JUMP_FOR("dlsym");
JUMP_FOR("dlopen");

void cpu_undo_call(void *context)
{
    mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
    registers->pc = registers->regs[30] - 4;
}

enum call cpu_call_before(uintptr_t address)
{
    uint32_t code = address % 4 ? 0 : ((const uint32_t *)address)[-1];
    return (code & 0xfffffc1f) == 0xd63f0000 ? CALL_INDIRECT : code >> 26 == 0x25 ? CALL_DIRECT : CALL_NONE;
}

/* Calls are not followed on arm64, so a culprit that ends in a tail call is reported as its caller. */
uintptr_t cpu_direct_callee(uintptr_t return_address)
{
    (void)return_address;
    return 0;
}

uintptr_t cpu_indirect_call(uintptr_t return_address)
{
    (void)return_address;
    return 0;
}

void cpu_set_breakpoint(uintptr_t opcode)
{
    (void)opcode;
}

uintptr_t cpu_near_target(uintptr_t address)
{
    (void)address;
    return 0;
}

void cpu_set_near_target(uintptr_t address, uintptr_t target)
{
    (void)address, (void)target;
}

void cpu_write_far_jump(void *place, uintptr_t target)
{
    (void)place, (void)target;
}

bool cpu_is_stub(uintptr_t address)
{
    (void)address;
    return false;
}

uintptr_t cpu_numbered_register(const ucontext_t *context, unsigned number)
{
    (void)context, (void)number;
    return 0;
}

bool cpu_fault_is_write(const ucontext_t *context)
{
    (void)context;
    return false;
}

void cpu_single_step(ucontext_t *context, bool on)
{
    (void)context, (void)on;
}

uintptr_t cpu_finish_call(ucontext_t *context, uintptr_t opcode, uintptr_t return_address,
                          bool (*is_code)(uintptr_t address))
{
    (void)context, (void)opcode, (void)return_address, (void)is_code;
    return 0;
}
#endif
