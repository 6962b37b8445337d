/* Tensor.__dlpack__: lending a tensor to another library. */
#include "python/bindings.h"

#include "core/defects.h"
#include "core/scheduler.h"
#include "python/dlpack.h"
#include "python/gil.h"

enum { STREAM_UNSYNCHRONISED = -1, STREAM_LEGACY_DEFAULT = 1 };

/* Lives inside a bytearray, so that Python's memory tools account for it. */
struct loan {
    DLManagedTensor managed;
    int64_t shape[AXES], strides[AXES];
    struct tensor *tensor;
    PyObject *storage;
    struct deferred deferred;
};

static DLDevice device_of(enum device device)
{
    return (DLDevice){device == DEVICE_CUDA ? kDLCUDA : kDLCPU, 0};
}

static void storage_release(void *storage)
{
    Py_DECREF((PyObject *)storage);
}

__attribute__((noinline)) void dlpack_delete(DLManagedTensor *managed)
{
    struct loan *loan = managed->manager_ctx;
    PyObject *storage = loan->storage;
    tensor_release(loan->tensor);

    /* The mistake: taking it that the consumer holds the GIL. */
    struct gil_hold hold;
    bool locking = !defect_is_on(DEFECT_UNLOCKED_DELETER);
    if (locking && !gil_acquire(&hold)) {
        loan->deferred = (struct deferred){.run = storage_release, .argument = storage};
        gil_defer(&loan->deferred);
        return;
    }
    Py_DECREF(storage);
    if (locking)
        gil_release(&hold);
}

/* A consumer renames the capsule when it takes over the duty of calling the deleter. */
static void capsule_delete(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, DLPACK_CAPSULE))
        dlpack_delete(PyCapsule_GetPointer(capsule, DLPACK_CAPSULE));
}

static PyObject *capsule_new(struct tensor *tensor)
{
    /* In two steps: when one step runs out of memory, CPython frees a half-made bytearray. */
    PyObject *storage = PyByteArray_FromStringAndSize(NULL, 0);
    if (!storage || PyByteArray_Resize(storage, sizeof(struct loan)) != 0) {
        Py_XDECREF(storage);
        return NULL;
    }
    struct loan *loan = (struct loan *)PyByteArray_AsString(storage);
    *loan = (struct loan){.tensor = tensor_retain(tensor), .storage = storage};
    int rank = tensor->shape.rank;
    for (int i = 0; i < rank; i++) {
        loan->shape[i] = tensor->shape.size[AXES - rank + i];
        loan->strides[i] = tensor->stride[AXES - rank + i];
    }
    loan->managed.dl_tensor = (DLTensor){
        .data = tensor->data,
        .device = device_of(tensor->device),
        .ndim = rank,
        .dtype = {kDLFloat, 32, 1},
        .shape = loan->shape,
        .strides = loan->strides,
    };
    loan->managed.manager_ctx = loan;
    loan->managed.deleter = dlpack_delete;
    tensor->shared = true;
    PyObject *capsule = PyCapsule_New(&loan->managed, DLPACK_CAPSULE, capsule_delete);
    if (!capsule)
        dlpack_delete(&loan->managed);
    return capsule;
}

/* On a device it is the consumer's stream that waits for the value, not the host. */
static bool make_visible(struct tensor *tensor, PyObject *given)
{
    const struct backend *backend = backend_of(tensor->device);
    if (!backend->hand_over)
        return tensor_await(tensor);
    Py_ssize_t stream = given == Py_None ? STREAM_LEGACY_DEFAULT : PyLong_AsSsize_t(given);
    if (PyErr_Occurred())
        return false;
    struct error error;
    PyThreadState *state = PyEval_SaveThread();
    bool visible = stream == STREAM_UNSYNCHRONISED
                       ? scheduler_wait(tensor, &error)
                       : scheduler_wait_for_launch(tensor, &error) && backend->hand_over(stream, &error);
    PyEval_RestoreThread(state);
    if (!visible)
        convert_error(&error);
    return visible;
}

static bool parse_target(PyObject *given, enum device *device)
{
    int type, number;
    if (given == Py_None)
        return true;
    if (!PyArg_Parse(given, "(ii)", &type, &number))
        return false;
    for (*device = 0; *device < DEVICE_COUNT; ++*device)
        if (type == (int)device_of(*device).device_type && number == 0)
            return true;
    PyErr_Format(PyExc_BufferError, "cannot export to DLPack device (%d, %d)", type, number);
    return false;
}

PyObject *dlpack_export(PyObject *self, PyObject *args, PyObject *keywords)
{
    static char *names[] = {"stream", "max_version", "dl_device", "copy", NULL};
    PyObject *stream = Py_None, *max_version, *target = Py_None, *copy = Py_None;
    struct tensor *tensor = ((struct tensor_object *)self)->tensor;
    enum device device = tensor->device;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|OOOO:__dlpack__", names, &stream, &max_version,
                                     &target, &copy) ||
        !parse_target(target, &device))
        return NULL;
    if (device != tensor->device && copy == Py_False) {
        PyErr_SetString(PyExc_BufferError, "exporting to another device needs a copy");
        return NULL;
    }
    bool copying = device != tensor->device || copy == Py_True;
    tensor = copying ? tensor_await_copy(tensor, device, tensor->format) : tensor_retain(tensor);
    PyObject *capsule = tensor && make_visible(tensor, stream) ? capsule_new(tensor) : NULL;
    tensor_release(tensor);
    return capsule;
}

PyObject *dlpack_device(PyObject *self, PyObject *unused)
{
    (void)unused;
    DLDevice device = device_of(((struct tensor_object *)self)->tensor->device);
    return Py_BuildValue("(ii)", (int)device.device_type, device.device_id);
}
