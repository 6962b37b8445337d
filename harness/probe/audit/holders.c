#include "probe/audit/holders.h"

enum { LONGEST_WAY = 32, SEARCHED_ITEMS = 1 << 16 };

static bool is_a(const struct node *node, object *type)
{
    OWNED object *own = node && node->value ? py.PyObject_Type(node->value) : NULL;
    return own && py.PyType_IsSubtype(own, type);
}

static void append(char *path, const char *opening, object *name, const char *closing)
{
    OWNED_TEXT char *text = python_text(python_build("O", name));
    size_t used = strlen(path);
    snprintf(path + used, LEAK_TEXT - used, "%s%.*s%s", opening + (!used && *opening == '.'),
             MAX_SHOWN_CHARACTERS, text, closing);
}

/* Borrowed. Only a text or a number is given, since to print another would run the workload's code. */
static object *key_of(object *dictionary, const object *sought)
{
    object *key, *value;
    for (ssize_t at = 0; dictionary && at < SEARCHED_ITEMS && py.PyDict_Next(dictionary, &at, &key, &value);)
        if (value == sought)
            return python_type_is(key, "str int") ? key : NULL;
    return NULL;
}

static object *attributes_of(const struct node *node)
{
    return node && node->value && python_type_has(node->value, "__dict__")
               ? python_optional(node->value, "__dict__")
               : NULL;
}

static void append_step(char *path, const struct node *node)
{
    const struct node *parent = node->parent;
    if (is_a(parent, py.PyList_Type) || is_a(parent, py.PyTuple_Type)) {
        object *(*item_at)(object *, ssize_t) =
            is_a(parent, py.PyList_Type) ? py.PyList_GetItem : py.PyTuple_GetItem,
                                     *item;
        ssize_t at = 0;
        while ((item = item_at(parent->value, at)) && item != node->value)
            at++;
        py.PyErr_Clear();
        OWNED object *index = item ? python_build("n", at) : NULL;
        if (index)
            append(path, "[", index, "]");
        return;
    }
    bool in_dictionary = is_a(parent, py.PyDict_Type);
    OWNED object *attributes = attributes_of(in_dictionary ? parent->parent : parent);
    object *key = key_of(in_dictionary ? parent->value : attributes, node->value);
    if (key && (!in_dictionary || attributes == parent->value || parent->root == ROOT_GLOBALS ||
                is_a(parent->parent, py.PyType_Type)))
        append(path, ".", key, "");
    else if (key)
        append(path, python_type_is(key, "str") ? "[\"" : "[", key, python_type_is(key, "str") ? "\"]" : "]");
}

static void spell(struct leak *leak, const struct node *node)
{
    const struct node *way[LONGEST_WAY];
    size_t length = 0;
    /* A long way loses its end. */
    for (; node->parent; node = node->parent)
        way[length++ % LONGEST_WAY] = node;
    OWNED object *name = node->root == ROOT_MODULE ? python_optional(node->value, "__name__") : NULL;
    if (name)
        append(leak->path, "", name, "");
    else if (node->root == ROOT_STATE)
        snprintf(leak->path, sizeof leak->path, "ctx.state");
    leak->static_holder = node->address;
    for (size_t i = 0; node->root <= ROOT_MODULE && i < MIN(length, LONGEST_WAY) &&
                       !way[(length - 1 - i) % LONGEST_WAY]->by_pointer;
         i++)
        append_step(leak->path, way[(length - 1 - i) % LONGEST_WAY]);
}

/* 0 where it is no cache with a limit. */
static int64_t bound_of(object *value)
{
    OWNED object *info =
        python_type_is(value, "_lru_cache_wrapper") ? python_call(value, "cache_info", "()") : NULL;
    OWNED object *bound = info                             ? python_optional(info, "maxsize")
                          : python_type_is(value, "deque") ? python_optional(value, "maxlen")
                                                           : NULL;
    int64_t limit = bound && bound != py._Py_NoneStruct ? py.PyLong_AsLongLong(bound) : 0;
    py.PyErr_Clear();
    return MAX(limit, 0);
}

void holders_describe(struct leak *leak, const struct node *holder, const struct node *first)
{
    leak->is.holding = holder->value ? HOLDING_PYTHON : HOLDING_NATIVE;
    for (const struct node *node = first; node != holder; node = node->parent)
        leak->is.holding = node->by_pointer && !is_a(holder, py.PyDict_Type) && !is_a(holder, py.PyList_Type)
                               ? HOLDING_NATIVE
                               : leak->is.holding;
    /* A cache keeps its entries in a dictionary of its own. */
    if (holder->parent && holder->parent->value &&
        python_type_is(holder->parent->value, "_lru_cache_wrapper"))
        holder = holder->parent;
    leak->is.bound = holder->value ? (uint64_t)bound_of(holder->value) : 0;
    if (leak->is.bound)
        leak->is.holding = HOLDING_BOUNDED;
    OWNED_TEXT char *type = holder->value ? python_type_name(holder->value) : NULL;
    snprintf(leak->holder_type, sizeof leak->holder_type, "%s", type ? type : "");
    spell(leak, holder);
    py.PyErr_Clear();
}

void holders_name(struct leak *leak, const struct heap_graph *graph, const object *value)
{
    for (size_t at = 1; at < graph->node_count; at++) {
        if (graph->nodes[at].value == value && !graph->nodes[at].by_pointer)
            spell(leak, &graph->nodes[at]);
        if (graph->nodes[at].value == value)
            break;
    }
    leak->static_holder = 0;
    py.PyErr_Clear();
}
