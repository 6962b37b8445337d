#include "probe/audit/numpy_pool.h"

#include "probe/base/python.h"

/* Places in NumPy's table of functions, which never change. */
enum { FEATURE_VERSION = 211, SET_HANDLER = 304, FIRST_WITH_HANDLERS = 0xf };

static void *pool_malloc(UNUSED void *context, size_t size)
{
    return malloc(size);
}

static void *pool_calloc(UNUSED void *context, size_t count, size_t size)
{
    return calloc(count, size);
}

static void *pool_realloc(UNUSED void *context, void *block, size_t size)
{
    return realloc(block, size);
}

/* NumPy also passes the size. */
static void pool_free(UNUSED void *context, void *block)
{
    free(block);
}

void numpy_pool_bypass(void)
{
    static struct {
        char name[127];
        uint8_t version;
        struct python_allocator allocator;
    } handler = {"gilroy", 1, {NULL, pool_malloc, pool_calloc, pool_realloc, pool_free}};
    static const char *const names[] = {"numpy._core._multiarray_umath", "numpy.core._multiarray_umath"};
    void **functions = NULL;
    for (size_t i = 0; !functions && i < COUNT_OF(names); i++) {
        OWNED object *module = python_call(py.PySys_GetObject("modules"), "get", "(s)", names[i]);
        OWNED object *table = python_optional(module, "_ARRAY_API");
        functions = table ? py.PyCapsule_GetPointer(table, NULL) : NULL;
    }
    if (functions && ((unsigned (*)(void))functions[FEATURE_VERSION])() >= FIRST_WITH_HANDLERS) {
        OWNED object *capsule = py.PyCapsule_New(&handler, "mem_handler", NULL);
        python_discard(capsule ? ((object * (*)(object *)) functions[SET_HANDLER])(capsule) : NULL);
    }
    py.PyErr_Clear();
}
