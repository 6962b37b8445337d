/* cuda_sites.c: three calls of cudaMalloc, of which two go unchecked, and a caching allocator with a careless
 * caller. With -DOWN_RUNTIME it has a runtime inside it, as deep as a static one and with such names. */
#include <stddef.h>

enum { SIZE = 1 << 20 };

int cudaFree(void *block);

#ifdef OWN_RUNTIME
int cuMemAlloc_v2(void **block, size_t size);
int cuMemFree_v2(void *block);

static int libcudart_static_1f(void **block, size_t size)
{
    return cuMemAlloc_v2(block, size);
}

static int libcudart_static_2e(void **block, size_t size)
{
    return libcudart_static_1f(block, size);
}

static int cudaMalloc(void **block, size_t size)
{
    return libcudart_static_2e(block, size);
}

int cudaFree(void *block)
{
    return cuMemFree_v2(block);
}
#else
int cudaMalloc(void **block, size_t size);
#endif

/* The stand-in's memory is the host's, so this does for a kernel. */
static int run_kernel(char *block)
{
    *(volatile char *)block = 1;
    return cudaFree(block);
}

int load_checked(void)
{
    void *block = NULL;
    return cudaMalloc(&block, SIZE) || run_kernel(block);
}

int alloc_weights(void)
{
    void *block = NULL;
    cudaMalloc(&block, SIZE);
    return run_kernel(block);
}

int make_scratch(void)
{
    void *block = NULL;
    cudaMalloc(&block, SIZE);
    return run_kernel(block);
}

int use_all(void)
{
    return load_checked() || alloc_weights() || make_scratch();
}

static void *new_segment(void)
{
    void *block = NULL;
    return cudaMalloc(&block, SIZE) ? NULL : block;
}

static void *caching_allocator_take(void)
{
    return new_segment();
}

int trusts_cache(void)
{
    return run_kernel(caching_allocator_take());
}

int keeps_block(void)
{
    void *block = NULL;
    return cudaMalloc(&block, SIZE);
}
