/* Between Python's objects and the runtime's values. Everything here needs the GIL. */
#ifndef REFERENCE_CONVERT_H
#define REFERENCE_CONVERT_H

#include <Python.h>

#include "ops/op.h"

/* A row of a method table, for a function that takes keywords. */
#define KEYWORD_METHOD(name, function, doc)                                                                  \
    {                                                                                                        \
        name, (PyCFunction)(void (*)(void))(function), METH_VARARGS | METH_KEYWORDS, doc                     \
    }

/* Creates the types that name attribute values, such as `shape` and `dtype`. */
bool convert_init(PyObject *module);

/* Adds the object to the module, and keeps the caller's reference. Fails if it is NULL. */
bool convert_export(PyObject *module, const char *name, PyObject *object);

/* Raises the matching exception and returns NULL. */
PyObject *convert_error(const struct error *error);

/* These return new references. */
PyObject *convert_none(void);
PyObject *convert_member(PyObject *object, const char *name);
PyObject *convert_attr(struct attr attr);
PyObject *convert_attrs(const struct attrs *attrs);

/* Converters for the "O&" format. None leaves a device or a memory format as it is. */
int parse_shape(PyObject *object, struct shape *shape);
int parse_pair(PyObject *object, struct pair *pair); /* one int, or two */
int parse_device(PyObject *object, enum device *device);
int parse_memory_format(PyObject *object, enum memory_format *format);

#endif
