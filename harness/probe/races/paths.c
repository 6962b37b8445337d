#include "probe/races/paths.h"

#include "probe/features/ledger.h"
#include "probe/features/origins.h"
#include "probe/races/sites.h"
#include "probe/recording/evidence.h"
#include "probe/recording/tally.h"
#include "util/seeds.h"

/* A tensor's values are three pointers from its object. Only the start of a block is likely to have any. */
enum { POINTER_HOPS = 4, POINTER_BYTES = 2048, ITEMS = 1000, TRIES = 64 };

/* The table is also the queue of a search by breadth, so the first part that holds an address is the nearest.
 */
static struct part {
    uintptr_t start;
    size_t size;
    const struct part *parent;
    object *value;  /* kept for good; NULL for a buffer or a native block */
    unsigned hops;  /* through pointers */
    char label[52]; /* ["key"], [0] or .name */
} * parts;
static size_t part_count;
static struct tally *visited;

static struct part *add(struct part part)
{
    struct tally *seen = part_count < MAX_NAMED_PARTS
                             ? tally_find(visited, 2 * MAX_NAMED_PARTS, TRIES, hash_mix(0, part.start), true)
                             : NULL;
    if (!seen || seen->count++)
        return NULL;
    parts[part_count] = part;
    return &parts[part_count++];
}

/* isinstance would ask a proxy for its class, and so run the workload's code. */
static bool is_a(object *value, object *type)
{
    OWNED object *own = py.PyObject_Type(value);
    return py.PyType_IsSubtype(own, type);
}

static void add_object(const struct part *parent, object *value, const char *opening, const char *name,
                       const char *closing)
{
    /* Numbers and texts never change, and code leads to everything. */
    object *const dull[] = {py.PyLong_Type,   py.PyFloat_Type,    py.PyUnicode_Type,  py.PyType_Type,
                            py.PyModule_Type, py.PyFunction_Type, py.PyCFunction_Type};
    for (size_t i = 0; i < COUNT_OF(dull); i++)
        if (is_a(value, dull[i]))
            return;
    OWNED object *type = py.PyObject_Type(value), *size = python_optional(type, "__basicsize__");
    struct part *part =
        size
            ? add((struct part){(uintptr_t)value, (size_t)py.PyLong_AsLongLong(size), parent, .value = value})
            : NULL;
    if (!part)
        return;
    py.Py_IncRef(value);
    snprintf(part->label, sizeof part->label, "%s%.*s%s", opening, MAX_SHOWN_CHARACTERS, name, closing);
}

/* `dot` is NULL for the items of a dictionary, and otherwise comes before each name. */
static void add_items(const struct part *parent, object *dictionary, const char *dot)
{
    object *key, *value;
    for (ssize_t at = 0, count = 0; count < ITEMS && py.PyDict_Next(dictionary, &at, &key, &value); count++) {
        bool is_text = is_a(key, py.PyUnicode_Type);
        OWNED_TEXT char *name =
            is_text || is_a(key, py.PyLong_Type) ? python_text(py.PyObject_Str(key)) : NULL;
        if (dot && name && strncmp(name, "__", 2) != 0)
            add_object(parent, value, dot, name, "");
        else if (!dot)
            add_object(parent, value, is_text ? "[\"" : "[", name ? name : "...", is_text ? "\"]" : "]");
    }
}

static void add_sequence(const struct part *part, object *(*item_at)(object *, ssize_t))
{
    object *item;
    for (ssize_t at = 0; at < ITEMS && (item = item_at(part->value, at)); at++) {
        char number[24];
        snprintf(number, sizeof number, "%zd", at);
        add_object(part, item, "[", number, "]");
    }
}

/* From its lowest byte to its highest, whatever its strides. One of objects holds no values. */
static void add_buffer(const struct part *part, object *exporter)
{
    struct python_buffer buffer;
    if (!exporter || py.PyObject_GetBuffer(exporter, &buffer, PYTHON_BUFFER_RECORDS) != 0)
        return;
    ssize_t lowest = 0, end = buffer.strides ? buffer.item_size : buffer.size;
    for (int axis = 0; buffer.strides && axis < buffer.dimensions; axis++)
        *(buffer.strides[axis] < 0 ? &lowest : &end) += (buffer.shape[axis] - 1) * buffer.strides[axis];
    if (buffer.size && !(buffer.format && strcmp(buffer.format, "O") == 0))
        add((struct part){(uintptr_t)buffer.data + (uintptr_t)lowest, (size_t)(end - lowest),
                          .parent = part});
    py.PyBuffer_Release(&buffer);
}

static void add_contents(const struct part *part)
{
    if (is_a(part->value, py.PyDict_Type)) {
        add_items(part, part->value, NULL);
    } else if (is_a(part->value, py.PyList_Type) || is_a(part->value, py.PyTuple_Type)) {
        add_sequence(part, is_a(part->value, py.PyList_Type) ? py.PyList_GetItem : py.PyTuple_GetItem);
    } else if (python_type_has(part->value, "data_ptr") && python_type_has(part->value, "detach")) {
        /* A tensor has no buffer, but shares its memory with this array. */
        OWNED object *detached = python_call(part->value, "detach", "()"),
                     *array = python_call(detached, "numpy", "()");
        add_buffer(part, array);
    } else {
        add_buffer(part, part->value);
    }
    OWNED object *attributes =
        python_type_has(part->value, "__dict__") ? python_optional(part->value, "__dict__") : NULL;
    if (attributes && is_a(attributes, py.PyDict_Type))
        add_items(part, attributes, ".");
}

static void add_pointed_to(void *argument)
{
    const struct part *part = argument;
    const uintptr_t *words = (const uintptr_t *)part->start;
    for (size_t i = 0; part->start % sizeof *words == 0 && i < MIN(part->size, POINTER_BYTES) / sizeof *words;
         i++) {
        struct block block = words[i] ? ledger_find(words[i]) : (struct block){0};
        if (block.start)
            add((struct part){block.start, block.size, part, .hops = part->hops + 1});
    }
}

void paths_walk(object *state, object *globals)
{
    parts = libc_map(MAX_NAMED_PARTS * sizeof *parts, PROT_READ | PROT_WRITE);
    visited = libc_map(2 * sizeof *visited * MAX_NAMED_PARTS, PROT_READ | PROT_WRITE);
    part_count = 0;
    if (!parts || !visited)
        return;
    object *const roots[] = {state, globals};
    for (size_t root = 0, at = 0; root < COUNT_OF(roots); root++) {
        if (roots[root] == state)
            add_object(NULL, state, "", "ctx.state", "");
        else
            add_items(NULL, globals, "");
        for (; at < part_count; at++)
            if (parts[at].value)
                add_contents(&parts[at]);
    }
    for (size_t at = 0; at < part_count; at++)
        if (parts[at].hops < POINTER_HOPS && (parts[at].value || parts[at].hops))
            stack_protect(add_pointed_to, &parts[at]);
    py.PyErr_Clear();
}

/* Cuts a long path at its end, since its start says more. */
static void spell(const struct part *part, char *path)
{
    size_t depth = 0;
    for (const struct part *above = part; above; above = above->parent)
        depth++;
    while (depth-- > 0 && strlen(path) + sizeof part->label < PATH_SIZE) {
        const struct part *above = part;
        for (size_t i = 0; i < depth; i++)
            above = above->parent;
        stpcpy(strchr(path, '\0'), above->label);
    }
}

const char *paths_spell(size_t part, char *path)
{
    *path = '\0';
    spell(&parts[part], path);
    return path;
}

bool paths_next_buffer(size_t *part, struct buffer_part *buffer)
{
    while (*part < part_count && (parts[*part].value || parts[*part].hops))
        ++*part;
    if (*part < part_count)
        *buffer = (struct buffer_part){(unsigned char *)parts[*part].start, parts[*part].size};
    return *part < part_count;
}

/* `sought` starts as an address with no size. */
static void find_block(const struct block *block, void *sought)
{
    struct block *found = sought;
    if (!found->size && found->start - block->start < block->size)
        *found = *block;
}

void paths_record(uintptr_t address)
{
    if (sites_record_static(address))
        return;
    const struct part *part = NULL;
    for (size_t at = 0; at < part_count && !part; at++)
        part = address - parts[at].start < parts[at].size ? &parts[at] : NULL;
    char path[PATH_SIZE] = "";
    spell(part, path);
    struct block block = {.start = address};
    ledger_each(find_block, &block);
    origins_record(block.origin,
                   (struct evidence){RECORD_VARIABLE, .as.variable.is_pointed_to = part && part->hops,
                                     .texts = TEXTS(path)});
}
