#include "probe/races/paths.h"

#include "probe/races/ledger.h"
#include "probe/races/sites.h"
#include "probe/recording/evidence.h"
#include "probe/recording/tally.h"
#include "util/seeds.h"

/* A tensor's values are three pointers from its object. Only the start of a block is likely to have any. */
enum { POINTER_HOPS = 4, POINTER_BYTES = 2048, ITEMS = 1000, TRIES = 64, PATH_SIZE = 512 };

/* The table is also the queue of a search by breadth, so the first part that holds an address is the nearest.
 */
static struct part {
    uintptr_t start;
    size_t size;
    const struct part *parent;
    object *value;  /* until the walk ends; NULL for a buffer or a native block */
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

static void add_contents(const struct part *part)
{
    struct python_buffer buffer;
    if (is_a(part->value, py.PyDict_Type)) {
        add_items(part, part->value, NULL);
    } else if (is_a(part->value, py.PyList_Type) || is_a(part->value, py.PyTuple_Type)) {
        add_sequence(part, is_a(part->value, py.PyList_Type) ? py.PyList_GetItem : py.PyTuple_GetItem);
    } else if (py.PyObject_GetBuffer(part->value, &buffer, PYTHON_BUFFER_RECORDS) == 0) {
        add((struct part){(uintptr_t)buffer.data, (size_t)buffer.size, .parent = part});
        py.PyBuffer_Release(&buffer);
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
        const struct ledger_entry *block = words[i] ? ledger_starting_at(words[i]) : NULL;
        if (block)
            add((struct part){block->start, block->size, part, .hops = part->hops + 1});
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
    for (size_t at = 0; at < part_count; at++)
        py.Py_DecRef(parts[at].value);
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

void paths_record(uintptr_t address)
{
    if (sites_record_static(address))
        return;
    const struct part *part = NULL;
    for (size_t at = 0; at < part_count && !part; at++)
        part = address - parts[at].start < parts[at].size ? &parts[at] : NULL;
    char path[PATH_SIZE] = "";
    spell(part, path);
    /* Small objects are in no block of their own. */
    const struct ledger_entry *block = part && part->value ? NULL : ledger_holding(address);
    struct stack stack = block ? stack_of_saved(block->frames, MAX_BLOCK_FRAMES) : (struct stack){0};
    evidence_write(RECORD_VARIABLE, .as.variable.is_pointed_to = part && part->hops, .stack = &stack,
                   .texts = TEXTS(path));
}
