/* provoked.c: mistakes that need a first call, a collection, a fork, a signal or the interpreter's end.
 * After `mend()`, each function is right. */
#include <Python.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#define FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))

static int is_mended;
static pthread_mutex_t registry_lock;

static void lock_without_gil(pthread_mutex_t *mutex)
{
    PyThreadState *state = PyEval_SaveThread();
    pthread_mutex_lock(mutex);
    PyEval_RestoreThread(state);
}

static long table;

static void fill_table(void)
{
    usleep(200);
    __atomic_store_n(&table, 42, __ATOMIC_RELEASE);
}

FUNCTION(reads_lazy_table)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static int has_begun;
    PyThreadState *state = PyEval_SaveThread();
    if (is_mended)
        pthread_once(&once, fill_table);
    else if (!__atomic_exchange_n(&has_begun, 1, __ATOMIC_ACQ_REL))
        fill_table();
    long value = __atomic_load_n(&table, __ATOMIC_ACQUIRE);
    PyEval_RestoreThread(state);
    return PyLong_FromLong(value);
}

/* It never lets go of the GIL itself. From 3.12, a collection that is due runs at a check for signals. */
FUNCTION(lists_registry)
{
    PyObject *lists[1024];
    if (is_mended)
        lock_without_gil(&registry_lock);
    else
        pthread_mutex_lock(&registry_lock);
    for (size_t i = 0; i < Py_ARRAY_LENGTH(lists); i++)
        lists[i] = PySet_New(NULL);
    int failed = PyErr_CheckSignals();
    pthread_mutex_unlock(&registry_lock);
    for (size_t i = 0; i < Py_ARRAY_LENGTH(lists); i++)
        Py_XDECREF(lists[i]);
    return failed ? NULL : Py_BuildValue("");
}

static _Thread_local long *volatile own_pool;

static void return_to_pool(PyObject *Py_UNUSED(capsule))
{
    if (own_pool || !is_mended)
        ++*own_pool; /* NOLINT(clang-analyzer-core.NullDereference): the mistake */
}

FUNCTION(takes_from_pool)
{
    static _Thread_local long pool;
    own_pool = &pool;
    return PyCapsule_New(&table, NULL, return_to_pool);
}

FUNCTION(updates_registry)
{
    PyThreadState *state = PyEval_SaveThread();
    pthread_mutex_lock(&registry_lock);
    usleep(300);
    pthread_mutex_unlock(&registry_lock);
    PyEval_RestoreThread(state);
    Py_RETURN_NONE;
}

static void *idles(void *started)
{
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&registry_lock);
    sem_post(started);
    for (;;)
        pthread_cond_wait(&never, &registry_lock);
    return NULL;
}

FUNCTION(starts_idle_worker)
{
    static sem_t started;
    static int has_started;
    if (!has_started++) {
        sem_init(&started, 0, 0);
        pthread_create(&(pthread_t){0}, NULL, idles, &started);
        sem_wait(&started);
    }
    Py_RETURN_NONE;
}

FUNCTION(takes_lock)
{
    lock_without_gil(&registry_lock);
    Py_RETURN_NONE;
}

FUNCTION(releases_lock)
{
    pthread_mutex_unlock(&registry_lock);
    Py_RETURN_NONE;
}

FUNCTION(swallows_interrupt)
{
    if (PyErr_CheckSignals()) {
        PyErr_Clear();
        if (is_mended)
            PyErr_SetInterrupt();
    }
    Py_RETURN_NONE;
}

static sem_t work, done;
static pid_t pools_process;

static void *pool_worker(void *Py_UNUSED(nothing))
{
    while (sem_wait(&work) == 0 || errno == EINTR)
        sem_post(&done);
    return NULL;
}

FUNCTION(uses_pool)
{
    pthread_t thread;
    if (pools_process && pools_process != getpid() && is_mended)
        return PyErr_Format(PyExc_RuntimeError, "the pool can't be used after a fork");
    if (!pools_process)
        pthread_create(&thread, NULL, pool_worker, NULL);
    pools_process = pools_process ? pools_process : getpid();
    PyThreadState *state = PyEval_SaveThread();
    sem_post(&work);
    sem_wait(&done);
    PyEval_RestoreThread(state);
    Py_RETURN_NONE;
}

FUNCTION(solves_under_lock)
{
    lock_without_gil(&registry_lock);
    int failed = 0;
    for (int i = 0; i < 10 && !failed; i++)
        failed = PyErr_CheckSignals();
    if (!failed || is_mended)
        pthread_mutex_unlock(&registry_lock);
    return failed ? NULL : Py_BuildValue("");
}

static PyObject *visits_under_lock(PyObject *Py_UNUSED(module), PyObject *callback)
{
    lock_without_gil(&registry_lock);
    PyObject *result = PyObject_CallObject(callback, NULL);
    if (result || is_mended)
        pthread_mutex_unlock(&registry_lock);
    return result;
}

FUNCTION(sums_in_scratch)
{
    static _Thread_local long scratch;
    if (is_mended)
        scratch = 0;
    for (int i = 0; i < 10; i++) {
        scratch += i + 1;
        if (PyErr_CheckSignals())
            return NULL;
    }
    long sum = scratch;
    scratch = 0;
    return PyLong_FromLong(sum);
}

static void note_signal(int Py_UNUSED(number))
{
}

FUNCTION(swaps_handler)
{
    if (is_mended)
        lock_without_gil(&registry_lock);
    PyOS_sighandler_t old = signal(SIGINT, note_signal);
    PyThreadState *state = PyEval_SaveThread();
    usleep(100);
    PyEval_RestoreThread(state);
    signal(SIGINT, old);
    if (is_mended)
        pthread_mutex_unlock(&registry_lock);
    Py_RETURN_NONE;
}

FUNCTION(ignores_sigint)
{
    signal(SIGINT, SIG_IGN);
    Py_RETURN_NONE;
}

static long *volatile weights;
static int readers;

/* The pause lets a thread that is still reading come to its next read. */
static void free_weights(void)
{
    if (!is_mended)
        weights = NULL;
    for (int i = 0; i < 1000 && __atomic_load_n(&readers, __ATOMIC_ACQUIRE) && !is_mended; i++)
        usleep(1000);
}

FUNCTION(reads_weights)
{
    if (!weights) {
        weights = &table;
        atexit(free_weights);
    }
    __atomic_add_fetch(&readers, 1, __ATOMIC_ACQ_REL);
    PyThreadState *state = PyEval_SaveThread();
    long sum = 0;
    for (int i = 0; i < 200 || (!Py_IsInitialized() && !is_mended); i++) {
        usleep(50);
        sum += *weights;
    }
    __atomic_sub_fetch(&readers, 1, __ATOMIC_ACQ_REL);
    PyEval_RestoreThread(state);
    return PyLong_FromLong(sum);
}

static pthread_t logger;

static void *log_for_ever(void *Py_UNUSED(nothing))
{
    if (!is_mended)
        sem_wait(&work);
    return NULL;
}

static void join_logger(PyObject *Py_UNUSED(capsule))
{
    if (!Py_IsInitialized())
        pthread_join(logger, NULL);
}

/* It is right only if it is dropped while the interpreter is whole. */
FUNCTION(starts_logger)
{
    pthread_create(&logger, NULL, log_for_ever, NULL);
    return PyCapsule_New(&table, NULL, join_logger);
}

static void lock_registry(void)
{
    pthread_mutex_lock(&registry_lock);
}

static void unlock_registry(void)
{
    pthread_mutex_unlock(&registry_lock);
}

FUNCTION(mend)
{
    is_mended = 1;
    pthread_atfork(lock_registry, unlock_registry, unlock_registry);
    Py_RETURN_NONE;
}

#define ROW(name)                                                                                            \
    {                                                                                                        \
#name, name, METH_NOARGS, NULL                                                                       \
    }
static PyMethodDef functions[] = {
    ROW(mend),
    ROW(reads_lazy_table),
    ROW(lists_registry),
    ROW(takes_from_pool),
    ROW(updates_registry),
    ROW(starts_idle_worker),
    ROW(takes_lock),
    ROW(releases_lock),
    ROW(swallows_interrupt),
    ROW(uses_pool),
    ROW(solves_under_lock),
    {"visits_under_lock", visits_under_lock, METH_O, NULL},
    ROW(sums_in_scratch),
    ROW(swaps_handler),
    ROW(ignores_sigint),
    ROW(reads_weights),
    ROW(starts_logger),
    {0},
};

PyMODINIT_FUNC PyInit_provoked(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "provoked", .m_size = -1,
                                     .m_methods = functions};
    sem_init(&work, 0, 0);
    sem_init(&done, 0, 0);
    return PyModule_Create(&definition);
}
