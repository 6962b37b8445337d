#include "probe/audit/objects.h"

#include "probe/recording/stack.h"
#include "util/seeds.h"

enum { TRIES = 64, TYPES = 1 << 17, LARGEST_COUNT = 1 << 29, WAVE = 1 << 14, LOWEST_ADDRESS = 1 << 16 };
enum { FIRST_SLOTS = 1 << 18, SLOTS_GROWTH = 4, MOST_SLOTS = 2 * MAX_CENSUS_OBJECTS };
/* The collector's links and an instance's dictionary come before an object, in pairs of words. */
enum { PREFIX_STEP = 16, LONGEST_PREFIX = 32 };

/* In words, after a type's header. */
enum { NAME_SLOT = 1, BASIC_SIZE_SLOT = 2, DEALLOCATOR_SLOT = 4, BASE_SLOT = 30 };

/* On a free-threaded build. The shared count's lowest bits are flags. */
struct split_header {
    uintptr_t owner;
    uint32_t flags, local;
    intptr_t shared;
};
enum { SHARED_UNIT = 4 };

static struct tally types[TYPES];
static size_t header_size;
static object *get_referents;

static void learn_type(object *type, uint64_t round)
{
    struct tally *known = tally_find(types, COUNT_OF(types), TRIES, hash_mix(0, (uintptr_t)type), true);
    if (!known || EXCHANGE(known->count, round) == round)
        return;
    OWNED object *subclasses = python_call(py.PyType_Type, "__subclasses__", "(O)", type);
    for (ssize_t i = 0; subclasses && i < py.PySequence_Size(subclasses); i++)
        learn_type(py.PyList_GetItem(subclasses, i), round);
}

void objects_learn_types(void)
{
    static uint64_t round;
    OWNED object *collector = py.PyImport_ImportModule("gc"),
                 *size = python_optional(py.PyBaseObject_Type, "__basicsize__");
    header_size = (size_t)py.PyLong_AsLongLong(size);
    if (!get_referents)
        get_referents = python_attribute(collector, "get_referents");
    learn_type(py.PyBaseObject_Type, ++round);
    py.PyErr_Clear();
}

int32_t objects_count(const object *value)
{
    const struct split_header *split = (const void *)value;
    /* From 3.14 the top quarter of the word is flags. */
    int64_t count = py.free_threaded ? split->local + (split->shared >> 2)
                                     : (int64_t)(*(const uint64_t *)value & UINT64_MAX >> 16);
    return count > 0 && count < LARGEST_COUNT ? (int32_t)count : 0;
}

void objects_add_to_count(object *value, int32_t amount)
{
    if (py.free_threaded)
        ADD(((struct split_header *)value)->shared, (intptr_t)amount * SHARED_UNIT);
    else
        *(int32_t *)value += amount;
}

size_t objects_header_size(void)
{
    return header_size;
}

uintptr_t objects_type(const object *value)
{
    return *(const uintptr_t *)((const char *)value + header_size - sizeof(uintptr_t));
}

static uintptr_t *slots_of(const object *type)
{
    return (uintptr_t *)((uintptr_t)type + header_size);
}

size_t objects_basic_size(object *value)
{
    return slots_of((object *)objects_type(value))[BASIC_SIZE_SLOT];
}

object *objects_base(const object *type)
{
    return (object *)slots_of(type)[BASE_SLOT];
}

uintptr_t *objects_deallocator(object *type)
{
    return &slots_of(type)[DEALLOCATOR_SLOT];
}

const char *objects_type_name(const object *value)
{
    return (const char *)slots_of((object *)objects_type(value))[NAME_SLOT];
}

bool objects_is_from(const object *value, const struct module *module)
{
    for (const object *type = (object *)objects_type(value); type; type = objects_base(type))
        if (modules_find((uintptr_t)type) == module)
            return true;
    return false;
}

bool objects_are_as_assumed(void)
{
    OWNED object *list = python_build("[]"), *size = python_optional(py.PyList_Type, "__basicsize__"),
                 *header = python_optional(py.PyBaseObject_Type, "__basicsize__");
    header_size = header ? (size_t)py.PyLong_AsLongLong(header) : 0;
    if (!list || !size || !header_size || objects_type(list) != (uintptr_t)py.PyList_Type ||
        objects_count(list) != 1)
        return false;
    OWNED object *again = python_build("O", list);
    return objects_count(again) == 2 && objects_basic_size(list) == (size_t)py.PyLong_AsLongLong(size) &&
           objects_base(py.PyList_Type) == py.PyBaseObject_Type;
}

bool objects_has_type(uintptr_t address)
{
    uintptr_t type = objects_type((const object *)address);
    return type >= LOWEST_ADDRESS && tally_find(types, COUNT_OF(types), TRIES, hash_mix(0, type), false);
}

static void check_address(void *argument)
{
    uintptr_t *address = argument, candidate = EXCHANGE(*address, 0);
    if (objects_has_type(candidate) && objects_count((object *)candidate))
        *address = candidate;
}

object *objects_at(uintptr_t address)
{
    if (address < LOWEST_ADDRESS || address % sizeof address || address >> 48)
        return NULL;
    stack_protect(check_address, &address);
    return (object *)address;
}

object *objects_in(const struct block *block)
{
    for (size_t at = 0;
         block->sort == BLOCK_OBJECT && at <= LONGEST_PREFIX && at + header_size <= block->size;
         at += PREFIX_STEP)
        /* The first decides: further on, a tuple's length and first item may look like a header too. */
        if (objects_has_type(block->start + at))
            return objects_count((object *)(block->start + at)) ? (object *)(block->start + at) : NULL;
    return NULL;
}

object *objects_referents(object *value)
{
    OWNED object *arguments = python_build("(O)", value);
    object *referents = arguments ? py.PyObject_Call(get_referents, arguments, NULL) : NULL;
    if (!referents)
        py.PyErr_Clear();
    return referents;
}

static struct tally *find(const struct census *census, const object *value, bool add)
{
    return census->seen && census->items
               ? tally_find(census->seen, census->slots, TRIES, hash_mix(0, (uintptr_t)value), add)
               : NULL;
}

/* Objects are spread all over the table, so one of the full size would cost a page fault for most of them. */
static void enlarge(struct census *census)
{
    size_t slots = census->slots ? MIN(SLOTS_GROWTH * census->slots, MOST_SLOTS) : FIRST_SLOTS;
    struct tally *seen = libc_map(slots * sizeof *seen, PROT_READ | PROT_WRITE);
    if (!seen)
        return;
    for (const struct tally *old = census->seen; old < census->seen + census->slots; old++)
        if (old->key)
            tally_find(seen, slots, slots, old->key, true)->count = old->count;
    libc()->munmap(census->seen, census->slots * sizeof *seen);
    census->seen = seen;
    census->slots = slots;
}

bool census_add(struct census *census, object *value, bool is_reference)
{
    if (!census->items)
        census->items = libc_map(MAX_CENSUS_OBJECTS * sizeof(object *), PROT_READ | PROT_WRITE);
    if (3 * census->count >= census->slots && census->slots < MOST_SLOTS)
        enlarge(census);
    struct tally *seen = find(census, value, census->count < MAX_CENSUS_OBJECTS);
    if (!seen) {
        probe_note_limit(LIMIT_CENSUS_OBJECTS);
        return false;
    }
    bool is_new = !seen->count;
    seen->count += is_new + is_reference;
    if (is_new)
        census->items[census->count++] = value;
    return is_new;
}

/* Takes the list. */
static void add_all(struct census *census, object *list, bool are_references)
{
    for (ssize_t i = 0, count = list ? py.PySequence_Size(list) : 0; i < count; i++)
        census_add(census, py.PyList_GetItem(list, i), are_references);
    python_discard(list);
    ADD(probe.state->header.beats, 1);
}

void census_take(struct census *census)
{
    /* Or a later collection would free what has been noted by its address. */
    python_discard(python_call_in("gc", "collect", "()"));
    object *tracked = python_call_in("gc", "get_objects", "()");
    py.Py_IncRef(tracked);
    add_all(census, tracked, false);
    while (census->expanded < census->count) {
        size_t count = MIN(census->count - census->expanded, WAVE);
        OWNED object *wave = py.PyTuple_New((ssize_t)count);
        for (size_t i = 0; wave && i < count; i++) {
            py.Py_IncRef(census->items[census->expanded + i]);
            py.PyTuple_SetItem(wave, (ssize_t)i, census->items[census->expanded + i]);
        }
        census->expanded += count;
        add_all(census, wave ? py.PyObject_Call(get_referents, wave, NULL) : NULL, true);
    }
    /* The list kept alive whatever only the call that made it had held. */
    for (ssize_t i = 0, count = tracked ? py.PySequence_Size(tracked) : 0; i < count; i++)
        if (objects_count(py.PyList_GetItem(tracked, i)) == 1)
            py.Py_IncRef(py.PyList_GetItem(tracked, i));
    py.Py_DecRef(tracked);
}

uint64_t census_references_to(const struct census *census, const object *value)
{
    const struct tally *seen = find(census, value, false);
    return seen && seen->count ? seen->count - 1 : 0;
}

void census_free(struct census *census)
{
    libc()->munmap(census->items, MAX_CENSUS_OBJECTS * sizeof(object *));
    libc()->munmap(census->seen, census->slots * sizeof *census->seen);
    *census = (struct census){0};
}
