/* reference.tensor and reference.uniform */
#include "python/bindings.h"

#include "core/defects.h"
#include "python/gil.h"

static void borrowed_bytes_delete(void *bytes)
{
    struct gil_hold hold;
    if (!gil_acquire(&hold))
        return;
    Py_DECREF((PyObject *)bytes);
    gil_release(&hold);
}

/* The limited API of 3.8 has no buffers, so a memoryview reads them. */
static PyObject *float_bytes(PyObject *data)
{
    PyObject *view = PyMemoryView_FromObject(data);
    PyObject *format = view ? convert_member(view, "format") : NULL;
    PyObject *bytes = NULL;
    if (format && (PyUnicode_CompareWithASCIIString(format, "f") == 0 ||
                   PyUnicode_CompareWithASCIIString(format, "B") == 0))
        bytes = PyBytes_FromObject(data);
    else if (format)
        PyErr_Format(PyExc_TypeError, "the data must be float32 or raw bytes, not of format %R", format);
    Py_XDECREF(format);
    if (!defect_is_on(DEFECT_KEPT_VIEW))
        Py_XDECREF(view);
    return bytes;
}

/* Returns a tensor that reads the data in place, or raises. */
static struct tensor *borrow_data(PyObject *data, const struct shape *shape)
{
    PyObject *bytes = float_bytes(data);
    if (!bytes)
        return NULL;
    struct error error;
    struct tensor *tensor = NULL;
    int64_t stride[AXES];
    shape_strides(shape, FORMAT_CONTIGUOUS, stride);
    size_t given = (size_t)PyBytes_Size(bytes), needed = (size_t)shape_elements(shape) * sizeof(float);
    if (given == needed)
        tensor = tensor_borrow(DEVICE_CPU, shape, stride, (float *)PyBytes_AsString(bytes), &error);
    else
        error_set(&error, ERROR_VALUE, "shape %s needs %zu bytes, not %zu", shape_text(shape).text, needed,
                  given);
    if (!tensor) {
        Py_DECREF(bytes);
        convert_error(&error);
        return NULL;
    }
    tensor->release_owner = borrowed_bytes_delete;
    tensor->owner = bytes;
    return tensor;
}

static PyObject *reference_tensor(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    static char *names[] = {"data", "shape", "device", "memory_format", NULL};
    PyObject *data;
    struct shape shape;
    enum device device = DEVICE_CPU;
    enum memory_format format = FORMAT_CONTIGUOUS;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "OO&|O&O&:tensor", names, &data, parse_shape, &shape,
                                     parse_device, &device, parse_memory_format, &format))
        return NULL;
    struct tensor *borrowed = borrow_data(data, &shape);
    if (!borrowed)
        return NULL;
    /* After the wait ours is the last reference, so the deleter runs on this thread. */
    struct tensor *converted = tensor_await_copy(borrowed, device, format);
    tensor_release(borrowed);
    return converted ? tensor_wrap(converted, NULL) : NULL;
}

static PyObject *reference_uniform(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    static char *names[] = {"shape", "seed", "low", "high", "device", NULL};
    struct shape shape;
    unsigned long long seed = 0;
    float low = -1.0F, high = 1.0F;
    enum device device = DEVICE_CPU;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&|KffO&:uniform", names, parse_shape, &shape, &seed,
                                     &low, &high, parse_device, &device))
        return NULL;
    struct error error;
    return tensor_wrap(op_apply(call_uniform(&shape, seed, low, high, device), NULL, NULL, NULL, &error),
                       &error);
}

PyMethodDef creation_functions[] = {
    KEYWORD_METHOD("tensor", reference_tensor,
                   "Copy a buffer of float32, in row-major order, into a new tensor."),
    KEYWORD_METHOD("uniform", reference_uniform,
                   "Return a tensor of random values that depend on the seed alone."),
    {0},
};
