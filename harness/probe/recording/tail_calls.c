#include "probe/recording/tail_calls.h"

#include "probe/base/cpu.h"

static struct watched_call {
    uintptr_t return_address, opcode;
} calls[MAX_WATCHED_CALLS];
/* The callee may itself jump on, through any number of thunks. */
static _Thread_local struct {
    uintptr_t targets[MAX_WATCHED_CALLS], jumpers[MAX_WATCHED_CALLS];
    size_t following, followings;
    uintptr_t entry_stack, last;
    int instructions_left;
} own;

static bool is_code(uintptr_t address)
{
    return modules_find(address) != NULL;
}

static void follow_instruction(ucontext_t *context)
{
    uintptr_t address = cpu_register(context, CPU_INSTRUCTION), stack = cpu_register(context, CPU_STACK);
    bool in_library = modules_kind_at(address) == MODULE_LIBRARY,
         arrived = stack == own.entry_stack && !in_library;
    if (stack == own.entry_stack && in_library && !cpu_is_stub(address))
        own.last = address;
    if (arrived)
        own.jumpers[own.following] = own.last;
    if (arrived || stack > own.entry_stack)
        own.instructions_left = 0;
    else
        own.instructions_left--;
    if (!own.instructions_left)
        cpu_single_step(context, false);
}

static void enter_call(ucontext_t *context, size_t call)
{
    uintptr_t target = cpu_finish_call(context, calls[call].opcode, calls[call].return_address, is_code);
    if (target == own.targets[call])
        return;
    own.targets[call] = own.jumpers[call] = target;
    if (own.instructions_left || ++own.followings > MAX_FOLLOWINGS ||
        modules_kind_at(target) != MODULE_LIBRARY)
        return;
    own.following = call;
    own.last = target;
    own.entry_stack = cpu_register(context, CPU_STACK);
    own.instructions_left = MAX_FOLLOWED_INSTRUCTIONS;
    cpu_single_step(context, true);
}

bool tail_calls_handle_trap(ucontext_t *context)
{
    for (size_t i = 0; i < MAX_WATCHED_CALLS; i++) {
        if (LOAD(calls[i].opcode) && calls[i].opcode + 1 == cpu_register(context, CPU_INSTRUCTION)) {
            enter_call(context, i);
            return true;
        }
    }
    if (!own.instructions_left)
        return false;
    follow_instruction(context);
    return true;
}

struct search {
    uintptr_t return_address, callee;
    bool through_pointer;
};

static void find_callee(void *argument)
{
    struct search *search = argument;
    size_t i = 0;
    while (i < MAX_WATCHED_CALLS && calls[i].return_address &&
           calls[i].return_address != search->return_address)
        i++;
    if (i < MAX_WATCHED_CALLS && calls[i].return_address) {
        search->through_pointer = true;
        search->callee = own.jumpers[i];
        return;
    }
    search->callee = cpu_direct_callee(search->return_address);
    uintptr_t opcode = search->callee ? 0 : cpu_indirect_call(search->return_address);
    search->through_pointer = opcode != 0;
    if (opcode && !probe.instructions.trap && probe_within(i + 1, MAX_WATCHED_CALLS, LIMIT_WATCHED_CALLS) &&
        SWAP_IF(calls[i].return_address, 0, search->return_address)) {
        STORE(calls[i].opcode, opcode);
        if (libc_protect_page(opcode, PROT_READ | PROT_WRITE | PROT_EXEC))
            cpu_set_breakpoint(opcode);
    }
}

enum top_frame tail_calls_restore(struct stack *stack)
{
    size_t at = 0;
    while (at < stack->count && modules_kind_at(stack->frames[at]) == MODULE_INTERPRETER)
        at++;
    if (at == stack->count)
        return TOP_FRAME_SEEN;
    struct search search = {.return_address = stack->frames[at] + 1, .callee = self.start_routine};
    if (modules_kind_at(stack->frames[at]) == MODULE_LIBRARY) {
        search.callee = 0;
        stack_protect(find_callee, &search);
    }
    if (!is_code(search.callee) || modules_kind_at(search.callee) != MODULE_LIBRARY)
        return search.callee || !search.through_pointer ? TOP_FRAME_SEEN : TOP_FRAME_UNSURE;
    stack->count = MIN(stack->count + 1, MAX_FRAMES);
    memmove(stack->frames + at + 1, stack->frames + at, (stack->count - at - 1) * sizeof *stack->frames);
    stack->frames[at] = search.callee;
    return TOP_FRAME_RESTORED;
}
