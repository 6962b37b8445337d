/* far.c: GIL violations whose causes lie as far away as the caller asks, for ctypes.PyDLL. */
#include <Python.h>

#define VISIBLE __attribute__((noinline))

VISIBLE void nests_releases(int depth)
{
    PyThreadState *state = PyEval_SaveThread();
    PyGILState_STATE taken = PyGILState_Ensure();
    if (depth > 1)
        nests_releases(depth - 1);
    PyGILState_Release(taken);
    PyEval_RestoreThread(state);
}

void allocates_after_nested_releases(int depth)
{
    PyThreadState *state = PyEval_SaveThread();
    PyGILState_STATE taken = PyGILState_Ensure();
    nests_releases(depth);
    PyGILState_Release(taken);
    void *block = PyMem_Malloc(8);
    PyEval_RestoreThread(state);
    PyMem_Free(block);
}

static volatile int rounds;

VISIBLE void tail_deleter(PyObject *value)
{
    Py_DECREF(value);
}

static void (*volatile deleter)(PyObject *) = tail_deleter;

VISIBLE void thunk(PyObject *value)
{
    while (rounds > 0)
        rounds--;
    deleter(value);
}

VISIBLE void keeps(PyObject *value)
{
    rounds = !value;
}

VISIBLE void also_keeps(PyObject *value)
{
    rounds = -!value;
}

/* One call through a pointer, which is watched from its first violation on. */
VISIBLE void calls_unlocked(void (*callee)(PyObject *), int delay)
{
    PyObject *value = PyList_New(0);
    rounds = delay;
    PyThreadState *state = PyEval_SaveThread();
    callee(value);
    PyEval_RestoreThread(state);
}
