#include "probe/hooks/device.h"

#include "probe/audit/audit.h"
#include "probe/features/fault.h"

enum { CUDA_SUCCESS = 0, CUDA_ERROR_OUT_OF_MEMORY = 2, FIRST_64_BIT_API = 3020 };

/* All of these take at most five integers or pointers. */
typedef int driver_function(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e);

enum job { ALLOCATES, ALLOCATES_PITCHED, FREES, LOOKS_UP };

/* The name in the library, and the name that cuGetProcAddress takes. */
static const struct driver_call {
    const char *symbol, *name;
    enum job job;
} calls[] = {
    {"cuMemAlloc_v2", "cuMemAlloc", ALLOCATES},
    {"cuMemAllocManaged", "cuMemAllocManaged", ALLOCATES},
    {"cuMemAllocAsync", "cuMemAllocAsync", ALLOCATES},
    {"cuMemAllocAsync_ptsz", "cuMemAllocAsync", ALLOCATES},
    {"cuMemAllocFromPoolAsync", "cuMemAllocFromPoolAsync", ALLOCATES},
    {"cuMemAllocFromPoolAsync_ptsz", "cuMemAllocFromPoolAsync", ALLOCATES},
    {"cuMemCreate", "cuMemCreate", ALLOCATES},
    {"cuMemAllocPitch_v2", "cuMemAllocPitch", ALLOCATES_PITCHED},
    {"cuMemFree_v2", "cuMemFree", FREES},
    {"cuMemFreeAsync", "cuMemFreeAsync", FREES},
    {"cuMemFreeAsync_ptsz", "cuMemFreeAsync", FREES},
    {"cuMemRelease", "cuMemRelease", FREES},
    {"cuGetProcAddress", "cuGetProcAddress", LOOKS_UP},
    {"cuGetProcAddress_v2", "cuGetProcAddress", LOOKS_UP},
};

static int serve(size_t number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e);

/* One name can stand for several functions: one for each kind of default stream, and for each way of looking
 * it up. Each takes a hook of its own from these, which are numbered in octal. */
#define EIGHT_HOOKS(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define ALL_HOOKS(X)                                                                                         \
    EIGHT_HOOKS(X, 00) EIGHT_HOOKS(X, 01) EIGHT_HOOKS(X, 02) EIGHT_HOOKS(X, 03) EIGHT_HOOKS(X, 04)

#define DEFINE_HOOK(number)                                                                                  \
    static int hook_##number(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e)                \
    {                                                                                                        \
        return serve(number, a, b, c, d, e);                                                                 \
    }
ALL_HOOKS(DEFINE_HOOK)

#define ROW(number) {hook_##number, NULL, NULL},
static struct driver_hook {
    driver_function *hook, *real;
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

static const struct driver_call *find_call(const char *name, bool by_symbol)
{
    for (size_t i = 0; name[0] == 'c' && name[1] == 'u' && i < COUNT_OF(calls); i++)
        if (strcmp(by_symbol ? calls[i].symbol : calls[i].name, name) == 0)
            return &calls[i];
    return NULL;
}

static int serve(size_t number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e)
{
    const struct driver_call *call = hooks[number].call;
    size_t size = call->job == ALLOCATES_PITCHED ? c * d : b;
    bool allocates = call->job == ALLOCATES || call->job == ALLOCATES_PITCHED;
    if (allocates && fault_strikes(ALLOCATOR_DEVICE, size, call->name))
        return CUDA_ERROR_OUT_OF_MEMORY;
    int result = hooks[number].real(a, b, c, d, e);
    if (allocates && result == CUDA_ERROR_OUT_OF_MEMORY)
        fault_note_real(ALLOCATOR_DEVICE, size, call->name);
    if (result != CUDA_SUCCESS)
        return result;
    if (allocates) {
        fault_remember_block(ALLOCATOR_DEVICE, *(uint64_t *)a, size);
        audit_note_block(*(uint64_t *)a, size, BLOCK_DEVICE, size);
    } else if (call->job == FREES) {
        fault_forget_block(ALLOCATOR_DEVICE, a);
        audit_note_freeing(a);
    } else if ((int)c >= FIRST_64_BIT_API && *(void **)b) {
        void *replacement = take_hook(find_call((const char *)a, false), *(void **)b);
        if (replacement)
            *(void **)b = replacement;
    }
    return result;
}

bool device_is_hooked(const char *name)
{
    return find_call(name, true) != NULL;
}

void *device_hook_for(const char *name, void *real)
{
    const struct driver_call *call = find_call(name, true);
    void *driver = call && !real ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return take_hook(call, driver ? libc_lookup(driver, name) : real);
}
