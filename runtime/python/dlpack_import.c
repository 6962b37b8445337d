/* reference.from_dlpack: borrowing a tensor from another library. */
#include "python/bindings.h"

#include "python/dlpack.h"
#include "python/gil.h"

struct borrowing {
    DLManagedTensor *managed;
    struct deferred deferred;
};

static void foreign_delete(void *argument)
{
    struct borrowing *borrowing = argument;
    if (borrowing->managed->deleter)
        borrowing->managed->deleter(borrowing->managed);
    PyMem_Free(borrowing);
}

/* Another library's deleter may take the GIL, or may assume it, so it runs where the GIL is held. */
static void foreign_release(void *owner)
{
    struct borrowing *borrowing = owner;
    borrowing->deferred = (struct deferred){.run = foreign_delete, .argument = borrowing};
    gil_defer(&borrowing->deferred);
}

static void imported_release(void *owner)
{
    DLManagedTensor *managed = owner;
    managed->deleter(managed);
}

static struct tensor *borrow(const DLTensor *source, struct error *error)
{
    enum device device = source->device.device_type == kDLCUDA ? DEVICE_CUDA : DEVICE_CPU;
    float *data = (float *)((char *)source->data + source->byte_offset);
    struct shape shape;
    if (source->device.device_type != kDLCPU && (device != DEVICE_CUDA || source->device.device_id != 0))
        error_set(error, ERROR_VALUE,
                  "from_dlpack: the tensor is on neither the CPU nor the first CUDA device");
    else if (source->dtype.code != kDLFloat || source->dtype.bits != 32 || source->dtype.lanes != 1)
        error_set(error, ERROR_VALUE, "from_dlpack: the data type must be float32");
    else if ((uintptr_t)data % _Alignof(float) != 0)
        error_set(error, ERROR_VALUE, "from_dlpack: the data is not aligned");
    else if (backend_check(device, error) && shape_make(&shape, source->ndim, source->shape, error)) {
        int64_t stride[AXES];
        shape_strides(&shape, FORMAT_CONTIGUOUS, stride);
        for (int i = 0; source->strides && i < shape.rank; i++)
            stride[AXES - shape.rank + i] = source->strides[i];
        return tensor_borrow(device, &shape, stride, data, error);
    }
    return NULL;
}

static PyObject *consume(PyObject *capsule)
{
    if (!PyCapsule_IsValid(capsule, DLPACK_CAPSULE))
        return PyErr_Format(PyExc_ValueError, "from_dlpack: expected an unused DLPack capsule, not %R",
                            capsule);
    DLManagedTensor *managed = PyCapsule_GetPointer(capsule, DLPACK_CAPSULE);
    struct error error;
    struct tensor *tensor = borrow(&managed->dl_tensor, &error);
    if (!tensor)
        return convert_error(&error);
    if (managed->deleter == dlpack_delete) {
        tensor->owner = managed;
        tensor->release_owner = imported_release;
    } else {
        struct borrowing *borrowing = PyMem_Malloc(sizeof *borrowing);
        if (!borrowing) {
            tensor_release(tensor);
            return PyErr_NoMemory();
        }
        borrowing->managed = managed;
        tensor->owner = borrowing;
        tensor->release_owner = foreign_release;
    }
    PyCapsule_SetName(capsule, DLPACK_USED_CAPSULE);
    return tensor_wrap(tensor, NULL);
}

static PyObject *call_method(PyObject *object, const char *name, PyObject *keywords)
{
    PyObject *method = convert_member(object, name);
    PyObject *args = method ? PyTuple_New(0) : NULL;
    PyObject *result = args ? PyObject_Call(method, args, keywords) : NULL;
    Py_XDECREF(args);
    Py_XDECREF(method);
    return result;
}

/* A producer on the GPU is told our stream, and makes it wait for the value. */
static PyObject *request_capsule(PyObject *producer)
{
    int type, number;
    PyObject *device = call_method(producer, "__dlpack_device__", NULL);
    bool parsed = device && PyArg_Parse(device, "(ii)", &type, &number);
    Py_XDECREF(device);
    if (!parsed)
        return NULL;
    if (type != kDLCUDA)
        return call_method(producer, "__dlpack__", NULL);

    struct error error;
    intptr_t stream;
    if (!backend_check(DEVICE_CUDA, &error) || !cuda_backend.own_stream(&stream, &error))
        return convert_error(&error);
    PyObject *keywords = Py_BuildValue("{sn}", "stream", (Py_ssize_t)stream);
    PyObject *capsule = keywords ? call_method(producer, "__dlpack__", keywords) : NULL;
    Py_XDECREF(keywords);
    return capsule;
}

static PyObject *reference_from_dlpack(PyObject *module, PyObject *source)
{
    (void)module;
    if (PyCapsule_CheckExact(source))
        return consume(source);
    PyObject *capsule = request_capsule(source);
    PyObject *tensor = capsule ? consume(capsule) : NULL;
    Py_XDECREF(capsule);
    return tensor;
}

PyMethodDef dlpack_functions[] = {
    {"from_dlpack", reference_from_dlpack, METH_O,
     "Share the memory of a float32 array, or of a DLPack capsule."},
    {0},
};
