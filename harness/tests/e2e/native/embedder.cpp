// embedder.cpp: a program that embeds Python, and calls it from a worker. Its argument chooses a mistake.
#include <Python.h>

#include <future>
#include <mutex>
#include <string>
#include <thread>

static PyThreadState *first_state;
static std::mutex table_lock;

// Takes the GIL unless the state that it remembers is the current one, as PyTorch 1.12 did.
__attribute__((noinline)) static void drop_buffer(PyObject *buffer, PyThreadState *remembered)
{
    bool takes = remembered != PyThreadState_Get();
    if (takes)
        PyEval_AcquireThread(remembered);
    Py_DECREF(buffer);
    if (takes)
        PyEval_ReleaseThread(remembered);
}

__attribute__((noinline)) static void drop_unlocked(PyObject *list)
{
    PyThreadState *state = PyEval_SaveThread();
    Py_DECREF(list);
    PyEval_RestoreThread(state);
    PyErr_Clear();
}

__attribute__((noinline)) static void write_to_null(volatile int *address)
{
    *address = 1;
}

__attribute__((noinline)) static void invert_with_gil()
{
    std::promise<void> locked;
    std::thread other([&] {
        std::lock_guard<std::mutex> guard(table_lock);
        locked.set_value();
        PyGILState_Release(PyGILState_Ensure());
    });
    locked.get_future().wait();
    table_lock.lock();
    table_lock.unlock();
    other.join();
}

static void serve(const std::string &mistake)
{
    PyGILState_STATE ensured = PyGILState_Ensure();
    PyRun_SimpleString("import string; print('served', flush=True)");
    if (!first_state || mistake != "stale")
        first_state = PyThreadState_Get();
    drop_buffer(PyByteArray_FromStringAndSize("data", 4), first_state);
    if (mistake == "unlocked")
        drop_unlocked(PyList_New(0));
    if (mistake == "null")
        write_to_null(reinterpret_cast<int *>(mistake.size() - 4));
    if (mistake == "inversion")
        invert_with_gil();
    PyGILState_Release(ensured);
}

static void run_python(const std::string &mistake)
{
    Py_Initialize();
    PyThreadState *state = PyEval_SaveThread();
    std::thread worker([&] {
        for (int call = 0; call < 5; call++)
            serve(mistake);
    });
    worker.join();
    PyEval_RestoreThread(state);
    Py_FinalizeEx();
}

#ifdef REFUSES_MPROTECT
extern "C" int mprotect(void *, size_t, int)
{
    return -1;
}
#endif

// Each argument gets an interpreter of its own, and a number ends the program with that status.
extern "C" int embedder_main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        if (isdigit(arguments[i][0]))
            exit(atoi(arguments[i]));
        run_python(arguments[i]);
    }
    return 0;
}

int main(int count, char **arguments)
{
    return embedder_main(count, arguments);
}
