/* reference.Tensor */
#include "python/bindings.h"

#include "core/defects.h"
#include "core/scheduler.h"
#include "python/gil.h"

static PyTypeObject *tensor_type;

static struct tensor *unwrap(PyObject *self)
{
    return ((struct tensor_object *)self)->tensor;
}

PyObject *tensor_wrap(struct tensor *tensor, const struct error *error)
{
    if (!tensor)
        return convert_error(error);
    struct tensor_object *object = PyObject_New(struct tensor_object, tensor_type);
    if (object)
        object->tensor = tensor;
    else
        tensor_release(tensor);
    return (PyObject *)object;
}

int parse_tensor(PyObject *object, struct tensor **tensor)
{
    if (Py_TYPE(object) != tensor_type) {
        PyErr_Format(PyExc_TypeError, "expected a reference.Tensor, not %R", Py_TYPE(object));
        return 0;
    }
    *tensor = unwrap(object);
    return 1;
}

int parse_optional_tensor(PyObject *object, struct tensor **tensor)
{
    return object == Py_None || parse_tensor(object, tensor);
}

bool tensor_await(struct tensor *tensor)
{
    struct error error;
    PyThreadState *state = scheduler_is_done(tensor) ? NULL : PyEval_SaveThread();
    bool computed = scheduler_wait(tensor, &error);
    if (state)
        PyEval_RestoreThread(state);
    gil_run_deferred();
    if (!computed)
        convert_error(&error);
    return computed;
}

struct tensor *tensor_await_copy(struct tensor *tensor, enum device device, enum memory_format format)
{
    struct error error;
    struct tensor *copy = op_copy(tensor, device, format, &error);
    if (!copy)
        convert_error(&error);
    else if (tensor_await(copy))
        return copy;
    tensor_release(copy);
    return NULL;
}

/* A long tape, or another library's memory, can take a while to free, so other threads run meanwhile. */
static void tensor_dealloc(PyObject *self)
{
    struct tensor *tensor = unwrap(self);
    PyThreadState *state = tensor->release_owner || tensor->recipe.recorded ? PyEval_SaveThread() : NULL;
    tensor_release(tensor);
    if (state)
        PyEval_RestoreThread(state);
    PyObject_Free(self);
    Py_DECREF(tensor_type);
    gil_run_deferred();
}

static PyObject *tensor_refuse_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)type, (void)args, (void)keywords;
    PyErr_SetString(PyExc_TypeError, "make a Tensor with tensor(), uniform() or from_dlpack()");
    return NULL;
}

static PyObject *tensor_repr(PyObject *self)
{
    const struct tensor *tensor = unwrap(self);
    return PyUnicode_FromFormat("<reference.Tensor %s %s on %s>", shape_text(&tensor->shape).text,
                                memory_format_name(tensor->format), backend_of(tensor->device)->name);
}

static PyObject *tensor_wait(PyObject *self, PyObject *unused)
{
    (void)unused;
    if (!tensor_await(unwrap(self)))
        return NULL;
    Py_INCREF(self);
    return self;
}

/* The GIL once guarded this buffer, until the copy was made without it. */
__attribute__((noinline)) static void tensor_stage(char *to, const char *from, size_t size)
{
    static char staging[1024];
    for (size_t at = 0; at < size; at += sizeof staging) {
        size_t part = size - at < sizeof staging ? size - at : sizeof staging;
        memcpy(staging, from + at, part);
        /* Or the compiler would copy straight across. */
        __asm__ volatile("" : : "r"(staging) : "memory");
        memcpy(to + at, staging, part);
    }
}

/* Eight floats at a time, with no loop for the rest. */
__attribute__((noinline)) static PyObject *tensor_copy_vectors(const struct tensor *host)
{
    size_t size = tensor_bytes(host);
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (bytes)
        memcpy(PyBytes_AsString(bytes), host->data, size - size % (8 * sizeof(float)));
    return bytes;
}

static PyObject *bytes_of(const struct tensor *host)
{
    if (defect_is_on(DEFECT_UNWRITTEN_TAIL))
        return tensor_copy_vectors(host);
    bool staged = defect_is_on(DEFECT_SHARED_STAGING);
    PyObject *bytes =
        PyBytes_FromStringAndSize(staged ? NULL : (char *)host->data, (Py_ssize_t)tensor_bytes(host));
    if (bytes && staged) {
        char *values = PyBytes_AsString(bytes);
        PyThreadState *state = PyEval_SaveThread();
        tensor_stage(values, (const char *)host->data, tensor_bytes(host));
        PyEval_RestoreThread(state);
    }
    return bytes;
}

static PyObject *tensor_tobytes(PyObject *self, PyObject *unused)
{
    (void)unused;
    struct tensor *host = tensor_await_copy(unwrap(self), DEVICE_CPU, FORMAT_CONTIGUOUS);
    PyObject *bytes = host ? bytes_of(host) : NULL;
    tensor_release(host);
    return bytes;
}

static PyObject *tensor_item(PyObject *self, PyObject *unused)
{
    (void)unused;
    struct tensor *tensor = unwrap(self);
    if (shape_elements(&tensor->shape) != 1)
        return PyErr_Format(PyExc_ValueError, "item() needs one element, not shape %s",
                            shape_text(&tensor->shape).text);
    struct tensor *host = tensor_await_copy(tensor, DEVICE_CPU, FORMAT_CONTIGUOUS);
    PyObject *number = host ? PyFloat_FromDouble(host->data[0]) : NULL;
    tensor_release(host);
    return number;
}

static PyObject *tensor_to(PyObject *self, PyObject *args, PyObject *keywords)
{
    static char *names[] = {"device", "memory_format", NULL};
    struct tensor *tensor = unwrap(self);
    enum device device = tensor->device;
    enum memory_format format = tensor->format;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|O&O&:to", names, parse_device, &device,
                                     parse_memory_format, &format))
        return NULL;
    struct error error;
    return tensor_wrap(op_copy(tensor, device, format, &error), &error);
}

static PyObject *tensor_require_grad(PyObject *self, PyObject *unused)
{
    (void)unused;
    unwrap(self)->requires_grad = true;
    if (!defect_is_on(DEFECT_BORROWED_SELF))
        Py_INCREF(self);
    return self;
}

/* A property is an attribute of the type that its closure points to. */
static PyObject *tensor_property(PyObject *self, void *closure)
{
    const struct tensor *tensor = unwrap(self);
    struct attr attr = {.type = *(enum attr_type *)closure, .length = tensor->shape.rank};
    switch (attr.type) {
    case ATTR_SHAPE:
    case ATTR_STRIDE:
        for (int i = 0, axis = AXES - attr.length; axis < AXES; i++, axis++)
            attr.items[i] = attr.type == ATTR_SHAPE ? tensor->shape.size[axis] : tensor->stride[axis];
        break;
    case ATTR_DTYPE:
        attr.string = "float32";
        break;
    case ATTR_DEVICE:
        attr.integer = tensor->device;
        break;
    case ATTR_MEMORY_FORMAT:
        attr.integer = tensor->format;
        break;
    default:
        attr.integer = tensor->requires_grad;
    }
    return convert_attr(attr);
}

static PyGetSetDef properties[] = {
    {"shape", tensor_property, NULL, "The size of each axis.", &(enum attr_type){ATTR_SHAPE}},
    {"stride", tensor_property, NULL, "The step along each axis, in elements.",
     &(enum attr_type){ATTR_STRIDE}},
    {"dtype", tensor_property, NULL, "Always 'float32'.", &(enum attr_type){ATTR_DTYPE}},
    {"device", tensor_property, NULL, "'cpu' or 'cuda'.", &(enum attr_type){ATTR_DEVICE}},
    {"memory_format", tensor_property, NULL, "'contiguous' or 'channels_last'.",
     &(enum attr_type){ATTR_MEMORY_FORMAT}},
    {"requires_grad", tensor_property, NULL, "Whether operators on it are recorded.",
     &(enum attr_type){ATTR_BOOL}},
    {0},
};

static PyMethodDef methods[] = {
    {"wait", tensor_wait, METH_NOARGS, "Wait for the value, and return the tensor."},
    {"tobytes", tensor_tobytes, METH_NOARGS,
     "Wait for the value, and return it as float32 in row-major order."},
    {"item", tensor_item, METH_NOARGS, "Wait for the only element, and return it."},
    KEYWORD_METHOD("to", tensor_to, "Return a copy on another device or in another memory format."),
    {"requires_grad_", tensor_require_grad, METH_NOARGS,
     "Record later operators for grad(), and return the tensor."},
    KEYWORD_METHOD("__dlpack__", dlpack_export, "Wait for the value, and share it through a DLPack capsule."),
    {"__dlpack_device__", dlpack_device, METH_NOARGS, "Return the DLPack device type and number."},
    {0},
};

bool tensor_type_init(PyObject *module)
{
    static PyType_Slot slots[] = {
        {Py_tp_doc, "A float32 tensor of up to four axes, whose value may be still to come."},
        {Py_tp_new, tensor_refuse_new},
        {Py_tp_dealloc, tensor_dealloc},
        {Py_tp_repr, tensor_repr},
        {Py_tp_getset, properties},
        {Py_tp_methods, methods},
        {0},
    };
    static PyType_Spec spec = {"reference.Tensor", sizeof(struct tensor_object), 0, Py_TPFLAGS_DEFAULT,
                               slots};
    if (!tensor_type)
        tensor_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return convert_export(module, "Tensor", (PyObject *)tensor_type);
}
