/* What the files of the Python layer offer each other. Everything here needs the GIL. */
#ifndef REFERENCE_BINDINGS_H
#define REFERENCE_BINDINGS_H

#include "python/convert.h"

struct tensor_object {
    PyObject ob_base;
    struct tensor *tensor;
};

bool tensor_type_init(PyObject *module);
bool pipeline_type_init(PyObject *module);

/* Takes over the reference, even when it fails. Raises `error` if the tensor is NULL. */
PyObject *tensor_wrap(struct tensor *tensor, const struct error *error);

/* Converters for the "O&" format. The tensor is borrowed from the object. */
int parse_tensor(PyObject *object, struct tensor **tensor);
int parse_optional_tensor(PyObject *object, struct tensor **tensor);

/* Waits with the GIL released, and raises what went wrong on the scheduler thread. */
bool tensor_await(struct tensor *tensor);

/* Copies, waits, and returns a new reference; or raises and returns NULL. */
struct tensor *tensor_await_copy(struct tensor *tensor, enum device device, enum memory_format format);

PyObject *dlpack_export(PyObject *self, PyObject *args, PyObject *keywords);
PyObject *dlpack_device(PyObject *self, PyObject *unused);

extern PyMethodDef creation_functions[], operator_functions[], autograd_functions[], dlpack_functions[],
    memory_functions[];

#endif
