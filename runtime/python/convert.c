#include "python/convert.h"

static PyObject *from_integer(const struct attr *attr)
{
    return PyLong_FromLongLong(attr->integer);
}

static PyObject *from_bool(const struct attr *attr)
{
    return PyBool_FromLong(attr->integer != 0);
}

static PyObject *from_real(const struct attr *attr)
{
    return PyFloat_FromDouble(attr->real);
}

static PyObject *from_complex(const struct attr *attr)
{
    return PyComplex_FromDoubles(attr->real, attr->imaginary);
}

static PyObject *from_string(const struct attr *attr)
{
    return PyUnicode_FromString(attr->string);
}

static PyObject *from_memory_format(const struct attr *attr)
{
    return PyUnicode_FromString(memory_format_name((enum memory_format)attr->integer));
}

static PyObject *from_device(const struct attr *attr)
{
    return PyUnicode_FromString(backend_of((enum device)attr->integer)->name);
}

/* Appends, since a free-threaded PyList_New crashes when it can't allocate its items. */
static PyObject *from_items(const struct attr *attr)
{
    PyObject *list = PyList_New(0);
    for (int i = 0; list && i < attr->length; i++) {
        PyObject *item = PyLong_FromLongLong(attr->items[i]);
        if (!item || PyList_Append(list, item) != 0)
            Py_CLEAR(list);
        Py_XDECREF(item);
    }
    return list;
}

/* Where Python's own type would not say what a value is, it gets a subclass that does. */
static const struct {
    PyObject *(*plain)(const struct attr *attr);
    const char *subclass;
    PyTypeObject *base;
} kinds[ATTR_TYPE_COUNT] = {
    [ATTR_INT32] = {from_integer, "int32", &PyLong_Type},
    [ATTR_INT64] = {from_integer, NULL, NULL},
    [ATTR_BOOL] = {from_bool, NULL, NULL},
    [ATTR_FLOAT] = {from_real, "float32", &PyFloat_Type},
    [ATTR_DOUBLE] = {from_real, NULL, NULL},
    [ATTR_COMPLEX] = {from_complex, NULL, NULL},
    [ATTR_STRING] = {from_string, NULL, NULL},
    [ATTR_DTYPE] = {from_string, "dtype", &PyUnicode_Type},
    [ATTR_MEMORY_FORMAT] = {from_memory_format, "memory_format", &PyUnicode_Type},
    [ATTR_DEVICE] = {from_device, "device", &PyUnicode_Type},
    [ATTR_SHAPE] = {from_items, "shape", &PyTuple_Type},
    [ATTR_STRIDE] = {from_items, "stride", &PyTuple_Type},
    [ATTR_INT32_LIST] = {from_items, NULL, NULL},
};

static PyObject *subclasses[ATTR_TYPE_COUNT];

bool convert_export(PyObject *module, const char *name, PyObject *object)
{
    return object && PyObject_SetAttrString(module, name, object) == 0;
}

bool convert_init(PyObject *module)
{
    for (int i = 0; i < ATTR_TYPE_COUNT; i++) {
        if (!kinds[i].subclass)
            continue;
        if (!subclasses[i])
            subclasses[i] = PyObject_CallFunction((PyObject *)&PyType_Type, "s(O){sss()}", kinds[i].subclass,
                                                  kinds[i].base, "__module__", "reference", "__slots__");
        if (!convert_export(module, kinds[i].subclass, subclasses[i]))
            return false;
    }
    return true;
}

PyObject *convert_error(const struct error *error)
{
    PyObject *type = error->kind == ERROR_MEMORY  ? PyExc_MemoryError
                     : error->kind == ERROR_VALUE ? PyExc_ValueError
                                                  : PyExc_RuntimeError;
    PyErr_SetString(type, error->message);
    return NULL;
}

/* Py_RETURN_NONE of newer headers skips the count, which older interpreters need. */
PyObject *convert_none(void)
{
    Py_IncRef(Py_None);
    return Py_None;
}

/* PyObject_GetAttrString would leave a new copy of the name in Python's method cache on each call. */
PyObject *convert_member(PyObject *object, const char *name)
{
    PyObject *interned = PyUnicode_InternFromString(name);
    PyObject *member = interned ? PyObject_GetAttr(object, interned) : NULL;
    Py_XDECREF(interned);
    return member;
}

PyObject *convert_attr(struct attr attr)
{
    PyObject *plain = kinds[attr.type].plain(&attr);
    if (!plain || !subclasses[attr.type])
        return plain;
    PyObject *typed = PyObject_CallFunctionObjArgs(subclasses[attr.type], plain, NULL);
    Py_DECREF(plain);
    return typed;
}

PyObject *convert_attrs(const struct attrs *attrs)
{
    PyObject *dict = PyDict_New();
    for (int i = 0; dict && i < attrs_count(attrs); i++) {
        PyObject *value = convert_attr(attrs->items[i]);
        if (!value || PyDict_SetItemString(dict, attrs->items[i].name, value) != 0)
            Py_CLEAR(dict);
        Py_XDECREF(value);
    }
    return dict;
}

int parse_shape(PyObject *object, struct shape *shape)
{
    Py_ssize_t rank = PySequence_Size(object);
    int64_t sizes[AXES];
    for (int i = 0; i < rank && i < AXES && !PyErr_Occurred(); i++) {
        PyObject *item = PySequence_GetItem(object, i);
        sizes[i] = item ? PyLong_AsLongLong(item) : -1;
        Py_XDECREF(item);
    }
    struct error error;
    if (!PyErr_Occurred() && !shape_make(shape, rank < INT_MAX ? (int)rank : INT_MAX, sizes, &error))
        convert_error(&error);
    return !PyErr_Occurred();
}

int parse_pair(PyObject *object, struct pair *pair)
{
    if (PySequence_Check(object))
        return PyArg_Parse(object, "(ii)", &pair->y, &pair->x);
    return PyArg_Parse(object, "i", &pair->y) && PyArg_Parse(object, "i", &pair->x);
}

static bool is_named(PyObject *object, const char *name)
{
    return PyUnicode_Check(object) && PyUnicode_CompareWithASCIIString(object, name) == 0;
}

int parse_device(PyObject *object, enum device *device)
{
    for (enum device known = 0; known < DEVICE_COUNT; known++)
        if (is_named(object, backend_of(known)->name)) {
            *device = known;
            return 1;
        }
    if (object != Py_None)
        PyErr_Format(PyExc_ValueError, "unknown device %R; use 'cpu' or 'cuda'", object);
    return object == Py_None;
}

int parse_memory_format(PyObject *object, enum memory_format *format)
{
    for (enum memory_format known = 0; known < FORMAT_COUNT; known++)
        if (is_named(object, memory_format_name(known))) {
            *format = known;
            return 1;
        }
    if (object != Py_None)
        PyErr_Format(PyExc_ValueError, "unknown memory format %R; use 'contiguous' or 'channels_last'",
                     object);
    return object == Py_None;
}
