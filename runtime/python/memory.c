/* The devices and their caching allocators, from Python. */
#include "python/bindings.h"

#include "core/scheduler.h"
#include "python/gil.h"

/* Lets pending operators take and return their blocks, so that what follows does not race with them. */
static void settle(void)
{
    PyThreadState *state = PyEval_SaveThread();
    pool_drain(&scheduler_pool);
    PyEval_RestoreThread(state);
    gil_run_deferred();
}

static PyObject *reference_empty_cache(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    settle();
    for (enum device device = 0; device < DEVICE_COUNT; device++)
        allocator_empty_cache(device);
    return convert_none();
}

static PyObject *reference_set_capacity(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    static char *names[] = {"size", "device", NULL};
    Py_ssize_t size;
    enum device device = DEVICE_CPU;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "n|O&:set_capacity", names, &size, parse_device,
                                     &device))
        return NULL;
    if (size < 0)
        return PyErr_Format(PyExc_ValueError, "the capacity is %zd bytes; use 0 for no limit", size);
    settle();
    allocator_set_capacity(device, (size_t)size);
    return convert_none();
}

static PyObject *reference_memory_stats(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    static char *names[] = {"device", NULL};
    enum device device = DEVICE_CPU;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|O&:memory_stats", names, parse_device, &device))
        return NULL;
    settle();
    struct allocator_stats stats = allocator_stats(device);
    return Py_BuildValue("{snsnsn}", "in_use", (Py_ssize_t)stats.in_use, "cached", (Py_ssize_t)stats.cached,
                         "capacity", (Py_ssize_t)stats.capacity);
}

static PyObject *reference_cuda_unavailable(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    const char *reason = cuda_backend.unavailable();
    return reason ? PyUnicode_FromString(reason) : convert_none();
}

static PyObject *reference_require_cuda(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    struct error error;
    return backend_check(DEVICE_CUDA, &error) ? PyBool_FromLong(1) : convert_error(&error);
}

PyMethodDef memory_functions[] = {
    {"empty_cache", reference_empty_cache, METH_NOARGS, "Give every cached block back to its device."},
    KEYWORD_METHOD("set_capacity", reference_set_capacity,
                   "Limit a device to this many bytes; 0 lifts the limit."),
    KEYWORD_METHOD("memory_stats", reference_memory_stats,
                   "Return a device's bytes in use and cached, and its capacity."),
    {"cuda_unavailable", reference_cuda_unavailable, METH_NOARGS,
     "Return why CUDA can't be used, or None if it can."},
    {"require_cuda", reference_require_cuda, METH_NOARGS, "Return True, or raise why CUDA can't be used."},
    {0},
};
