#include "probe/audit/calls.h"

#include <unwind.h>

#include "probe/base/cpu.h"
#include "probe/features/gil.h"
#include "probe/features/lines.h"
#include "probe/races/traps.h"
#include "probe/races/watch.h"
#include "probe/recording/stack.h"
#include "util/seeds.h"

enum { ENTRIES = 1 << 17, TRIES = 64, SCANNED_BYTES = 160, RESULT_REGISTER = 0, CALL_SLOT = 14 };
/* In an entry's count, above the byte that its breakpoint replaces. */
enum { IS_ENTRY = 1 << 8, SORT_SHIFT = 9 };

static struct tally entries[ENTRIES];
static uintptr_t addresses[ENTRIES], glues[ENTRIES];
static const struct call_observer *observer;
static uintptr_t landing; /* a breakpoint, which each call returns to */

static _Thread_local uintptr_t lifted; /* the entry whose breakpoint is out for one instruction */
static _Thread_local const struct native_call *followed;
static _Thread_local int watchpoint = -1; /* that stands in for single steps through that call */

/* Of the stepping thread, of which there is one at a time. */
static struct frame {
    struct native_call call;
    uintptr_t slot, return_address;
} frames[CALL_DEPTH];
static size_t depth;

static struct tally *entry_at(uintptr_t address, bool add)
{
    return tally_find(entries, COUNT_OF(entries), TRIES, hash_mix(0, address), add);
}

static enum call_sort sort_of(const struct tally *entry)
{
    return (enum call_sort)(entry->count >> SORT_SHIFT);
}

/* Constants may share a segment with code, so the unwinder's tables must say that a function starts there. */
static void add_entry(uintptr_t address, enum call_sort sort)
{
    const struct module *module = modules_find_loaded(address);
    if (!module || module->kind != MODULE_LIBRARY || !modules_has_code(module, address - module->base, 1) ||
        entry_at(address, false) ||
        (uintptr_t)_Unwind_FindEnclosingFunction((void *)(address + 1)) != address)
        return;
    struct tally *entry =
        libc_protect_page(address, PROT_READ | PROT_WRITE | PROT_EXEC) ? entry_at(address, true) : NULL;
    if (entry) {
        entry->count = IS_ENTRY | (uint64_t)sort << SORT_SHIFT | *(const unsigned char *)address;
        addresses[entry - entries] = address;
    }
}

/* The row of a method or a getter has its name, its function, and then any setter. */
static void add_row(void *row)
{
    add_entry(((const uintptr_t *)row)[1], CALL_METHOD);
    add_entry(((const uintptr_t *)row)[2], CALL_SETTER);
}

void calls_find_entries(const struct census *census)
{
    landing = CPU_CAN_STEP ? (uintptr_t)libc_map(1, PROT_READ | PROT_WRITE | PROT_EXEC) : 0;
    if (!landing)
        return;
    cpu_set_breakpoint(landing);
    modules_refresh();
    OWNED object *get = python_build("s", "__get__"), *call = python_build("s", "__call__");
    for (size_t at = 0; at < census->count; at++) {
        object *value = census->items[at];
        OWNED object *type = py.PyObject_Type(value);
        bool is_type = py.PyType_IsSubtype(type, py.PyType_Type);
        if (is_type)
            add_entry(*objects_deallocator(value), CALL_DEALLOCATOR);
        if (type == py.PyFunction_Type || is_type ||
            !(py._PyType_Lookup(type, call) || py._PyType_Lookup(type, get)))
            continue;
        /* A type that its library never made ready has no __call__ to lead there. */
        add_entry(((const uintptr_t *)type)[objects_header_size() / sizeof(uintptr_t) + CALL_SLOT],
                  CALL_OTHER);
        const uintptr_t *words = (const uintptr_t *)value;
        for (size_t i = objects_header_size() / sizeof *words;
             i < MIN(objects_basic_size(value), SCANNED_BYTES) / sizeof *words; i++) {
            if (words[i] % sizeof *words == 0 && words[i] >> 16)
                stack_protect(add_row, (void *)words[i]);
            add_entry(words[i], CALL_OTHER);
        }
        ADD(probe.state->header.beats, 1);
    }
}

/* All of Cython's functions are called through the same glue. Each begins with a pointer to its method's row.
 */
static void look_past_glue(void *argument)
{
    struct native_call *call = argument;
    const object *callable = objects_at(call->arguments[0]);
    if (!callable || !strstr(objects_type_name(callable), "cython_function"))
        return;
    const uintptr_t *row = *(const uintptr_t *const *)((const char *)callable + objects_header_size());
    const struct tally *method = entry_at(row[1], false);
    if (method)
        glues[method - entries] = EXCHANGE(call->entry, row[1]);
}

uintptr_t calls_glue_of(uintptr_t entry)
{
    const struct tally *method = entry_at(entry, false);
    return method ? glues[method - entries] : 0;
}

static void enter(uintptr_t address, enum call_sort sort, ucontext_t *context)
{
    static const unsigned argument_registers[CALL_ARGUMENTS] = {7, 6, 2};
    uintptr_t *slot = (uintptr_t *)cpu_register(context, CPU_STACK);
    /* A call may have been left by longjmp. */
    while (self.role == ROLE_INFERENCE && depth && frames[depth - 1].slot < (uintptr_t)slot)
        depth--;
    if (!observer || self.busy || self.immune || self.role != ROLE_INFERENCE || depth == CALL_DEPTH ||
        !gil_is_held() || modules_kind_at(*slot) != MODULE_INTERPRETER)
        return;
    struct frame *frame = &frames[depth];
    *frame = (struct frame){
        {address, lines_current(), depth++, .sort = sort}, (uintptr_t)slot, .return_address = *slot};
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        frame->call.arguments[i] = cpu_numbered_register(context, argument_registers[i]);
    *slot = landing;
    self.busy++;
    if (sort == CALL_OTHER)
        stack_protect(look_past_glue, &frame->call);
    if (observer->enter && observer->enter(&frame->call) && !followed) {
        followed = &frame->call;
        watchpoint = observer->sole_byte ? watch_own_writes(observer->sole_byte) : -1;
    }
    self.busy--;
}

static void stop_following(void)
{
    followed = NULL;
    if (watchpoint >= 0)
        close(EXCHANGE(watchpoint, -1));
}

static void leave(ucontext_t *context)
{
    while (depth > 1 && frames[depth - 1].slot + sizeof(uintptr_t) < cpu_register(context, CPU_STACK))
        depth--;
    const struct frame *frame = &frames[depth - 1];
    cpu_set_register(context, CPU_INSTRUCTION, frame->return_address);
    if (followed == &frame->call)
        stop_following();
    self.busy++;
    if (observer && observer->leave)
        observer->leave(&frame->call, cpu_numbered_register(context, RESULT_REGISTER));
    self.busy--;
    depth--;
}

static bool on_trap(const siginfo_t *info, ucontext_t *context)
{
    uintptr_t address = cpu_register(context, CPU_INSTRUCTION) - 1;
    const struct tally *entry = info->si_code == SI_KERNEL ? entry_at(address, false) : NULL;
    if ((info->si_code == TRAP_TRACE && (lifted || followed)) ||
        (info->si_code == SIGNAL_FROM_PERF && watchpoint >= 0)) {
        if (lifted && observer)
            cpu_set_breakpoint(lifted);
        lifted = 0;
        self.busy++;
        if (followed && !(observer && observer->step()))
            stop_following();
        self.busy--;
    } else if (entry) {
        cpu_set_register(context, CPU_INSTRUCTION, address);
        enter(address, sort_of(entry), context);
        *(volatile unsigned char *)address = (unsigned char)entry->count;
        lifted = address;
    } else if (info->si_code == SI_KERNEL && address == landing && depth) {
        leave(context);
    } else {
        return false;
    }
    cpu_single_step(context, lifted || (followed && watchpoint < 0));
    return true;
}

void calls_observe(const struct call_observer *next)
{
    if (!landing)
        return;
    traps_add(SIGTRAP, on_trap);
    observer = next;
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (addresses[i] && next && next->sees_deallocators == (sort_of(&entries[i]) == CALL_DEALLOCATOR))
            cpu_set_breakpoint(addresses[i]);
        else if (addresses[i])
            *(volatile unsigned char *)addresses[i] = (unsigned char)entries[i].count;
    }
}
