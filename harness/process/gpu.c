#include "process/gpu.h"

#include <dlfcn.h>

#include "protocol/limits.h"
#include "util/files.h"
#include "util/subprocess.h"

#define DRIVER "libcuda.so.1"
enum { HAS_NONE = 3 };

struct driver {
    int (*cuInit)(unsigned flags);
    int (*cuDriverGetVersion)(int *version);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGetName)(char *name, int room, int device);
    int (*cuDeviceTotalMem_v2)(size_t *bytes, int device);
    int (*cuGetErrorString)(int code, const char **words);
};

static int explain(const struct driver *driver, int code)
{
    const char *words = NULL, *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (code && driver->cuGetErrorString)
        driver->cuGetErrorString(code, &words);
    if (words)
        printf("the CUDA driver says: %s", words);
    else if (code)
        printf("the CUDA driver gives error %d", code);
    else
        printf("the CUDA driver has no device");
    if (visible)
        printf(" (CUDA_VISIBLE_DEVICES is \"%s\")", visible);
    return HAS_NONE;
}

int gpu_answer(void)
{
    void *library = dlopen(DRIVER, RTLD_NOW);
#define FIND(name) .name = dlsym(library, #name)
    if (!library) {
        printf("there is no CUDA driver: %s", dlerror());
        return HAS_NONE;
    }
    struct driver driver = {FIND(cuInit),          FIND(cuDriverGetVersion),  FIND(cuDeviceGetCount),
                            FIND(cuDeviceGetName), FIND(cuDeviceTotalMem_v2), FIND(cuGetErrorString)};
    if (!driver.cuInit || !driver.cuDeviceGetCount) {
        printf(DRIVER " is no CUDA driver");
        return HAS_NONE;
    }
    int count = 0, version = 0, code = driver.cuInit(0);
    if (code || (code = driver.cuDeviceGetCount(&count)) || !count)
        return explain(&driver, code);
    char name[256] = "a device";
    size_t bytes = 0;
    if (driver.cuDeviceGetName)
        driver.cuDeviceGetName(name, sizeof name, 0);
    printf("%s", name);
    if (driver.cuDeviceTotalMem_v2 && !driver.cuDeviceTotalMem_v2(&bytes, 0))
        printf(", %s", text_bytes(bytes).text);
    if (driver.cuDriverGetVersion && !driver.cuDriverGetVersion(&version))
        printf(", with a driver for CUDA %d.%d", version / 1000, version % 1000 / 10);
    return 0;
}

char *gpu_describe(char **variables, struct error *err)
{
    g_autofree char *self = path_of_self();
    struct subprocess child = {WORDS(self, "keeper", "ask", "gpu"), .env = (const char *const *)variables,
                               .timeout = MAX_QUERY_SECONDS};
    AUTO(subprocess_result) result = {0};
    struct error how;
    if (subprocess_run(&child, &result, &how))
        return g_steal_pointer(&result.output);
    if (result.status == HAS_NONE)
        error_set(err, "%s", result.output);
    else
        error_set(err, "the CUDA driver gave no answer: %s", how.message);
    return NULL;
}
