#include "probe/tail_calls.h"

#include "probe/cpu.h"
#include "probe/libc.h"

enum { MAX_WATCHED_CALLS = 64 };

static struct watched_call {
    uintptr_t return_address, opcode;
} calls[MAX_WATCHED_CALLS];
static _Thread_local uintptr_t last_targets[MAX_WATCHED_CALLS];

static bool is_code(uintptr_t address)
{
    return modules_find(address) != NULL;
}

bool tail_calls_handle_trap(ucontext_t *context)
{
    for (size_t i = 0; i < MAX_WATCHED_CALLS; i++) {
        if (LOAD(calls[i].opcode) && calls[i].opcode + 1 == cpu_instruction(context)) {
            last_targets[i] = cpu_finish_call(context, calls[i].opcode, calls[i].return_address, is_code);
            return true;
        }
    }
    return false;
}

static void set_breakpoint(uintptr_t opcode)
{
    size_t page_size = (size_t)getpagesize();
    void *page = (void *)(opcode & ~(page_size - 1));
    if (mprotect(page, page_size, PROT_READ | PROT_WRITE | PROT_EXEC) == 0)
        cpu_set_breakpoint(opcode);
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
        search->callee = last_targets[i];
        return;
    }
    search->callee = cpu_direct_callee(search->return_address);
    uintptr_t opcode = search->callee ? 0 : cpu_indirect_call(search->return_address);
    search->through_pointer = opcode != 0;
    if (opcode && !probe.order.trap && i < MAX_WATCHED_CALLS &&
        SWAP_IF(calls[i].return_address, 0, search->return_address)) {
        STORE(calls[i].opcode, opcode);
        set_breakpoint(opcode);
    }
}

bool tail_calls_restore(struct stack *stack)
{
    size_t at = 0;
    while (at < stack->count && modules_kind_at(stack->frames[at]) == MODULE_INTERPRETER)
        at++;
    if (at == stack->count)
        return true;
    struct search search = {.return_address = stack->frames[at] + 1, .callee = self.start_routine};
    if (modules_kind_at(stack->frames[at]) == MODULE_LIBRARY) {
        search.callee = 0;
        stack_protect(find_callee, &search);
    }
    if (is_code(search.callee) && modules_kind_at(search.callee) == MODULE_LIBRARY)
        stack_insert(stack, at, search.callee);
    return search.callee || !search.through_pointer;
}
