#include "probe/races/references.h"

#include "probe/base/python.h"
#include "probe/races/age.h"
#include "probe/recording/stack.h"

enum { METACLASSES = 4 };
/* With room for the collector's links and a debugging allocator's bytes. */
enum { ALWAYS_POOLED = 400 };

static bool has_pools;

/* A pool of Python's small blocks begins with their size class, and the offset of its last. */
static bool is_in_pool(uintptr_t address)
{
    enum { SIZE_CLASS = 9, LAST_OFFSET = 11, SIZE_CLASSES = 32, CLASS_BYTES = 16 };
    for (uintptr_t size = 4 << 10; size <= 16 << 10; size *= 4) {
        const uint32_t *pool = (const uint32_t *)(address - address % size);
        if (pool[SIZE_CLASS] < SIZE_CLASSES &&
            pool[LAST_OFFSET] == size - (pool[SIZE_CLASS] + 1) * CLASS_BYTES)
            return true;
    }
    return false;
}

static void look_for_pools(void *fresh)
{
    has_pools = is_in_pool((uintptr_t)fresh);
}

void references_prepare(void)
{
    OWNED object *fresh = python_build("[]");
    if (fresh)
        stack_protect(look_for_pools, fresh);
}

/* glibc has a block's size just before it, and Python puts up to three pairs of words before an object. */
static bool begins_large_block(const uintptr_t *words)
{
    enum { MOST_WORDS_BEFORE = 6, FLAGS = 7, GRAIN = 16 };
    for (ptrdiff_t before = 0; before <= MOST_WORDS_BEFORE && !((uintptr_t)words % GRAIN); before += 2) {
        uintptr_t size = words[-1 - before] & ~(uintptr_t)FLAGS;
        if (size && size <= UINT32_MAX && !(size % GRAIN))
            return size > ALWAYS_POOLED;
    }
    return false;
}

/* An array's number may lie just before a pointer that a freed block has left, as in NumPy's own cache. */
static bool could_live_at(const uintptr_t *type, const uintptr_t *words)
{
    enum { BASIC_SIZE = 4, ITEM_SIZE = 5 };
    bool may_be_large = type[BASIC_SIZE] > ALWAYS_POOLED || type[ITEM_SIZE];
    return !has_pools || modules_find((uintptr_t)words) || is_in_pool((uintptr_t)words) ||
           (may_be_large && begins_large_block(words));
}

struct header_search {
    const uintptr_t *words;
    bool found;
};

/* An object's count is followed by its type, which is an instance of a type of types. */
static void find_header(void *argument)
{
    enum { MAKES_TYPES = 31 };
    struct header_search *search = argument;
    const uintptr_t *type = (const uintptr_t *)search->words[1], *maker = type;
    for (int i = 0;
         i < METACLASSES && (uintptr_t)maker >= AGE_PAGE_SIZE && !((uintptr_t)maker % sizeof *maker); i++) {
        maker = (const uintptr_t *)maker[1];
        if (maker == (const uintptr_t *)py.PyType_Type) {
            search->found = py.PyType_GetFlags((object *)type[1]) >> MAKES_TYPES & 1 &&
                            could_live_at(type, search->words);
            return;
        }
    }
}

int references_change(const struct access *write, const unsigned char *before)
{
    uint32_t old;
    memcpy(&old, before, sizeof old);
    if (py.free_threaded || write->address % sizeof(void *) ||
        (write->operand.width != 4 && write->operand.width != 8))
        return 0;
    int32_t change = (int32_t)(*(const uint32_t *)write->address - old);
    struct header_search search = {.words = (const uintptr_t *)write->address};
    if (old && (change == 1 || change == -1))
        stack_protect(find_header, &search);
    return search.found ? change : 0;
}
