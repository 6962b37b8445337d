/* stand_in_driver.c: built as libcuda.so.1. Its device's memory is the host's, and as with the real driver,
 * nothing works in a child that was forked after cuInit. Each start adds a line to the file STAND_IN_STARTS.
 * With -DINNER_ENTRIES, cuGetProcAddress gives other addresses than dlsym, as a driver is free to. */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    NO_DEVICE = 100,
    NOT_FOUND = 500,
    NOT_SUPPORTED = 801
};
enum { PER_THREAD_STREAM = 2, CAPACITY = 1 << 30, PAGE = 4096, STREAM = 7, POOL = 9 };

static const char *last_call = "", *asker = "";
static int starter;
static long last_filled_stream;

static int start(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES"), *starts = getenv("STAND_IN_STARTS");
    if (visible && !*visible)
        return NO_DEVICE;
    int none = 0;
    if (__atomic_compare_exchange_n(&starter, &none, getpid(), 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) &&
        starts) {
        int file = open(starts, O_WRONLY | O_APPEND | O_CREAT, 0666);
        (void)!write(file, "started\n", 8);
        close(file);
    }
    return starter == getpid() ? SUCCESS : NOT_INITIALIZED;
}

/* By a system call, so that no hook of the host's memory sees it. Its size is kept in the page before. */
static int allocate(const char *call, uint64_t *address, size_t size, int arguments_arrived)
{
    last_call = call;
    int problem = !arguments_arrived ? INVALID_VALUE : size > CAPACITY ? OUT_OF_MEMORY : start();
    if (problem)
        return problem;
    long block = syscall(SYS_mmap, 0, PAGE + size, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (block == -1)
        return OUT_OF_MEMORY;
    *(size_t *)block = size;
    *address = (uint64_t)block + PAGE;
    return SUCCESS;
}

static int release(const char *call, uint64_t address)
{
    last_call = call;
    return address && !syscall(SYS_munmap, address - PAGE, PAGE + *(size_t *)(address - PAGE))
               ? SUCCESS
               : INVALID_VALUE;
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

static int look_up(const char *name, void **function, int version, uint64_t flags, int *status, void *caller);

/* clang-format off */
DEFINE(cuMemAlloc_v2, (uint64_t *out, size_t size), allocate(call, out, size, 1))
DEFINE(cuMemAllocManaged, (uint64_t *out, size_t size, unsigned flags), allocate(call, out, size, flags == 1))
DEFINE(cuMemAllocAsync, (uint64_t *out, size_t size, long stream),
       allocate(call, out, size, stream == STREAM || !stream))
DEFINE(cuMemAllocAsync_ptsz, (uint64_t *out, size_t size, long stream),
       allocate(call, out, size, stream == STREAM || !stream))
DEFINE(cuMemAllocFromPoolAsync, (uint64_t *out, size_t size, long pool, long stream),
       allocate(call, out, size, pool == POOL && stream == STREAM))
DEFINE(cuMemAllocFromPoolAsync_ptsz, (uint64_t *out, size_t size, long pool, long stream),
       allocate(call, out, size, pool == POOL && stream == STREAM))
DEFINE(cuMemCreate, (uint64_t *out, size_t size, const void *properties, uint64_t flags),
       allocate(call, out, size, properties && !flags))
DEFINE(cuMemAllocPitch_v2, (uint64_t *out, size_t *pitch, size_t width, size_t height, unsigned element),
       allocate(call, out, (*pitch = width) * height, element == 4))
DEFINE(cuMemAllocHost_v2, (uint64_t *out, size_t size), allocate(call, out, size, 1))
DEFINE(cuMemHostAlloc, (uint64_t *out, size_t size, unsigned flags), allocate(call, out, size, flags < 8))
DEFINE(cuMemHostRegister_v2, (const void *start), (last_call = call, start ? SUCCESS : INVALID_VALUE))
DEFINE(cuMemFree_v2, (uint64_t address), release(call, address))
DEFINE(cuMemFreeAsync, (uint64_t address), release(call, address))
DEFINE(cuMemFreeAsync_ptsz, (uint64_t address), release(call, address))
DEFINE(cuMemFreeHost, (uint64_t address), release(call, address))
DEFINE(cuMemRelease, (uint64_t handle), release(call, handle))
DEFINE(cuInit, (void), (last_call = call, start()))
DEFINE(cuDriverGetVersion, (int *version), (last_call = call, *version = 99000, SUCCESS))
DEFINE(cuGetProcAddress, (const char *name, void **function, int version, uint64_t flags),
       (last_call = call, look_up(name, function, version, flags, NULL, __builtin_return_address(0))))
DEFINE(cuGetProcAddress_v2, (const char *name, void **function, int version, uint64_t flags, int *status),
       (last_call = call, look_up(name, function, version, flags, status, __builtin_return_address(0))))
/* clang-format on */

int cuDeviceGetCount(int *count)
{
    *count = 1;
    return SUCCESS;
}

int cuDeviceGetName(char *name, int room)
{
    strncpy(name, "Stand-in", (size_t)room);
    return SUCCESS;
}

int cuDeviceTotalMem_v2(size_t *bytes)
{
    *bytes = CAPACITY;
    return SUCCESS;
}

int cuGetErrorString(int code, const char **words)
{
    *words = code == NO_DEVICE ? "the stand-in is hidden" : "the stand-in failed";
    return SUCCESS;
}

/* Every stream does its work at once. */
int cuStreamCreate(long *stream)
{
    *stream = STREAM + 1;
    return SUCCESS;
}

int cuStreamSynchronize(void)
{
    return SUCCESS;
}

int cuStreamDestroy_v2(void)
{
    return SUCCESS;
}

int cuMemsetD8Async(void *start, unsigned char byte, size_t size, long stream)
{
    last_filled_stream = stream;
    memset(start, byte, size);
    return SUCCESS;
}

struct host_call {
    void (*function)(void *argument);
    void *argument;
};

static void *call_host(void *argument)
{
    struct host_call *call = argument;
    call->function(call->argument);
    return NULL;
}

/* On a thread that Python has never seen, as the real driver does. */
int cuLaunchHostFunc(__attribute__((unused)) long stream, void (*function)(void *), void *argument)
{
    pthread_t thread;
    struct host_call call = {function, argument};
    return pthread_create(&thread, NULL, call_host, &call) || pthread_join(thread, NULL) ? OUT_OF_MEMORY
                                                                                         : SUCCESS;
}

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
    {"cuMemAllocHost", 3020, 0, ENTRY(cuMemAllocHost_v2)},
    {"cuMemHostAlloc", 2020, 0, ENTRY(cuMemHostAlloc)},
    {"cuMemHostRegister", 6050, 0, ENTRY(cuMemHostRegister_v2)},
    {"cuMemFreeHost", 2000, 0, ENTRY(cuMemFreeHost)},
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

long stand_in_last_filled_stream(void)
{
    return last_filled_stream;
}
