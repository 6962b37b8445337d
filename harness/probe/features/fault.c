#include "probe/features/fault.h"

#include <sys/param.h>

#include "probe/features/driver.h"
#include "probe/features/serving.h"
#include "probe/recording/evidence.h"
#include "probe/recording/slots.h"
#include "probe/recording/tally.h"
#include "util/seeds.h"

enum {
    REGISTRATION_CODE_SIZE = 128,
    SITE_FRAMES = 12,
    SITE_LIBRARY_FRAMES = 3,
    SITE_LEADING_FRAMES = 6,
    /* Scarcity refuses large requests; small ones are served from memory that the process has. */
    SCARCE_SIZE = 4096,
    POISON_BYTE = 0x5a,
};

static struct {
    int32_t armed, scarce;
    bool ended;
    uint32_t injected, real, burst_left, site_count;
    uint64_t counted, traced;
    int64_t bytes_in_use;
} faults;

static struct tally sites[2 * MAX_SITES];
static struct record *site_records[2 * MAX_SITES];

static struct sized_block {
    uint64_t address;
    size_t size;
} sized_blocks[MAX_SIZED_BLOCKS];

void fault_arm(bool armed)
{
    ADD(faults.armed, armed ? 1 : -1);
}

void fault_end(void)
{
    STORE(faults.ended, true);
}

/* A server's workers are its children. */
void fault_after_fork(void)
{
    faults.ended |= !serving;
}

void fault_forget(void)
{
    memset(&faults, 0, sizeof faults);
    memset(sites, 0, sizeof sites);
    memset(site_records, 0, sizeof site_records);
}

void fault_make_scarce(bool scarce)
{
    ADD(faults.scarce, scarce ? 1 : -1);
}

uint32_t fault_count(void)
{
    return LOAD(faults.injected) + LOAD(faults.real);
}

enum recovery fault_recovery(const struct step *step)
{
    if (!fault_count())
        return RECOVERY_UNNEEDED;
    if (fault_count() != step->faults_before)
        return RECOVERY_STRUCK;
    return step->final ? RECOVERY_FINAL : RECOVERY_LATER;
}

/* A call site is the innermost few frames of library code, by file name and offset, so that it has the same
 * name in every process. */
static uint64_t host_site_of(const struct stack *stack)
{
    uint64_t hash = 0;
    size_t in_libraries = 0;
    for (size_t i = 0; i < stack->count && i < SITE_FRAMES && in_libraries < SITE_LIBRARY_FRAMES; i++) {
        const struct module *module = modules_find(stack->frames[i]);
        bool is_library = !module || module->kind == MODULE_LIBRARY;
        if (!is_library && (in_libraries ? module->kind == MODULE_INTERPRETER : i >= SITE_LEADING_FRAMES))
            break;
        in_libraries += is_library;
        if (module && module->kind != MODULE_PROBE)
            hash = hash_mix(hash_mix(hash, module->name_hash), stack->frames[i] - module->base);
    }
    return hash | 1;
}

/* The runtime and a caching allocator are the innermost frames of every call of the driver, and can't be told
 * from their callers here. Such calls are few, so all of both stacks counts. */
static uint64_t device_site_of(const struct stack *stack)
{
    char python[MAX_PYTHON_STACK];
    stack_python(python, sizeof python, false);
    uint64_t hash = 0;
    /* Without the files' paths, which a replay changes. */
    for (char *rest = python, *line; (line = strsep(&rest, "\n"));)
        if (strstr(line, "\", line "))
            hash = hash_text(hash, strstr(line, "\", line "));
    for (size_t i = 0; i < stack->count; i++) {
        const struct module *module = modules_find(stack->frames[i]);
        if (module && module->kind == MODULE_LIBRARY)
            hash = hash_mix(hash_mix(hash, module->name_hash), stack->frames[i] - module->base);
    }
    return hash | 1;
}

static bool is_of_device(void)
{
    return probe.instructions.faults.allocator == ALLOCATOR_DEVICE;
}

static uint64_t site_of(const struct stack *stack)
{
    return is_of_device() ? device_site_of(stack) : host_site_of(stack);
}

/* The C library ends the process when it can't register a thread-local destructor, whoever asked. */
static bool is_fatal_in_libc(uintptr_t caller)
{
    int __cxa_thread_atexit_impl(void (*destructor)(void *), void *value, void *library);
    return caller - (uintptr_t)__cxa_thread_atexit_impl < REGISTRATION_CODE_SIZE;
}

static bool passes_filters(const struct stack *stack)
{
    if (stack->count && is_fatal_in_libc(stack->frames[0]))
        return false;
    const char *library = probe.instructions.faults.library;
    bool in_library = !library[0];
    for (size_t i = 0; i < stack->count; i++) {
        const struct module *module = modules_find(stack->frames[i]);
        /* The loader ends the process when it can't allocate thread-local data. No caller can help it. */
        if (module && module->kind == MODULE_LOADER && i < 3)
            return false;
        in_library |= module && strstr(module->name, library);
    }
    return in_library;
}

static void count_site(uint64_t hash, size_t size)
{
    struct tally *site =
        tally_find(sites, COUNT_OF(sites), COUNT_OF(sites), hash, LOAD(faults.site_count) < MAX_SITES);
    if (!site) {
        probe_note_limit(LIMIT_SITES);
        return;
    }
    if (ADD(site->count, 1) == 1) {
        struct stack stack = stack_capture(is_of_device() ? MAX_FRAMES : SITE_FRAMES);
        ADD(faults.site_count, 1);
        struct site_payload payload = {.allocator = probe.instructions.faults.allocator, .hash = hash};
        STORE(site_records[site - sites], evidence_write(RECORD_SITE, .as.site = payload, .stack = &stack));
    }
    struct record *record = LOAD(site_records[site - sites]);
    uint64_t occurrence = record ? ADD(record->as.site.count, 1) : 0;
    if (record && (size > record->as.site.largest_size || occurrence == 1)) {
        record->as.site.largest_size = size;
        record->as.site.largest_occurrence = occurrence;
    }
}

/* Only a thread's last failure before something went wrong is ever blamed, so a flood need keep no others. */
static void record_fault(enum allocator allocator, size_t size, const char *function, bool injected)
{
    static _Thread_local struct series series[2];
    uint32_t number = injected ? ADD(faults.injected, 1) : ADD(faults.real, 1);
    bool flood = number > MAX_RECORDED_FAULTS;
    struct stack stack = stack_capture(MAX_FRAMES);
    uint64_t site = site_of(&stack), nth = faults.counted;
    struct fault_payload fault = {
        .allocator = allocator, .size = size, .site = site, .occurrence = nth, .injected = injected};
    evidence_write(RECORD_FAULT, .as.fault = fault, .stack = &stack, .with_python = true,
                   .texts = TEXTS(function, slots_own_name()), .series = flood ? &series[injected] : NULL);
    PROBE_TRAP();
}

static bool continues_burst(void)
{
    for (uint32_t left; (left = LOAD(faults.burst_left));)
        if (left == BURST_FOREVER || SWAP_IF(faults.burst_left, left, left - 1))
            return true;
    return false;
}

static bool may_be_the_nth(const struct fault_settings *settings, size_t size)
{
    if (faults.counted >= settings->nth && !probe.instructions.census)
        return false;
    if (!settings->site && !probe.instructions.census)
        return true;
    /* Naming a call site unwinds the stack, which a first step that compiles can't afford for long. */
    if (!probe_within(ADD(faults.traced, 1), MAX_TRACED_ALLOCATIONS, LIMIT_TRACED_ALLOCATIONS))
        return false;
    struct stack stack = stack_capture(settings->library[0] || is_of_device() ? MAX_FRAMES : SITE_FRAMES);
    uint64_t site = site_of(&stack);
    if (probe.instructions.census && passes_filters(&stack))
        count_site(site, size);
    /* A stored finding may name a device's site as it would the host's. */
    return !probe.instructions.census &&
           (site == settings->site || (is_of_device() && host_site_of(&stack) == settings->site));
}

static bool is_refused(const struct fault_settings *settings, size_t size)
{
    if (settings->mode == FAULT_BUDGET)
        return size > settings->budget || LOAD(faults.bytes_in_use) > (int64_t)(settings->budget - size);
    if (probe.instructions.oom_threads)
        return LOAD(faults.scarce) && (settings->has_min_size || size >= SCARCE_SIZE);
    return random_share(&self.random) < settings->probability;
}

/* The cheap tests come first: the filters need a stack. */
static bool decide(const struct fault_settings *settings, size_t size)
{
    bool by_number = settings->mode == FAULT_NTH || settings->mode == FAULT_SWEEP;
    bool bursting = continues_burst();
    if (!bursting && !(by_number ? may_be_the_nth(settings, size) : is_refused(settings, size)))
        return false;
    struct stack stack = stack_capture(settings->library[0] ? MAX_FRAMES : 3);
    if (!passes_filters(&stack) || (!bursting && by_number && ADD(faults.counted, 1) != settings->nth))
        return false;
    if (!bursting && settings->burst > 1)
        STORE(faults.burst_left, settings->burst - (settings->burst != BURST_FOREVER));
    return true;
}

/* Apart, so that an allocation which can't fail costs only the tests in fault_strikes. */
__attribute__((noinline)) static bool strike(enum allocator allocator, size_t size, const char *function)
{
    const struct fault_settings *settings = &probe.instructions.faults;
    self.busy++;
    bool strikes = decide(settings, size);
    if (strikes)
        record_fault(allocator, size, function, true);
    self.busy--;
    return strikes;
}

bool fault_strikes(enum allocator allocator, size_t size, const char *function)
{
    const struct fault_settings *settings = &probe.instructions.faults;
    if (!LOAD(faults.armed) || faults.ended || self.busy || self.immune || allocator != settings->allocator ||
        size < settings->min_size || (settings->max_size && size > settings->max_size) ||
        (serving && !serving_is_driven()))
        return false;
    return strike(allocator, size, function);
}

void fault_note_real(enum allocator allocator, size_t size, const char *function)
{
    if (!self.busy)
        record_fault(allocator, size, function, false);
}

/* Pages that were never touched hold no earlier answer. The last is left out: an allocator may write there.
 */
static bool has_been_used(char *start, size_t size)
{
    size_t page_size = (size_t)getpagesize(), pages = size / page_size;
    unsigned char resident[256];
    start -= (uintptr_t)start % page_size;
    for (size_t at = 0; at < pages; at += sizeof resident) {
        size_t count = MIN(pages - at, sizeof resident);
        if (mincore(start + at * page_size, count * page_size, resident) != 0)
            return true;
        for (size_t i = 0; i < count; i++)
            if (resident[i] & 1)
                return true;
    }
    return false;
}

void fault_poison(void *block, size_t size)
{
    if (!probe.instructions.faults.mode || self.immune)
        return;
    if (size > MAX_POISONED_BYTES &&
        has_been_used((char *)block + MAX_POISONED_BYTES, size - MAX_POISONED_BYTES))
        probe_note_limit(LIMIT_POISONED_BYTES);
    memset(block, POISON_BYTE, MIN(size, MAX_POISONED_BYTES));
}

/* A device can afford more than the host. Managed memory may still be far larger than it is. */
void fault_poison_device(uintptr_t start, size_t size)
{
    if (probe.instructions.faults.mode && !self.immune)
        driver_set_bytes(start, POISON_BYTE, probe_cap(size, MAX_FILLED_BYTES, LIMIT_FILLED_BYTES));
}

void fault_account(enum allocator allocator, int64_t bytes)
{
    /* Python's allocator takes its memory from malloc and mmap. */
    if ((allocator == ALLOCATOR_DEVICE) == is_of_device() && self.role != ROLE_CHURN)
        ADD(faults.bytes_in_use, bytes);
}

static struct sized_block *swap_block(uint64_t key, uint64_t old, uint64_t address)
{
    for (size_t tried = 0; probe.instructions.faults.mode == FAULT_BUDGET && key && tried < 64; tried++) {
        struct sized_block *block = &sized_blocks[(hash_mix(0, key) + tried) % COUNT_OF(sized_blocks)];
        if (LOAD(block->address) == old && SWAP_IF(block->address, old, address))
            return block;
    }
    return NULL;
}

void fault_remember_block(enum allocator allocator, uint64_t address, size_t size)
{
    struct sized_block *block = swap_block(address, 0, address);
    if (block) {
        block->size = size;
        fault_account(allocator, (int64_t)size);
    } else if (probe.instructions.faults.mode == FAULT_BUDGET && address) {
        probe_note_limit(LIMIT_SIZED_BLOCKS);
    }
}

void fault_forget_block(enum allocator allocator, uint64_t address)
{
    struct sized_block *block = swap_block(address, address, UINT64_MAX);
    if (block) {
        fault_account(allocator, -(int64_t)block->size);
        STORE(block->address, 0);
    }
}
