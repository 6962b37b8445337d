#include "probe/hooks/device.h"

#include "probe/audit/audit.h"
#include "probe/features/driver.h"
#include "probe/features/fault.h"

enum { FIRST_64_BIT_API = 3020, WANTS_THREAD_STREAM = 2, THREAD_STREAM = 2 };

/* All of these take at most five integers or pointers. */
typedef int entry(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e);

/* Each job before FREES takes the place for its result, or the memory itself, and then a size. */
enum job {
    ALLOCATES,
    ALLOCATES_PITCHED,
    ALLOCATES_IN_STREAM,
    ALLOCATES_FROM_POOL,
    ALLOCATES_UNMAPPED,
    ALLOCATES_PINNED,
    PINS,
    FREES,
    STARTS,
    LOOKS_UP
};

/* The name in the library, and the name that cuGetProcAddress takes. Of two rows with one name, the second is
 * for code whose default stream is each thread's own. */
static const struct driver_call {
    const char *symbol, *name;
    enum job job;
    bool has_thread_stream;
} calls[] = {
    {"cuMemAlloc_v2", "cuMemAlloc", ALLOCATES, false},
    {"cuMemAllocManaged", "cuMemAllocManaged", ALLOCATES, false},
    {"cuMemAllocAsync", "cuMemAllocAsync", ALLOCATES_IN_STREAM, false},
    {"cuMemAllocAsync_ptsz", "cuMemAllocAsync", ALLOCATES_IN_STREAM, true},
    {"cuMemAllocFromPoolAsync", "cuMemAllocFromPoolAsync", ALLOCATES_FROM_POOL, false},
    {"cuMemAllocFromPoolAsync_ptsz", "cuMemAllocFromPoolAsync", ALLOCATES_FROM_POOL, true},
    {"cuMemCreate", "cuMemCreate", ALLOCATES_UNMAPPED, false},
    {"cuMemAllocPitch_v2", "cuMemAllocPitch", ALLOCATES_PITCHED, false},
    {"cuMemAllocHost_v2", "cuMemAllocHost", ALLOCATES_PINNED, false},
    {"cuMemHostAlloc", "cuMemHostAlloc", ALLOCATES_PINNED, false},
    {"cuMemHostRegister_v2", "cuMemHostRegister", PINS, false},
    {"cuMemFree_v2", "cuMemFree", FREES, false},
    {"cuMemFreeAsync", "cuMemFreeAsync", FREES, false},
    {"cuMemFreeAsync_ptsz", "cuMemFreeAsync", FREES, true},
    {"cuMemFreeHost", "cuMemFreeHost", FREES, false},
    {"cuMemRelease", "cuMemRelease", FREES, false},
    {"cuInit", "cuInit", STARTS, false},
    {"cuGetProcAddress", "cuGetProcAddress", LOOKS_UP, false},
    {"cuGetProcAddress_v2", "cuGetProcAddress", LOOKS_UP, false},
};

static int serve(size_t number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e);

/* One name can stand for several functions: one for each kind of default stream, and for each way of looking
 * it up. Each takes a hook of its own from these, which are numbered in octal. */
#define EIGHT_HOOKS(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define ALL_HOOKS(X)                                                                                         \
    EIGHT_HOOKS(X, 00)                                                                                       \
    EIGHT_HOOKS(X, 01)                                                                                       \
    EIGHT_HOOKS(X, 02)                                                                                       \
    EIGHT_HOOKS(X, 03) EIGHT_HOOKS(X, 04) EIGHT_HOOKS(X, 05) EIGHT_HOOKS(X, 06) EIGHT_HOOKS(X, 07)

#define DEFINE_HOOK(number)                                                                                  \
    static int hook_##number(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e)                \
    {                                                                                                        \
        return serve(number, a, b, c, d, e);                                                                 \
    }
ALL_HOOKS(DEFINE_HOOK)

#define ROW(number) {hook_##number, NULL, NULL},
static struct driver_hook {
    entry *hook, *real;
    const struct driver_call *call;
} hooks[] = {ALL_HOOKS(ROW)};
_Static_assert(COUNT_OF(hooks) == MAX_DEVICE_HOOKS, "the limit counts the hooks");

static void *take_hook(const struct driver_call *call, void *real)
{
    for (size_t i = 0; call && real && i < COUNT_OF(hooks); i++) {
        if (SWAP_IF(hooks[i].real, NULL, real) || LOAD(hooks[i].real) == real || hooks[i].hook == real) {
            STORE(hooks[i].call, call);
            return hooks[i].hook;
        }
    }
    if (call && real)
        probe_note_limit(LIMIT_DEVICE_HOOKS);
    return NULL;
}

static const struct driver_call *find_symbol(const char *symbol)
{
    for (size_t i = 0; symbol[0] == 'c' && symbol[1] == 'u' && i < COUNT_OF(calls); i++)
        if (strcmp(calls[i].symbol, symbol) == 0)
            return &calls[i];
    return NULL;
}

/* Older versions of a name take sizes of 32 bits. */
static void hook_looked_up(const char *name, void **function, int version, uint64_t flags)
{
    const struct driver_call *found = NULL;
    for (const struct driver_call *call = calls; call < calls + COUNT_OF(calls); call++)
        if (strcmp(call->name, name) == 0 && (version >= FIRST_64_BIT_API || call->job >= STARTS) &&
            (!found || (call->has_thread_stream && flags & WANTS_THREAD_STREAM)))
            found = call;
    void *hook = take_hook(found, *function);
    if (hook)
        *function = hook;
}

static struct driver_access access_after(const struct driver_call *call, uintptr_t c, uintptr_t d)
{
    uintptr_t stream = call->job == ALLOCATES_FROM_POOL ? d : c;
    if (call->job == ALLOCATES_IN_STREAM || call->job == ALLOCATES_FROM_POOL)
        return (struct driver_access){ACCESS_IN_STREAM,
                                      !stream && call->has_thread_stream ? THREAD_STREAM : stream};
    return (struct driver_access){.way = call->job == ALLOCATES_PINNED     ? ACCESS_BY_HOST
                                         : call->job == ALLOCATES_UNMAPPED ? ACCESS_NOT_YET
                                                                           : ACCESS_AT_ONCE};
}

static void note_block(const struct driver_call *call, uint64_t start, size_t size)
{
    if (probe.instructions.faults.allocator == ALLOCATOR_DEVICE)
        fault_poison_device(start, size);
    if (call->job != ALLOCATES_PINNED)
        fault_remember_block(ALLOCATOR_DEVICE, start, size);
    audit_note_block(start, size, call->job == ALLOCATES_PINNED ? BLOCK_PINNED : BLOCK_DEVICE, 0);
}

/* A budget is for the device's own memory. */
static bool is_refused(const struct driver_call *call, size_t size)
{
    bool is_pinned = call->job == ALLOCATES_PINNED || call->job == PINS;
    return !(is_pinned && probe.instructions.faults.mode == FAULT_BUDGET) &&
           fault_strikes(ALLOCATOR_DEVICE, size, call->name);
}

static int serve(size_t number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e)
{
    const struct driver_call *call = hooks[number].call;
    size_t size = call->job == ALLOCATES_PITCHED ? c * d : b;
    bool takes_memory = call->job < FREES;
    if (takes_memory && size && is_refused(call, size))
        return CUDA_ERROR_OUT_OF_MEMORY;
    /* Before another thread can be given the same address. */
    if (call->job == FREES) {
        fault_forget_block(ALLOCATOR_DEVICE, a);
        audit_note_freeing(a);
    }
    int result = hooks[number].real(a, b, c, d, e);
    if (takes_memory && result == CUDA_ERROR_OUT_OF_MEMORY)
        fault_note_real(ALLOCATOR_DEVICE, size, call->name);
    if (result != CUDA_SUCCESS)
        return result;
    if (call->job == LOOKS_UP)
        hook_looked_up((const char *)a, (void **)b, (int)c, d);
    else
        driver_note_start();
    if (call->job < PINS && size) {
        driver_access = access_after(call, c, d);
        note_block(call, *(uint64_t *)a, call->job == ALLOCATES_PITCHED ? *(size_t *)b * d : size);
    }
    return result;
}

bool device_is_hooked(const char *name)
{
    return find_symbol(name) != NULL;
}

void *device_hook_for(const char *name, void *real)
{
    const struct driver_call *call = find_symbol(name);
    return take_hook(call, call && !real ? driver_function(name) : real);
}
