/* driver_client.c: reaches the CUDA driver in each of the ways that runtimes do. */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef int get_address(const char *name, void **function, int version, uint64_t flags);
typedef int get_address_v2(const char *name, void **function, int version, uint64_t flags, int *status);
typedef int allocator(uint64_t *address, size_t size);

/* A route is "dlsym", "v1" or "v2"; with "-again", cuGetProcAddress is first asked for itself. */
void *client_fetch(const char *route, const char *symbol, const char *name, uint64_t flags)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *found = NULL;
    int status = -1, again = strstr(route, "-again") != NULL;
    if (strcmp(route, "dlsym") == 0)
        return dlsym(driver, symbol);
    if (route[1] == '1') {
        get_address *get = dlsym(driver, "cuGetProcAddress");
        if (again)
            get("cuGetProcAddress", (void **)&get, 11030, 0);
        get(name, &found, 11080, flags);
        return found;
    }
    get_address_v2 *get = dlsym(driver, "cuGetProcAddress_v2");
    if (again)
        get("cuGetProcAddress", (void **)&get, 12000, 0, &status);
    get(name, &found, 12080, flags, &status);
    return status == 0 ? found : NULL;
}

static int reserve(size_t size)
{
    uint64_t address;
    return ((allocator *)client_fetch("v2-again", NULL, "cuMemAlloc", 0))(&address, size);
}

/* As a caching allocator does, this tries again before it gives up. */
int client_patient(size_t size, int tries)
{
    while (tries-- > 0)
        if (reserve(size) == 0)
            return 0;
    return 1;
}

int client_careless(size_t size)
{
    uint64_t address;
    if (((allocator *)client_fetch("v2-again", NULL, "cuMemAlloc", 0))(&address, size) != 0)
        abort();
    return 0;
}

#ifdef LINKED
allocator cuMemAlloc_v2;

int client_linked(size_t size)
{
    uint64_t address;
    return cuMemAlloc_v2(&address, size);
}
#endif

/* Each of these depends on which library called the loader. The comparisons keep them from being tail calls.
 */
int client_finds_itself(void)
{
    return dlsym(RTLD_DEFAULT, "client_fetch") == (void *)client_fetch;
}

int client_finds_next(const char *name)
{
    return dlsym(RTLD_NEXT, name) != NULL;
}

int client_opens(const char *name)
{
    return dlopen(name, RTLD_NOW) != NULL;
}

int client_hears_of_missing(const char *name)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    return driver && !dlsym(driver, name) && strstr(dlerror() ?: "", name);
}
