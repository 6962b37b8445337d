/* forward.c: hooks on Python's allocators that only pass each call on. No guard can cost less than they do.
 */
#include <stddef.h>

struct allocator {
    void *context;
    void *(*malloc)(void *context, size_t size);
    void *(*calloc)(void *context, size_t count, size_t size);
    void *(*realloc)(void *context, void *block, size_t size);
    void (*free)(void *context, void *block);
};
void PyMem_GetAllocator(int domain, struct allocator *allocator);
void PyMem_SetAllocator(int domain, struct allocator *allocator);

#define DEFINE_HOOKS(domain)                                                                                 \
    static struct allocator domain;                                                                          \
    static void *domain##_malloc(void *context, size_t size)                                                 \
    {                                                                                                        \
        return (domain).malloc(context, size);                                                               \
    }                                                                                                        \
    static void domain##_free(void *context, void *block)                                                    \
    {                                                                                                        \
        (domain).free(context, block);                                                                       \
    }
DEFINE_HOOKS(mem)
DEFINE_HOOKS(objects)

void forward_install(void)
{
    PyMem_GetAllocator(1, &mem);
    PyMem_GetAllocator(2, &objects);
    PyMem_SetAllocator(1, &(struct allocator){mem.context, mem_malloc, mem.calloc, mem.realloc, mem_free});
    PyMem_SetAllocator(2, &(struct allocator){objects.context, objects_malloc, objects.calloc,
                                              objects.realloc, objects_free});
}
