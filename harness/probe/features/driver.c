#include "probe/features/driver.h"

#include "probe/base/python.h"

enum { STREAM_NON_BLOCKING = 1 };

_Thread_local struct driver_access driver_access;
static bool has_started;

void driver_note_start(void)
{
    STORE(has_started, true);
    STORE(probe.state->header.setup.uses_driver, true);
}

bool driver_has_started(void)
{
    return LOAD(has_started);
}

void *driver_function(const char *symbol)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    return driver ? libc_lookup(driver, symbol) : NULL;
}

static bool set_in_stream(uintptr_t start, uint8_t byte, size_t size, uintptr_t stream)
{
    int (*set)(uintptr_t, uint8_t, size_t, uintptr_t) = driver_function("cuMemsetD8Async");
    return set && set(start, byte, size, stream) == CUDA_SUCCESS;
}

/* The default stream would wait for the program's others, and would break the capture of a graph. */
static bool set_at_once(uintptr_t start, uint8_t byte, size_t size)
{
    int (*create)(uintptr_t *, unsigned) = driver_function("cuStreamCreate");
    int (*finish)(uintptr_t) = driver_function("cuStreamSynchronize");
    int (*destroy)(uintptr_t) = driver_function("cuStreamDestroy_v2");
    uintptr_t stream = 0;
    if (!create || !finish || !destroy || create(&stream, STREAM_NON_BLOCKING) != CUDA_SUCCESS)
        return false;
    bool is_set = set_in_stream(start, byte, size, stream) && finish(stream) == CUDA_SUCCESS;
    destroy(stream);
    return is_set;
}

void driver_set_bytes(uintptr_t start, uint8_t byte, size_t size)
{
    struct driver_access access = driver_access;
    self.busy++;
    if (access.way == ACCESS_BY_HOST)
        memset((void *)start, byte, size);
    else if (access.way == ACCESS_NOT_YET ||
             !(access.way == ACCESS_IN_STREAM ? set_in_stream(start, byte, size, access.stream)
                                              : set_at_once(start, byte, size)))
        probe_note_limit(LIMIT_DEVICE_UNFILLED);
    self.busy--;
}

void driver_empty_caches(void)
{
    static const struct {
        const char *module, *pool, *function;
    } caches[] = {
        {"torch.cuda", NULL, "empty_cache"},
        {"cupy", "get_default_memory_pool", "free_all_blocks"},
        {"cupy", "get_default_pinned_memory_pool", "free_all_blocks"},
    };
    for (size_t i = 0; driver_has_started() && i < COUNT_OF(caches); i++) {
        OWNED object *module = python_call(py.PySys_GetObject("modules"), "get", "(s)", caches[i].module);
        OWNED object *pool = caches[i].pool ? python_call(module, caches[i].pool, "()") : NULL;
        python_discard(python_call(caches[i].pool ? pool : module, caches[i].function, "()"));
    }
}
