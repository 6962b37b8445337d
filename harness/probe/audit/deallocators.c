#include "probe/audit/deallocators.h"

#include "probe/audit/objects.h"

typedef void deallocator(object *);

static struct {
    object *type;
    deallocator *real;
    int64_t kept;
} watch;

static void deallocate(object *instance)
{
    bool is_watched = objects_type(instance) == (uintptr_t)watch.type;
    int32_t before = objects_count(watch.type);
    watch.real(instance);
    ADD(watch.kept, is_watched && objects_count(watch.type) >= before);
}

/* A class of Python's leaves the count to the library's type that it derives from, unless that is static. */
static uintptr_t *find_library_slot(object *type)
{
    enum { IS_HEAP_TYPE = 1 << 9 };
    for (; type && py.PyType_GetFlags(type) & IS_HEAP_TYPE; type = objects_base(type))
        if (modules_kind_at(*objects_deallocator(type)) == MODULE_LIBRARY)
            return objects_deallocator(type);
    return NULL;
}

static void watch_pass(struct leak *leak, uintptr_t *slot, void (*take_pass)(void), void (*collect)(void))
{
    watch.type = leak->value;
    watch.real = (deallocator *)*slot;
    watch.kept = 0;
    *slot = (uintptr_t)deallocate;
    take_pass();
    /* An instance may be part of a cycle, as anything is that a caught exception's frames hold. */
    collect();
    *slot = (uintptr_t)watch.real;
    if (watch.kept * (int64_t)leak->is.passes >= leak->is.amounts[1])
        leak->deallocator = *slot;
}

void deallocators_find(struct leaks *leaks, void (*take_pass)(void), void (*collect)(void))
{
    for (struct leak *leak = leaks->items; leak < leaks->items + leaks->count; leak++) {
        bool type_climbs = leak->value && leak->is.amounts[1] > 0 &&
                           py.PyType_IsSubtype((object *)objects_type(leak->value), py.PyType_Type);
        uintptr_t *slot = type_climbs ? find_library_slot(leak->value) : NULL;
        if (slot)
            watch_pass(leak, slot, take_pass, collect);
    }
}
