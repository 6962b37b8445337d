#include "probe/races/sites.h"

#include <gnu/libc-version.h>

#include "probe/base/cpu.h"
#include "probe/features/gil.h"
#include "probe/recording/evidence.h"
#include "util/seeds.h"

/* Most writes of the C library are to locks and heaps of its own. Only these are made on a caller's behalf.
 */
static const char *const fillers[] = {
    "memcpy",        "memmove",      "mempcpy",      "memset",        "strcpy",         "stpcpy",
    "strncpy",       "strcat",       "sprintf",      "snprintf",      "qsort",          "__memcpy_chk",
    "__memmove_chk", "__memset_chk", "__strcpy_chk", "__sprintf_chk", "__snprintf_chk",
};
static const char *const keepers[] = {
    "rand",    "srand",  "random",    "srandom", "drand48", "lrand48", "mrand48",
    "srand48", "strtok", "localtime", "gmtime",  "ctime",   "asctime",
};

static struct callee {
    uintptr_t address;
    enum race_anchor anchor;
} callees[COUNT_OF(fillers) + COUNT_OF(keepers) + 1];

void sites_prepare(void)
{
    struct callee *next = callees;
    for (size_t i = 0; i < COUNT_OF(fillers); i++)
        *next++ = (struct callee){(uintptr_t)libc_lookup(RTLD_DEFAULT, fillers[i]), ANCHOR_ARGUMENT};
    for (size_t i = 0; i < COUNT_OF(keepers); i++)
        *next++ = (struct callee){(uintptr_t)libc_lookup(RTLD_DEFAULT, keepers[i]), ANCHOR_LIBC};
    /* Wheels for old systems call this one. */
    *next = (struct callee){(uintptr_t)dlvsym(RTLD_DEFAULT, "memcpy", CPU_OLDEST_GLIBC), ANCHOR_ARGUMENT};
}

/* The C++ library's code works on its caller's strings and maps. */
static bool is_surveyed(const struct module *module)
{
    return module && (module->kind == MODULE_LIBRARY || strstr(module->name, "c++"));
}

static bool is_in_libc(uintptr_t address)
{
    const struct module *module = modules_find(address);
    return module && module->kind == MODULE_SYSTEM && !is_surveyed(module);
}

static uint64_t hash_code(uintptr_t instruction, uint64_t length)
{
    for (size_t i = 0; i < RACE_CODE_BYTES; i++)
        length = hash_mix(length, ((const unsigned char *)instruction)[i]);
    return length;
}

struct call_search {
    uintptr_t return_address, callee;
};

static void find_callee(void *argument)
{
    struct call_search *search = argument;
    search->callee = cpu_direct_callee(search->return_address);
}

static uintptr_t describe_call(const struct access *write, struct race_site *site)
{
    struct stack stack = stack_capture_interrupted(false);
    size_t at = 0;
    while (at < stack.count && is_in_libc(stack.frames[at]))
        at++;
    if (at == stack.count || !is_surveyed(modules_find(stack.frames[at])))
        return 0;
    struct call_search search = {.return_address = stack.frames[at] + 1};
    stack_protect(find_callee, &search);
    for (size_t i = 0; search.callee && i < COUNT_OF(callees); i++) {
        if (callees[i].address != search.callee)
            continue;
        site->anchor = callees[i].anchor;
        if (site->anchor == ANCHOR_LIBC && modules_kind_at(write->address) != MODULE_SYSTEM)
            return 0;
        site->length = cpu_call_before(search.return_address) == CALL_DIRECT ? 5 : 6;
        site->displacement =
            site->anchor == ANCHOR_LIBC ? write->address - (uintptr_t)gnu_get_libc_version : 0;
        return search.return_address - site->length;
    }
    return 0;
}

uintptr_t sites_describe(const struct access *write, const ucontext_t *context, struct race_site *site)
{
    uintptr_t instruction = write->instruction;
    unsigned string_length = write->operand.string_length;
    *site = (struct race_site){.length = string_length ? string_length
                                                       : cpu_register(context, CPU_INSTRUCTION) - instruction,
                               .displacement = write->address - write->registers,
                               .with_gil = sites_own_gil() == ACCESS_WITH_GIL};
    if (is_in_libc(instruction))
        instruction = describe_call(write, site);
    else if (!write->operand.known || site->length >= RACE_CODE_BYTES)
        return 0;
    const struct module *module = instruction ? modules_find(instruction) : NULL;
    if (!is_surveyed(module) || !modules_has_code(module, instruction - module->base, RACE_CODE_BYTES))
        return 0;
    site->module = module->name_hash;
    site->offset = instruction - module->base;
    site->code = hash_code(instruction, site->length);
    return instruction;
}

uintptr_t sites_find(const struct race_site *site)
{
    for (const struct module *module = NULL; (module = modules_next(module));)
        if (module->name_hash == site->module && modules_has_code(module, site->offset, RACE_CODE_BYTES) &&
            hash_code(module->base + site->offset, site->length) == site->code)
            return module->base + site->offset;
    return 0;
}

uintptr_t sites_target(const struct race_site *site, const struct operand *operand, const ucontext_t *context)
{
    uintptr_t anchor = site->anchor == ANCHOR_OPERAND ? stepping_registers(operand, context)
                       : site->anchor == ANCHOR_ARGUMENT
                           ? cpu_numbered_register(context, OPERAND_FIRST_ARGUMENT)
                           : (uintptr_t)gnu_get_libc_version;
    return anchor + site->displacement;
}

struct stack sites_stack(uintptr_t instruction)
{
    struct stack stack = stack_capture_interrupted(false);
    size_t skipped = 0;
    while (skipped + 1 < stack.count && is_in_libc(stack.frames[skipped]))
        skipped++;
    stack.count = MAX(stack.count - skipped, 1);
    memmove(stack.frames, stack.frames + skipped, stack.count * sizeof *stack.frames);
    stack.frames[0] = instruction;
    return stack;
}

const struct module *sites_entry(const struct stack *stack)
{
    const struct module *entry = NULL;
    for (size_t i = 0; i < stack->count; i++) {
        const struct module *module = modules_find(stack->frames[i]);
        if (module && module->kind == MODULE_INTERPRETER)
            break;
        entry = module && module->kind == MODULE_LIBRARY ? module : entry;
    }
    return entry;
}

bool sites_is_inside(const struct stack *stack, const struct module *library)
{
    for (size_t i = 0; library && i < stack->count; i++)
        if (stack->frames[i] >= library->start && stack->frames[i] < library->end)
            return true;
    return false;
}

enum access_gil sites_own_gil(void)
{
    if (self.holds_gil)
        return ACCESS_WITH_GIL;
    return py.free_threaded ? ACCESS_FREE_THREADED : gil_is_held() ? ACCESS_WITH_GIL : ACCESS_WITHOUT_GIL;
}

bool sites_record_static(uintptr_t address)
{
    if (!modules_find(address))
        return false;
    evidence_write(RECORD_VARIABLE, .as.variable.is_static = true,
                   .stack = &(struct stack){.count = 1, .frames = {address}});
    return true;
}
