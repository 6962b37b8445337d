/* stand_in_driver.c: built as libcuda.so.1. It hands out addresses that nobody uses, and keeps count.
 * With -DINNER_ENTRIES, cuGetProcAddress gives other addresses than dlsym, as a driver is free to. */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

enum { SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_FOUND = 500, NOT_SUPPORTED = 801 };
enum { PER_THREAD_STREAM = 2, CAPACITY = 1 << 30, STREAM = 7, POOL = 9 };

static uint64_t next_address = 1ULL << 40;
static const char *last_call = "", *asker = "";

static int allocate(const char *call, uint64_t *address, size_t size, int arguments_arrived)
{
    last_call = call;
    if (!arguments_arrived)
        return INVALID_VALUE;
    if (size > CAPACITY)
        return OUT_OF_MEMORY;
    *address = __atomic_fetch_add(&next_address, CAPACITY, __ATOMIC_RELAXED);
    return SUCCESS;
}

#ifdef INNER_ENTRIES
#define ENTRY(name) inner_##name
#else
#define ENTRY(name) name
#endif

#define DEFINE(name, parameters, result)                                                                     \
    int name parameters                                                                                      \
    {                                                                                                        \
        const char *call = #name;                                                                            \
        return result;                                                                                       \
    }                                                                                                        \
    __attribute__((unused)) static int inner_##name parameters                                               \
    {                                                                                                        \
        const char *call = #name;                                                                            \
        return result;                                                                                       \
    }

static int release(const char *call, uint64_t address)
{
    last_call = call;
    return address >> 40 ? SUCCESS : INVALID_VALUE;
}

static int look_up(const char *name, void **function, int version, uint64_t flags, int *status, void *caller);

/* clang-format off */
DEFINE(cuMemAlloc_v2, (uint64_t *out, size_t size), allocate(call, out, size, 1))
DEFINE(cuMemAllocManaged, (uint64_t *out, size_t size, unsigned flags), allocate(call, out, size, flags == 1))
DEFINE(cuMemAllocAsync, (uint64_t *out, size_t size, long stream),
       allocate(call, out, size, stream == STREAM))
DEFINE(cuMemAllocAsync_ptsz, (uint64_t *out, size_t size, long stream),
       allocate(call, out, size, stream == STREAM))
DEFINE(cuMemAllocFromPoolAsync, (uint64_t *out, size_t size, long pool, long stream),
       allocate(call, out, size, pool == POOL && stream == STREAM))
DEFINE(cuMemAllocFromPoolAsync_ptsz, (uint64_t *out, size_t size, long pool, long stream),
       allocate(call, out, size, pool == POOL && stream == STREAM))
DEFINE(cuMemCreate, (uint64_t *out, size_t size, const void *properties, uint64_t flags),
       allocate(call, out, size, properties && !flags))
DEFINE(cuMemAllocPitch_v2, (uint64_t *out, size_t *pitch, size_t width, size_t height, unsigned element),
       allocate(call, out, (*pitch = width) * height, element == 4))
DEFINE(cuMemFree_v2, (uint64_t address), release(call, address))
DEFINE(cuMemFreeAsync, (uint64_t address), release(call, address))
DEFINE(cuMemFreeAsync_ptsz, (uint64_t address), release(call, address))
DEFINE(cuMemRelease, (uint64_t handle), release(call, handle))
DEFINE(cuInit, (void), (last_call = call, SUCCESS))
DEFINE(cuDriverGetVersion, (int *version), (last_call = call, *version = 99000, SUCCESS))
DEFINE(cuGetProcAddress, (const char *name, void **function, int version, uint64_t flags),
       (last_call = call, look_up(name, function, version, flags, NULL, __builtin_return_address(0))))
DEFINE(cuGetProcAddress_v2, (const char *name, void **function, int version, uint64_t flags, int *status),
       (last_call = call, look_up(name, function, version, flags, status, __builtin_return_address(0))))
/* clang-format on */

static int unsupported(void)
{
    return NOT_SUPPORTED;
}

/* The first row that fits wins. */
static const struct entry {
    const char *name;
    int since;
    uint64_t flags;
    void *function;
} entries[] = {
    {"cuMemAlloc", 3020, 0, ENTRY(cuMemAlloc_v2)},
    {"cuMemAllocManaged", 6000, 0, ENTRY(cuMemAllocManaged)},
    {"cuMemAllocAsync", 11020, PER_THREAD_STREAM, ENTRY(cuMemAllocAsync_ptsz)},
    {"cuMemAllocAsync", 11020, 0, ENTRY(cuMemAllocAsync)},
    {"cuMemAllocFromPoolAsync", 11020, PER_THREAD_STREAM, ENTRY(cuMemAllocFromPoolAsync_ptsz)},
    {"cuMemAllocFromPoolAsync", 11020, 0, ENTRY(cuMemAllocFromPoolAsync)},
    {"cuMemCreate", 10020, 0, ENTRY(cuMemCreate)},
    {"cuMemAllocPitch", 3020, 0, ENTRY(cuMemAllocPitch_v2)},
    {"cuMemFree", 3020, 0, ENTRY(cuMemFree_v2)},
    {"cuMemFreeAsync", 11020, PER_THREAD_STREAM, ENTRY(cuMemFreeAsync_ptsz)},
    {"cuMemFreeAsync", 11020, 0, ENTRY(cuMemFreeAsync)},
    {"cuMemRelease", 10020, 0, ENTRY(cuMemRelease)},
    {"cuInit", 2000, 0, ENTRY(cuInit)},
    {"cuDriverGetVersion", 2020, 0, ENTRY(cuDriverGetVersion)},
    {"cuGetProcAddress", 12000, 0, ENTRY(cuGetProcAddress_v2)},
    {"cuGetProcAddress", 11030, 0, ENTRY(cuGetProcAddress)},
    {"cuGetExportTable", 3000, 0, unsupported},
};

static const char *module_of(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fname : "";
}

static void **allocator_place;

static int look_up(const char *name, void **function, int version, uint64_t flags, int *status, void *caller)
{
    if (strcmp(name, "cuMemAlloc") == 0) {
        asker = module_of(caller);
        allocator_place = function;
    }
    *function = NULL;
    for (const struct entry *entry = entries; !*function && entry < *(&entries + 1); entry++)
        if (strcmp(entry->name, name) == 0 && version >= entry->since &&
            (flags & entry->flags) == entry->flags)
            *function = entry->function;
    if (status)
        *status = *function == NULL;
    return *function || status ? SUCCESS : NOT_FOUND;
}

const char *stand_in_last_call(void)
{
    return last_call;
}

/* The library that last asked for cuMemAlloc. */
const char *stand_in_asker(void)
{
    return asker;
}

/* What the asker holds for cuMemAlloc, if it had it put in a global. */
void *stand_in_held_allocator(void)
{
    return *module_of(allocator_place) ? *allocator_place : NULL;
}
