#include "probe/workload/nesting.h"

#include "util/seeds.h"

enum { KEY_BYTES = 48, DENSE_ELEMENTS = 1 << 22 };

static bool is_array(object *given)
{
    return python_type_has(given, "__array__") || python_type_has(given, "__dlpack__") ||
           python_type_has(given, "__array_interface__");
}

static bool is_plain(object *given)
{
    return given == py._Py_NoneStruct || python_is(given, py.PyLong_Type) ||
           python_is(given, py.PyFloat_Type) || python_is(given, py.PyUnicode_Type);
}

static bool has_buffer(object *given)
{
    struct python_buffer buffer;
    bool has = py.PyObject_GetBuffer(given, &buffer, PYTHON_BUFFER_RECORDS) == 0;
    if (has)
        py.PyBuffer_Release(&buffer);
    py.PyErr_Clear();
    return has;
}

const char *nesting_densifier(object *given)
{
    if (python_type_has(given, "tocoo"))
        return "toarray";
    if (python_type_has(given, "todense"))
        return "todense";
    OWNED_TEXT char *layout =
        python_type_has(given, "to_dense") ? python_text(python_optional(given, "layout")) : NULL;
    return layout && (strstr(layout, "sparse") || strstr(layout, "mkldnn")) ? "to_dense" : NULL;
}

static bool is_too_large_to_be_dense(object *sparse)
{
    OWNED object *shape = python_optional(sparse, "shape");
    double elements = 1;
    for (ssize_t axis = 0; shape && axis < py.PySequence_Size(shape); axis++) {
        OWNED object *length = py.PySequence_GetItem(shape, axis);
        elements *= length ? py.PyFloat_AsDouble(length) : 0;
    }
    py.PyErr_Clear();
    return elements > DENSE_ELEMENTS;
}

/* Takes the reference. */
static object *names_of(object *fields)
{
    OWNED object *owned = fields, *names = owned ? python_build("[]") : NULL;
    for (ssize_t i = 0; names && i < py.PySequence_Size(fields); i++) {
        OWNED object *field = py.PySequence_GetItem(fields, i), *name = python_attribute(field, "name");
        OWNED object *added = name ? python_call(names, "append", "(O)", name) : NULL;
        if (!added)
            return NULL;
    }
    return names ? python_build("O", names) : NULL;
}

/* A new sequence of all its fields' names, or NULL. */
static object *field_names(object *given)
{
    static const char *const lists[] = {"_fields", "__pydantic_fields__", "__struct_fields__"};
    OWNED object *type = py.PyObject_Type(given);
    /* Its own list also has class variables, and arguments that are not kept. */
    if (python_type_has(given, "__dataclass_fields__"))
        return names_of(python_call_in("dataclasses", "fields", "(O)", given));
    if (python_type_has(given, "__attrs_attrs__"))
        return names_of(python_attribute(type, "__attrs_attrs__"));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (python_type_has(given, lists[i]))
            return python_attribute(type, lists[i]);
    /* Of any other class it may name only some. */
    if (python_is(given, py.PyTuple_Type) && python_type_has(given, "__match_args__"))
        return python_attribute(type, "__match_args__");
    OWNED_TEXT char *name = python_type_name(given);
    return strcmp(name, "SimpleNamespace") == 0 ? python_attribute(given, "__dict__") : NULL;
}

enum nesting nesting_of(object *given)
{
    if (is_plain(given))
        return NESTING_NONE;
    if (python_is(given, py.PyList_Type))
        return NESTING_SEQUENCE;
    if (nesting_densifier(given))
        return is_too_large_to_be_dense(given) ? NESTING_SPARSE : NESTING_NONE;
    if (python_type_has(given, "iloc"))
        return python_type_has(given, "columns") ? NESTING_FRAME : NESTING_SERIES;
    if (is_array(given) || has_buffer(given))
        return python_type_has(given, "filled") && python_type_has(given, "mask") ? NESTING_MASKED
                                                                                  : NESTING_NONE;
    /* Before its fields, since those of transformers' outputs that are None are not among its keys. */
    if (python_type_has(given, "keys") && python_type_has(given, "items"))
        return NESTING_MAPPING;
    OWNED object *fields = field_names(given);
    if (python_is(given, py.PyTuple_Type))
        return fields ? NESTING_NAMED_TUPLE : NESTING_SEQUENCE;
    if (fields)
        return NESTING_FIELDS;
    if (python_type_has(given, "issubset"))
        return NESTING_SET;
    /* Not an iterator, which reading would use up. */
    return python_type_has(given, "__len__") && python_type_has(given, "__iter__") &&
                   !python_type_has(given, "__next__")
               ? NESTING_SEQUENCE
               : NESTING_NONE;
}

static object *key_text(object *key, int depth);

/* A set's own order changes with the process's hash seed. */
static object *members_text(object *key, bool is_set, int depth)
{
    OWNED object *members = py.PySequence_List(key), *texts = members ? python_build("[]") : NULL;
    for (ssize_t i = 0; texts && i < py.PySequence_Size(members); i++) {
        OWNED object *text = key_text(py.PyList_GetItem(members, i), depth + 1);
        OWNED object *added = text ? python_call(texts, "append", "(O)", text) : NULL;
        if (!added)
            return NULL;
    }
    OWNED object *ordered =
        texts ? python_call_in("builtins", is_set ? "sorted" : "list", "(O)", texts) : NULL;
    OWNED object *comma = ordered ? python_build("s", ", ") : NULL;
    OWNED object *joined = comma ? python_call(comma, "join", "(O)", ordered) : NULL;
    const char *form = is_set ? "{%U}" : joined && py.PySequence_Size(ordered) == 1 ? "(%U,)" : "(%U)";
    return joined ? py.PyUnicode_FromFormat(form, joined) : NULL;
}

/* The same in every process and environment, or NULL with an exception. */
static object *key_text(object *key, int depth)
{
    bool is_set = python_type_has(key, "issubset");
    if (depth < MAX_DIMENSIONS && (is_set || python_is(key, py.PyTuple_Type)))
        return members_text(key, is_set, depth);
    /* NumPy's own texts and numbers have another repr in each major release. */
    OWNED object *plain = python_type_has(key, "item") ? python_call(key, "item", "()") : NULL;
    py.PyErr_Clear();
    OWNED object *text = py.PyObject_Repr(plain ? plain : key);
    if (!text)
        return NULL;
    OWNED_TEXT char *words = python_text(python_build("O", text));
    if (words[0] != '<' || !strstr(words, " at 0x"))
        return python_build("O", text);
    OWNED_TEXT char *type = python_type_name(key);
    return py.PyErr_Format(*py.type_error, "ctx.output: a key of type %s has no name but its address", type);
}

char *nesting_name_key(object *key)
{
    bool is_text = python_is(key, py.PyUnicode_Type);
    OWNED object *is_word = is_text ? python_call(key, "isidentifier", "()") : NULL;
    py.PyErr_Clear();
    bool dotted = is_word && py.PyObject_IsTrue(is_word);
    object *whole = dotted ? python_build("O", key) : key_text(key, 0);
    if (!whole)
        return NULL;
    OWNED_TEXT char *text = python_text(whole);
    char tail[16] = "", *name = NULL;
    size_t length = strlen(text);
    if (length > KEY_BYTES) {
        snprintf(tail, sizeof tail, "...%08x", (unsigned)hash_text(0, text));
        for (length = KEY_BYTES; (text[length] & 0xc0) == 0x80;)
            length--;
    }
    if (asprintf(&name, "%s%.*s%s%s", dotted ? "." : "[", (int)length, text, tail, dotted ? "" : "]") < 0)
        abort();
    return name;
}

/* Takes the reference to `part`. A frame may have two columns of one name. */
static bool add(object *parts, const char *name, object *part)
{
    OWNED object *owned = part, *key = part ? python_build("s", name) : NULL;
    for (int number = 2; key && py.PyDict_GetItem(parts, key); number++) {
        py.Py_DecRef(key);
        key = py.PyUnicode_FromFormat("%s#%d", name, number);
    }
    return key && py.PyDict_SetItem(parts, key, owned) == 0;
}

static bool add_items(object *parts, object *given, enum nesting nesting)
{
    bool by_field = nesting == NESTING_FIELDS || nesting == NESTING_NAMED_TUPLE;
    bool by_key = nesting == NESTING_MAPPING || nesting == NESTING_FRAME;
    OWNED object *source = by_field ? field_names(given)
                           : by_key ? python_call(given, "items", "()")
                                    : python_build("O", given);
    OWNED object *items = source ? py.PySequence_List(source) : NULL;
    bool ok = items != NULL;
    for (ssize_t i = 0; ok && i < py.PySequence_Size(items); i++) {
        object *item = py.PyList_GetItem(items, i);
        OWNED object *key = by_key                        ? py.PySequence_GetItem(item, 0)
                            : nesting == NESTING_SEQUENCE ? python_build("n", i)
                                                          : python_build("O", item);
        OWNED_TEXT char *name = key ? nesting_name_key(key) : NULL;
        OWNED object *part = !name                         ? NULL
                             : by_key                      ? py.PySequence_GetItem(item, 1)
                             : by_field                    ? py.PyObject_GetAttr(given, key)
                             : nesting == NESTING_SEQUENCE ? python_build("O", item)
                                                           : python_build("{}");
        ok = part &&
             add(parts, name,
                 nesting == NESTING_FRAME ? python_call(part, "to_numpy", "()") : python_build("O", part));
    }
    return ok;
}

static bool add_labels(object *parts, const char *name, object *given, const char *axis)
{
    OWNED object *labels = python_attribute(given, axis);
    return add(parts, name, python_call(labels, "to_numpy", "()"));
}

/* What lies under the mask is no part of the result. */
static bool add_masked(object *parts, object *given)
{
    OWNED object *type = python_attribute(given, "dtype");
    OWNED object *zero = type ? python_call_in("numpy", "zeros", "(()O)", type) : NULL;
    return zero && add(parts, ".mask", python_call_in("numpy.ma", "getmaskarray", "(O)", given)) &&
           add(parts, ".data", python_call(given, "filled", "(O)", zero));
}

/* Through these calls in turn, each on what the last gave, or on the same where that was None. */
static object *call_each(object *given, const char *const *methods)
{
    object *now = python_build("O", given);
    for (; now && *methods; methods++) {
        object *next = python_call(now, *methods, "()");
        py.Py_DecRef(next == py._Py_NoneStruct ? next : now);
        now = next == py._Py_NoneStruct ? now : next;
    }
    return now;
}

/* In one canonical order, whatever its format. */
static bool add_sparse(object *parts, object *given)
{
    static const char *const scipy[] = {"tocsr", "copy", "sum_duplicates", "eliminate_zeros", "tocoo", NULL};
    static const char *const torch[] = {"detach", "to_sparse_coo", "coalesce", NULL};
    bool is_scipy = python_type_has(given, "tocoo");
    OWNED object *sorted = call_each(given, is_scipy ? scipy : torch);
    return sorted && add(parts, ".shape", python_attribute(sorted, "shape")) &&
           add(parts, ".indices", python_call(sorted, is_scipy ? "nonzero" : "indices", "()")) &&
           add(parts, ".values",
               is_scipy ? python_attribute(sorted, "data") : python_call(sorted, "values", "()"));
}

static bool add_parts(object *parts, object *given, enum nesting nesting)
{
    switch (nesting) {
    case NESTING_MASKED:
        return add_masked(parts, given);
    case NESTING_SPARSE:
        return add_sparse(parts, given);
    case NESTING_SERIES:
        return add_labels(parts, ".<index>", given, "index") &&
               add(parts, ".values", python_call(given, "to_numpy", "()"));
    case NESTING_FRAME:
        return add_labels(parts, ".<index>", given, "index") &&
               add_labels(parts, ".<columns>", given, "columns") && add_items(parts, given, nesting);
    default:
        return add_items(parts, given, nesting);
    }
}

object *nesting_parts(object *given, enum nesting nesting)
{
    OWNED object *parts = python_build("{}");
    return parts && add_parts(parts, given, nesting) ? python_build("O", parts) : NULL;
}

static bool holds_array(object *given, int depth)
{
    enum nesting nesting = nesting_of(given);
    /* NumPy's scalars have no length, and their text is whole. */
    if (nesting == NESTING_NONE)
        return !is_plain(given) &&
               (nesting_densifier(given) || (is_array(given) && python_type_has(given, "__len__")));
    if (nesting >= NESTING_MASKED)
        return true;
    OWNED object *parts = depth < MAX_DIMENSIONS ? nesting_parts(given, nesting) : NULL;
    OWNED object *items = parts ? py.PyMapping_Items(parts) : NULL;
    py.PyErr_Clear();
    for (ssize_t i = 0; items && i < py.PySequence_Size(items); i++)
        if (holds_array(py.PyTuple_GetItem(py.PyList_GetItem(items, i), 1), depth + 1))
            return true;
    return false;
}

bool nesting_holds_array(object *given)
{
    return holds_array(given, 0);
}
