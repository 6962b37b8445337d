#include "probe/recording/crash_stack.h"

#include <sys/param.h>

#include "probe/base/cpu.h"

struct mapping {
    uintptr_t end; /* 0 where nothing is mapped */
    bool executable;
};

/* By the kernel's list, whose lines start "7f00-7f80 r-xp". */
static struct mapping mapping_at(uintptr_t address)
{
    int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    struct mapping found = {0};
    uintptr_t range[2] = {0};
    size_t field = 0;
    char text[512];
    for (ssize_t length; fd >= 0 && (length = read(fd, text, sizeof text)) > 0;) {
        for (const char *at = text; at < text + length; at++) {
            if (*at == '\n')
                range[0] = range[1] = field = 0;
            else if (*at == (field ? ' ' : '-'))
                field++;
            else if (field < 2)
                range[field] = range[field] * 16 + (uintptr_t)(*at <= '9' ? *at - '0' : *at - 'a' + 10);
            else if (field == 2 && address >= range[0] && address < range[1])
                found = (struct mapping){range[1], found.executable || *at == 'x'};
        }
    }
    if (fd >= 0)
        close(fd);
    return found;
}

static enum call call_before(uintptr_t address)
{
    const struct module *module = modules_find(address);
    bool is_code =
        module && modules_has_code(module, address - module->base - sizeof address, sizeof address + 1);
    return is_code ? cpu_call_before(address) : CALL_NONE;
}

struct search {
    ucontext_t *context; /* the unwinder starts from whatever this holds */
    uintptr_t pointer, base;
    struct stack callers;
};

/* Whether the unwinder gave up in the middle of a library, as it soon does after a wrong start. */
static bool is_lost(const struct stack *callers)
{
    const struct module *last = modules_find(callers->frames[callers->count - 1]);
    return callers->count < MAX_FRAMES && last && last->kind == MODULE_LIBRARY;
}

/* Generated code is reached through a pointer, so a direct call is believed only where a return address is
 * sure to be: on top, or beside the frame pointer. Old ones litter a frame, so it must also lead to another.
 * Where it then leads nowhere, the one beside the frame pointer may still do better. */
static void search_for_caller(void *argument)
{
    struct search *search = argument;
    const uintptr_t *top = (const uintptr_t *)search->pointer,
                    *end = (const uintptr_t *)mapping_at(search->pointer).end;
    const uintptr_t *first_framed = (const uintptr_t *)search->base + 1;
    for (const uintptr_t *slot = top; slot < end; slot++) {
        bool framed = (uintptr_t)(slot - 1) == search->base, has_one = search->callers.count;
        if (has_one && (slot > first_framed || !is_lost(&search->callers)))
            return;
        if (has_one && !framed)
            continue;
        if (framed)
            search->base = slot[-1];
        enum call call = call_before(*slot);
        if (call == CALL_NONE || (call == CALL_DIRECT && slot != top && !framed))
            continue;
        cpu_set_register(search->context, CPU_INSTRUCTION, *slot - 1);
        cpu_set_register(search->context, CPU_STACK, slot + 1);
        cpu_set_register(search->context, CPU_BASE, search->base);
        struct stack callers = stack_capture_interrupted(false);
        if (callers.count > 1 && call_before(callers.frames[1] + 1) != CALL_NONE &&
            !(has_one && is_lost(&callers)))
            search->callers = callers;
    }
}

/* Goes on from the stack's last frame. */
static void add_callers(struct stack *stack, ucontext_t *context, struct crash_payload *crash)
{
    struct search search = {context, stack->last_pointer, stack->last_base, {0}};
    stack_protect(search_for_caller, &search);
    size_t count = MIN(search.callers.count, MAX_FRAMES - stack->count);
    memcpy(stack->frames + stack->count, search.callers.frames, count * sizeof *stack->frames);
    stack->count += count;
    crash->crash_flags |= count ? CRASH_SEARCHED : 0;
}

struct earlier {
    ucontext_t *context;
    uintptr_t pointer, address;
};

/* The unwinder stops at the frame of a signal that came from nowhere. On x86-64 the registers are on top. */
static void take_earlier_registers(void *argument)
{
    const struct earlier *earlier = argument;
    const ucontext_t *first = (const ucontext_t *)earlier->pointer;
    if (cpu_register(first, CPU_INSTRUCTION) == earlier->address &&
        cpu_register(first, CPU_LAST_FAULT) == earlier->address)
        earlier->context->uc_mcontext = first->uc_mcontext;
}

static struct stack capture_wild_jump(ucontext_t *context, struct crash_payload *crash)
{
    struct stack stack = {.last_pointer = cpu_register(context, CPU_STACK),
                          .last_base = cpu_register(context, CPU_BASE)};
    crash->crash_flags |= CRASH_WILD_JUMP;
    stack_protect(cpu_undo_call, context);
    /* A thread that was inside a library when it was unloaded has made no call. */
    if (modules_find_unloaded(crash->address) && !modules_find(cpu_register(context, CPU_INSTRUCTION)))
        add_callers(&stack, context, crash);
    return stack.count ? stack : stack_capture_interrupted(false);
}

struct stack crash_stack_capture(ucontext_t *context, bool raised, struct crash_payload *crash)
{
    mcontext_t registers = context->uc_mcontext;
    bool no_code_there = crash->crash_flags & CRASH_HAS_ADDRESS && !mapping_at(crash->address).executable;
    struct stack stack = stack_capture_interrupted(raised);
    if (raised && no_code_there)
        stack_protect(take_earlier_registers, &(struct earlier){context, stack.last_pointer, crash->address});
    if (raised && no_code_there && stack.count == 1 && stack.frames[0] == crash->address) {
        cpu_set_register(context, CPU_INSTRUCTION, crash->address);
        cpu_set_register(context, CPU_STACK, stack.last_pointer);
        cpu_set_register(context, CPU_BASE, stack.last_base);
    }
    if (no_code_there && crash->address == cpu_register(context, CPU_INSTRUCTION))
        stack = capture_wild_jump(context, crash);
    uintptr_t last = stack.count ? stack.frames[stack.count - 1] : 0;
    if (last && !modules_find(last) && mapping_at(last).executable) {
        crash->crash_flags |= CRASH_GENERATED;
        add_callers(&stack, context, crash);
    }
    context->uc_mcontext = registers;
    return stack;
}
