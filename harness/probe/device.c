/* device.c: fails device allocations at the CUDA driver.
 * Frameworks link the CUDA runtime statically, and it fetches the driver's functions with dlsym and
 * cuGetProcAddress. So the hooks are handed out there, and no CUDA header or library is needed. */
#include <dlfcn.h>
#include <string.h>

#include "probe/fault.h"
#include "probe/libc.h"
#include "probe/redirect.h"

enum { CUDA_SUCCESS = 0, CUDA_ERROR_OUT_OF_MEMORY = 2, FIRST_64_BIT_API = 3020 };

/* All of these take at most five integers or pointers. */
typedef int driver_function(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e);

enum job { ALLOCATES, ALLOCATES_PITCHED, FREES, LOOKS_UP };

/* The name in the library, the name that cuGetProcAddress takes, and the job. */
#define DRIVER_FUNCTIONS(X)                                                                                  \
    X(cuMemAlloc_v2, cuMemAlloc, ALLOCATES)                                                                  \
    X(cuMemAllocManaged, cuMemAllocManaged, ALLOCATES)                                                       \
    X(cuMemAllocAsync, cuMemAllocAsync, ALLOCATES)                                                           \
    X(cuMemAllocAsync_ptsz, cuMemAllocAsync, ALLOCATES)                                                      \
    X(cuMemAllocFromPoolAsync, cuMemAllocFromPoolAsync, ALLOCATES)                                           \
    X(cuMemAllocFromPoolAsync_ptsz, cuMemAllocFromPoolAsync, ALLOCATES)                                      \
    X(cuMemCreate, cuMemCreate, ALLOCATES)                                                                   \
    X(cuMemAllocPitch_v2, cuMemAllocPitch, ALLOCATES_PITCHED)                                                \
    X(cuMemFree_v2, cuMemFree, FREES)                                                                        \
    X(cuMemFreeAsync, cuMemFreeAsync, FREES)                                                                 \
    X(cuMemFreeAsync_ptsz, cuMemFreeAsync, FREES)                                                            \
    X(cuMemRelease, cuMemRelease, FREES)                                                                     \
    X(cuGetProcAddress, cuGetProcAddress, LOOKS_UP)                                                          \
    X(cuGetProcAddress_v2, cuGetProcAddress, LOOKS_UP)

struct driver_hook {
    const char *symbol, *name;
    enum job job;
    driver_function *hook, *real;
};

#define NUMBER(symbol, name, job) HOOK_##symbol,
enum { DRIVER_FUNCTIONS(NUMBER) HOOK_COUNT };

static int serve(size_t number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e);

#define DEFINE_HOOK(symbol, name, job)                                                                       \
    static int hook_##symbol(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e)                \
    {                                                                                                        \
        return serve(HOOK_##symbol, a, b, c, d, e);                                                          \
    }
DRIVER_FUNCTIONS(DEFINE_HOOK)

#define ROW(symbol, name, job) {#symbol, #name, job, hook_##symbol, NULL},
static struct driver_hook hooks[] = {DRIVER_FUNCTIONS(ROW)};

/* One name can stand for several functions, such as one for each kind of default stream. Each needs a hook of
 * its own, and any row of that name will do. */
static void *hook_by_name(const char *name, void *real)
{
    for (size_t i = 0; i < HOOK_COUNT; i++)
        if (strcmp(hooks[i].name, name) == 0 && (hooks[i].real == real || SWAP_IF(hooks[i].real, NULL, real)))
            return hooks[i].hook;
    return NULL;
}

static int serve(size_t number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e)
{
    const struct driver_hook *hook = &hooks[number];
    size_t size = hook->job == ALLOCATES_PITCHED ? c * d : b;
    bool allocates = hook->job == ALLOCATES || hook->job == ALLOCATES_PITCHED;
    if (allocates && fault_strikes(ALLOCATOR_DEVICE, size, hook->name))
        return CUDA_ERROR_OUT_OF_MEMORY;
    int result = hook->real(a, b, c, d, e);
    if (allocates && result == CUDA_ERROR_OUT_OF_MEMORY)
        fault_note_real(ALLOCATOR_DEVICE, size, hook->name);
    if (result != CUDA_SUCCESS)
        return result;
    if (allocates) {
        fault_remember_block(ALLOCATOR_DEVICE, *(uint64_t *)a, size);
    } else if (hook->job == FREES) {
        fault_forget_block(ALLOCATOR_DEVICE, a);
    } else if ((int)c >= FIRST_64_BIT_API && *(void **)b) {
        void *replacement = hook_by_name((const char *)a, *(void **)b);
        if (replacement)
            *(void **)b = replacement;
    }
    return result;
}

static const struct driver_hook *find_symbol(const char *symbol)
{
    for (size_t i = 0; symbol[0] == 'c' && symbol[1] == 'u' && i < HOOK_COUNT; i++)
        if (strcmp(hooks[i].symbol, symbol) == 0)
            return &hooks[i];
    return NULL;
}

bool device_is_hooked(const char *name)
{
    return find_symbol(name) != NULL;
}

void *device_hook_for(const char *name, void *real)
{
    const struct driver_hook *hook = find_symbol(name);
    void *driver = hook && !real ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (driver)
        real = libc_lookup(driver, name);
    return hook && real ? hook_by_name(hook->name, real) : NULL;
}
