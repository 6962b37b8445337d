/* locks.c: locks in wrong orders, with windows of a few instructions, and in orders that only look wrong.
 * A lock is given by its sort and a number, so that a test can spell out any order. */
#include <Python.h>
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>

#define APART __attribute__((noinline))
enum { LOCKS = 16384, FIRST_SORTED = 8 };

static pthread_mutex_t table_lock, cache_lock, mutexes[LOCKS];
static pthread_rwlock_t rwlocks[FIRST_SORTED];
static PyThread_type_lock thread_locks[FIRST_SORTED];
#if PY_VERSION_HEX >= 0x030d0000
static PyMutex pymutexes[FIRST_SORTED];
#endif

/* As HDF5's is: no hook can tell who has it. */
static struct {
    pthread_mutex_t mutex;
    pthread_cond_t freed;
    int is_taken;
} homemade[FIRST_SORTED];

/* m: mutex, t: one that is only tried, r and w: a read-write lock, p: PyThread, y: PyMutex, h: homemade.
 * M and P are tried first, and waited for only if that fails. */
APART static int take(char sort, long number)
{
    if (sort == 't')
        return pthread_mutex_trylock(&mutexes[number]) == 0;
    if ((sort == 'M' && pthread_mutex_trylock(&mutexes[number]) == 0) ||
        (sort == 'P' && PyThread_acquire_lock(thread_locks[number], NOWAIT_LOCK)))
        return 1;
    if (sort == 'm' || sort == 'M')
        pthread_mutex_lock(&mutexes[number]);
    else if (sort == 'r')
        pthread_rwlock_rdlock(&rwlocks[number]);
    else if (sort == 'w')
        pthread_rwlock_wrlock(&rwlocks[number]);
    else if (sort == 'p' || sort == 'P')
        PyThread_acquire_lock(thread_locks[number], WAIT_LOCK);
#if PY_VERSION_HEX >= 0x030d0000
    else if (sort == 'y')
        PyMutex_Lock(&pymutexes[number]);
#endif
    if (sort != 'h')
        return 1;
    pthread_mutex_lock(&homemade[number].mutex);
    while (homemade[number].is_taken)
        pthread_cond_wait(&homemade[number].freed, &homemade[number].mutex);
    homemade[number].is_taken = 1;
    pthread_mutex_unlock(&homemade[number].mutex);
    return 1;
}

static void release(char sort, long number)
{
    if (sort == 'm' || sort == 'M' || sort == 't')
        pthread_mutex_unlock(&mutexes[number]);
    else if (sort == 'r' || sort == 'w')
        pthread_rwlock_unlock(&rwlocks[number]);
    else if (sort == 'p' || sort == 'P')
        PyThread_release_lock(thread_locks[number]);
#if PY_VERSION_HEX >= 0x030d0000
    else if (sort == 'y')
        PyMutex_Unlock(&pymutexes[number]);
#endif
    if (sort != 'h')
        return;
    pthread_mutex_lock(&homemade[number].mutex);
    homemade[number].is_taken = 0;
    pthread_cond_broadcast(&homemade[number].freed);
    pthread_mutex_unlock(&homemade[number].mutex);
}

/* Takes each of "m0 m1 G" inside the last. G is the GIL. */
APART static void nest(const char *order)
{
    char sort = *order, *rest = (char *)order;
    if (!sort)
        return;
    long number = strtol(order + 1, &rest, 10);
    rest += *rest == ' ';
    if (sort == 'G') {
        PyGILState_STATE state = PyGILState_Ensure();
        nest(rest);
        PyGILState_Release(state);
    } else if (take(sort, number)) {
        nest(rest);
        release(sort, number);
    }
}

static PyObject *without_gil(PyObject *Py_UNUSED(module), PyObject *order)
{
    const char *text = PyUnicode_AsUTF8(order);
    PyThreadState *state = PyEval_SaveThread();
    nest(text);
    PyEval_RestoreThread(state);
    Py_RETURN_NONE;
}

static PyObject *with_gil(PyObject *Py_UNUSED(module), PyObject *order)
{
    nest(PyUnicode_AsUTF8(order));
    Py_RETURN_NONE;
}

/* Takes its lock in the right way, and then runs Python code, in which the GIL may change hands. */
static PyObject *calls_back(PyObject *Py_UNUSED(module), PyObject *callback)
{
    PyThreadState *state = PyEval_SaveThread();
    take('m', 0);
    PyEval_RestoreThread(state);
    PyObject *result = PyObject_CallObject(callback, NULL);
    release('m', 0);
    return result;
}

/* The right way to wait for a lock that is held across the GIL. */
static PyObject *tries_and_then_waits(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    if (!take('t', 0)) {
        PyThreadState *state = PyEval_SaveThread();
        take('m', 0);
        PyEval_RestoreThread(state);
    }
    release('m', 0);
    Py_RETURN_NONE;
}

APART static void take_both(pthread_mutex_t *outer, pthread_mutex_t *inner)
{
    pthread_mutex_lock(outer);
    pthread_mutex_lock(inner);
    pthread_mutex_unlock(inner);
    pthread_mutex_unlock(outer);
}

#define DEFINE_PAIR(name, outer, inner)                                                                      \
    static PyObject *name(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))                         \
    {                                                                                                        \
        PyThreadState *state = PyEval_SaveThread();                                                          \
        pthread_mutex_lock(&(outer));                                                                        \
        pthread_mutex_lock(&(inner));                                                                        \
        pthread_mutex_unlock(&(inner));                                                                      \
        pthread_mutex_unlock(&(outer));                                                                      \
        PyEval_RestoreThread(state);                                                                         \
        Py_RETURN_NONE;                                                                                      \
    }
DEFINE_PAIR(insert, table_lock, cache_lock)
DEFINE_PAIR(evict, cache_lock, table_lock)

/* Each call's two locks have the addresses that the last call's had, the other way round. */
static PyObject *swaps_own_locks(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    PyThreadState *state = PyEval_SaveThread();
    for (int first = 0; first < 2; first++) {
        pthread_mutex_t *pair = calloc(2, sizeof(pthread_mutex_t));
        if (pair)
            take_both(&pair[first], &pair[!first]);
        free(pair);
    }
    PyEval_RestoreThread(state);
    Py_RETURN_NONE;
}

static void initialise(void)
{
    PyEval_RestoreThread(PyEval_SaveThread());
}

static void initialise_from_outside(void)
{
    nest("G");
}

static PyObject *initialises_once(PyObject *Py_UNUSED(module), PyObject *is_right)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    PyThreadState *state = is_right == Py_True ? PyEval_SaveThread() : NULL;
    pthread_once(&once, state ? initialise_from_outside : initialise);
    if (state)
        PyEval_RestoreThread(state);
    Py_RETURN_NONE;
}

static PyObject *loads_without_gil(PyObject *Py_UNUSED(module), PyObject *path)
{
    const char *text = PyUnicode_AsUTF8(path);
    PyThreadState *state = PyEval_SaveThread();
    void *handle = dlopen(text, RTLD_NOW);
    if (handle)
        dlclose(handle);
    PyEval_RestoreThread(state);
    return handle ? Py_BuildValue("") : PyErr_Format(PyExc_OSError, "%s", dlerror());
}

#ifdef TAKES_GIL_AS_IT_LOADS
__attribute__((constructor)) static void register_types(void)
{
    nest("G");
}
#endif

static sem_t work, done;
static const char *work_order;

static void *serve(void *Py_UNUSED(nothing))
{
    for (;;) {
        sem_wait(&work);
        nest(work_order);
        sem_post(&done);
    }
    return NULL;
}

/* One thread at a time may use these two. */
static PyObject *submit(PyObject *Py_UNUSED(module), PyObject *order)
{
    static pthread_t worker;
    if (!worker)
        pthread_create(&worker, NULL, serve, NULL);
    work_order = PyUnicode_AsUTF8(order);
    sem_post(&work);
    Py_RETURN_NONE;
}

static PyObject *finish(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    PyThreadState *state = PyEval_SaveThread();
    sem_wait(&done);
    PyEval_RestoreThread(state);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"without_gil", without_gil, METH_O, NULL},
    {"with_gil", with_gil, METH_O, NULL},
    {"calls_back", calls_back, METH_O, NULL},
    {"tries_and_then_waits", tries_and_then_waits, METH_NOARGS, NULL},
    {"insert", insert, METH_NOARGS, NULL},
    {"evict", evict, METH_NOARGS, NULL},
    {"swaps_own_locks", swaps_own_locks, METH_NOARGS, NULL},
    {"initialises_once", initialises_once, METH_O, NULL},
    {"loads_without_gil", loads_without_gil, METH_O, NULL},
    {"submit", submit, METH_O, NULL},
    {"finish", finish, METH_NOARGS, NULL},
    {0},
};

PyMODINIT_FUNC PyInit_locks(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "locks", .m_size = -1,
                                     .m_methods = functions};
    sem_init(&work, 0, 0);
    sem_init(&done, 0, 0);
    for (int i = 0; i < FIRST_SORTED; i++)
        thread_locks[i] = PyThread_allocate_lock();
    PyObject *module = PyModule_Create(&definition);
#ifdef Py_GIL_DISABLED
    if (module)
        PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
