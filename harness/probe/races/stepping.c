#include "probe/races/stepping.h"

#include "probe/base/cpu.h"

static _Thread_local struct {
    struct access access;
    void (*done)(const struct access *access, ucontext_t *context);
} own;

static uintptr_t value_of(unsigned number, const ucontext_t *context)
{
    if (number == OPERAND_NONE)
        return 0;
    return number == OPERAND_INSTRUCTION ? cpu_register(context, CPU_INSTRUCTION)
                                         : cpu_numbered_register(context, number);
}

uintptr_t stepping_registers(const struct operand *operand, const ucontext_t *context)
{
    return value_of(operand->base, context) + value_of(operand->index, context) * operand->scale;
}

struct access stepping_describe(const siginfo_t *info, const ucontext_t *context)
{
    struct access access = {cpu_register(context, CPU_INSTRUCTION), (uintptr_t)info->si_addr,
                            .write = cpu_fault_is_write(context)};
    access.operand = operand_decode((const unsigned char *)access.instruction);
    access.registers = stepping_registers(&access.operand, context);
    return access;
}

void stepping_begin(const struct access *access, ucontext_t *context,
                    void (*done)(const struct access *access, ucontext_t *context))
{
    own.access = *access;
    own.done = done;
    cpu_single_step(context, true);
}

bool stepping_extends(const struct access *access)
{
    if (!own.done || own.access.instruction != access->instruction)
        return false;
    own.access.second_address = access->address;
    return true;
}

static bool on_trap(const siginfo_t *info, ucontext_t *context)
{
    if (info->si_code != TRAP_TRACE || !own.done)
        return false;
    cpu_single_step(context, false);
    struct access access = own.access;
    __typeof__(own.done) done = own.done;
    own.done = NULL;
    done(&access, context);
    return true;
}

void stepping_prepare(void)
{
    traps_add(SIGTRAP, on_trap);
}
