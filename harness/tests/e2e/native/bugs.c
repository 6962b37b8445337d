/* bugs.c: an extension of planted mistakes, and of correct code that resembles them.
 * Each is a function of no arguments, or of one object. */
/* NOLINTBEGIN(clang-analyzer-*): the mistakes are the point. */
#include <Python.h>

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define VISIBLE __attribute__((noinline, used))
#define UNUSED __attribute__((unused))
#define FUNCTION(name) VISIBLE static PyObject *name(PyObject *module UNUSED, PyObject *argument UNUSED)

static void *volatile sink;
static volatile int *volatile nowhere;

static void on_worker(void *(*routine)(void *), void *argument)
{
    pthread_t worker;
    PyThreadState *state = PyEval_SaveThread();
    pthread_create(&worker, NULL, routine, argument);
    pthread_join(worker, NULL);
    PyEval_RestoreThread(state);
}

#define UNLOCKED(name, before, act, after)                                                                   \
    FUNCTION(name)                                                                                           \
    {                                                                                                        \
        void *value = before;                                                                                \
        PyThreadState *state = PyEval_SaveThread();                                                          \
        act;                                                                                                 \
        PyEval_RestoreThread(state);                                                                         \
        after;                                                                                               \
        Py_RETURN_NONE;                                                                                      \
    }

UNLOCKED(drops_list, PyList_New(0), Py_DECREF(value), )
UNLOCKED(drops_tuple, PyTuple_Pack(1, Py_None), Py_DECREF(value), )
UNLOCKED(drops_dict, PyDict_New(), Py_DECREF(value), )
UNLOCKED(drops_float, PyFloat_FromDouble(0.5), Py_DECREF(value), )
UNLOCKED(frees_memory, PyMem_Malloc(40), PyMem_Free(value), )
UNLOCKED(allocates_memory, NULL, value = PyMem_Malloc(40), PyMem_Free(PyMem_Realloc(value, 4000)))
UNLOCKED(makes_float, NULL, value = PyFloat_FromDouble(0.5), Py_DECREF(value))
UNLOCKED(builds_value, NULL, value = Py_BuildValue("(id)", 1, 2.0), Py_DECREF(value))
UNLOCKED(resizes_memory, strcpy(PyMem_Malloc(8), "kept"), value = PyMem_Realloc(value, 9000),
         if (strcmp(value, "kept") != 0) abort();
         PyMem_Free(value))
UNLOCKED(asks_for_error, NULL, sink = PyThreadState_Get(), sink = value)
UNLOCKED(uses_raw_memory, PyMem_RawMalloc(8), PyMem_RawFree(value), )

VISIBLE static void *worker_makes_list(void *unused)
{
    sink = PyList_New(0);
    return unused;
}

FUNCTION(makes_list_on_worker)
{
    on_worker(worker_makes_list, NULL);
    Py_RETURN_NONE;
}

/* Both compile to jumps, so neither is on the stack when the object is freed. */
VISIBLE static void tail_deleter(PyObject *value)
{
    Py_DECREF(value);
}

static void (*volatile deleter)(PyObject *) = tail_deleter;

VISIBLE static void thunk(PyObject *value)
{
    deleter(value);
}

static void (*volatile through_thunk)(PyObject *) = thunk;

UNLOCKED(deletes_directly, PyList_New(0), tail_deleter(value), )
UNLOCKED(deletes_through_pointers, PyList_New(0), through_thunk(value), )

#define PLAIN(name, body)                                                                                    \
    FUNCTION(name)                                                                                           \
    {                                                                                                        \
        body;                                                                                                \
        Py_RETURN_NONE;                                                                                      \
    }

VISIBLE static int recurse(int depth)
{
    volatile char padding[200] = {(char)depth};
    return depth < 0 ? 0 : recurse(depth + 1) + padding[0];
}

static void (*volatile no_function)(void);

PLAIN(writes_to_null, nowhere[4] = 1)
PLAIN(writes_elsewhere, nowhere[8] = 1)
PLAIN(calls_null, no_function())
PLAIN(overflows_stack, recurse(0))
PLAIN(aborts, fputs("the last words\n", stderr); abort())
PLAIN(needs_main_thread, if (syscall(SYS_gettid) != getpid()) abort())
PLAIN(needs_main_thread_too, if (syscall(SYS_gettid) != getpid()) *nowhere = 1)
PLAIN(exits, exit(3))
PLAIN(crashes_at_exit, Py_AtExit(abort))

PLAIN(overruns, sink = PyMem_Malloc(32); memset(sink, 1, 48); PyMem_Free(sink))
PLAIN(overruns_by_one, sink = PyMem_Malloc(13); ((char *)sink)[13] = 1; PyMem_Free(sink))
PLAIN(underruns, sink = malloc(32); ((char *)sink)[-1] = 1; free(sink))
PLAIN(uses_after_free, sink = PyObject_Malloc(24); PyObject_Free(sink); memset(sink, 0x41, 24))
PLAIN(frees_twice, sink = malloc(24); free(sink); free(sink))
PLAIN(frees_wrongly, sink = PyMem_Malloc(24); free(sink))
PLAIN(frees_raw_wrongly, sink = PyMem_RawMalloc(24); PyMem_Free(sink))
PLAIN(leaks, sink = malloc(1000))

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
static sem_t arrived, never;

VISIBLE static void *locks_backwards(void *unused)
{
    pthread_mutex_lock(&second);
    sem_post(&arrived);
    pthread_mutex_lock(&first);
    return unused;
}

VISIBLE static void *wants_gil_under_lock(void *unused)
{
    pthread_mutex_lock(&second);
    sem_post(&arrived);
    PyGILState_Ensure();
    return unused;
}

VISIBLE static void *wants_gil(void *unused)
{
    PyGILState_Release(PyGILState_Ensure());
    return unused;
}

VISIBLE static void *reads_then_locks(void *unused)
{
    pthread_rwlock_rdlock(&shared);
    sem_post(&arrived);
    pthread_mutex_lock(&first);
    return unused;
}

VISIBLE static void *locks_with_signals_blocked(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    sink = locks_backwards(unused);
    return unused;
}

VISIBLE static void *idles(void *unused)
{
    static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&first);
    sem_post(&arrived);
    while (pthread_cond_wait(&work, &first) == 0)
        continue;
    return unused;
}

static void wait_on_condition(int sharing)
{
    pthread_cond_t condition;
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setpshared(&attributes, sharing);
    pthread_cond_init(&condition, &attributes);
    pthread_mutex_lock(&first);
    while (pthread_cond_wait(&condition, &first) == 0)
        continue;
}

static pthread_t start(void *(*routine)(void *), int waits)
{
    pthread_t thread;
    pthread_create(&thread, NULL, routine, NULL);
    if (waits)
        sem_wait(&arrived);
    return thread;
}

PLAIN(starts_pool, for (int i = 0; i < 3; i++) start(idles, 1); pthread_mutex_lock(&first);
      pthread_mutex_unlock(&first))
PLAIN(inverts_mutexes, PyEval_SaveThread(); pthread_mutex_lock(&first); start(locks_backwards, 1);
      pthread_mutex_lock(&second))
PLAIN(inverts_unseen, PyEval_SaveThread(); pthread_mutex_lock(&first); start(locks_with_signals_blocked, 1);
      pthread_mutex_lock(&second))
PLAIN(inverts_gil, start(wants_gil_under_lock, 1); pthread_mutex_lock(&second))
PLAIN(joins_with_gil, pthread_join(start(wants_gil, 0), NULL))
PLAIN(inverts_rwlock, pthread_mutex_lock(&first); start(reads_then_locks, 1); pthread_rwlock_wrlock(&shared))
PLAIN(waits_for_ever, sem_wait(&never))
PLAIN(waits_on_private_condition, wait_on_condition(PTHREAD_PROCESS_PRIVATE))
PLAIN(waits_on_shared_condition, wait_on_condition(PTHREAD_PROCESS_SHARED))
PLAIN(waits_on_shared_semaphore, sem_init(&never, 1, 0); sem_wait(&never))
PLAIN(spins, while (!nowhere) continue)
PLAIN(holds_gil_for_long, usleep(300000))
PLAIN(holds_mutex_for_long, PyThreadState *state = PyEval_SaveThread(); pthread_mutex_lock(&first);
      usleep(200000); pthread_mutex_unlock(&first); PyEval_RestoreThread(state))

/* What the next functions do with 100,000 bytes that they fail to get. */
enum { LARGE = 100000 };

VISIBLE static void *checked_malloc(size_t size)
{
    return sink = malloc(size);
}

PLAIN(trusts_malloc, memset(checked_malloc(LARGE), 1, 8); free(sink))
PLAIN(trusts_small_malloc, sink = malloc(64); memset(sink, 1, 8); free(sink))
PLAIN(trusts_malloc_twice, sink = malloc(70000); memset(sink, 1, 8); free(sink); sink = malloc(80000);
      memset(sink, 1, 8); free(sink))

PLAIN(trusts_another_small_malloc, sink = malloc(96); memset(sink, 1, 8); free(sink))
PLAIN(loses_a_task, if (!(sink = malloc(64))) sem_wait(&never); free(sink))
PLAIN(loses_another_task, if (!(sink = malloc(96))) sem_wait(&never); free(sink))
PLAIN(median_float32, sink = malloc(LARGE); memset(sink, 1, 4); free(sink))
PLAIN(median_int64, sink = malloc(LARGE); memset(sink, 2, 8); free(sink))
PLAIN(raises_another_error, if (!(sink = malloc(LARGE))) return PyErr_Format(PyExc_ValueError, "no room");
      free(sink); return PyErr_Format(PyExc_ValueError, "singular"))

/* As Rust's standard library does. */
VISIBLE static void reserve(size_t size)
{
    if (!(sink = malloc(size))) {
        fprintf(stderr, "memory allocation of %zu bytes failed\n", size);
        abort();
    }
    free(sink);
}

PLAIN(aborts_on_small_failure, if (!(sink = malloc(128))) abort(); free(sink))

VISIBLE static void complain(size_t size)
{
    fprintf(stderr, "out of dynamic memory for %zu\n", size);
    abort();
}

VISIBLE static void *must_alloc(size_t size)
{
    if (!(sink = malloc(size)))
        complain(size);
    return sink;
}

VISIBLE static void *try_alloc(size_t size)
{
    if (!(sink = malloc(size)))
        fputs("out of memory\n", stderr);
    return sink;
}

PLAIN(trusts_loud_wrapper, *(volatile char *)try_alloc(64) = 1; free(sink))

VISIBLE static void dealloc_block(void *block)
{
    free(block);
    sink = block;
}

PLAIN(frees_through_wrapper, dealloc_block(must_alloc(24)); memset(sink, 1, 8))
PLAIN(gives_up, free(must_alloc(70000)))
PLAIN(gives_up_too, free(must_alloc(80000)))
PLAIN(gives_up_on_little, free(must_alloc(32)))
PLAIN(aborts_as_rust_does, reserve(LARGE))
PLAIN(aborts_so_elsewhere, if (!(sink = malloc(LARGE))) reserve(SIZE_MAX / 2); free(sink))

VISIBLE static void *purge(void *unused)
{
    for (;;)
        pause();
    return unused;
}

PLAIN(starts_jemallocs_thread, pthread_t thread; pthread_create(&thread, NULL, purge, NULL);
      pthread_setname_np(thread, "jemalloc_bg_thd"))
PLAIN(trusts_pymem, sink = PyMem_Malloc(LARGE); memset(sink, 1, 8); PyMem_Free(sink))
PLAIN(trusts_mmap, sink = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      memset(sink, 1, 8); munmap(sink, LARGE))
PLAIN(trusts_huge_malloc, sink = malloc((size_t)1 << 60); memset(sink, 1, 8))
PLAIN(checks_malloc, void *block; if (posix_memalign(&block, 64, LARGE)) return PyErr_NoMemory();
      free(sink = block))
PLAIN(forgets_exception, if (!(sink = calloc(1, LARGE))) return NULL; free(sink))
PLAIN(hangs_on_failure, if (!(sink = malloc(LARGE))) sem_wait(&never); free(sink))
PLAIN(retries_once, sink = malloc(LARGE); sink = sink ? sink : malloc(LARGE); memset(sink, 1, 8); free(sink))

VISIBLE static void *worker_trusts_malloc(void *unused)
{
    memset(sink = malloc(LARGE), 1, 8);
    free(sink);
    return unused;
}

VISIBLE static void *takes_gil_too(void *unused)
{
    PyGILState_STATE state = PyGILState_Ensure();
    sink = unused;
    PyGILState_Release(state);
    return unused;
}

PLAIN(takes_gil_elsewhere, on_worker(takes_gil_too, NULL))
PLAIN(takes_gil_on_worker, on_worker(wants_gil, NULL))
PLAIN(trusts_malloc_on_worker, on_worker(worker_trusts_malloc, NULL))

FUNCTION(keeps_thread_state)
{
    static PyThreadState *kept;
    PyThreadState *own = PyEval_SaveThread();
    kept = kept ? kept : own;
    PyEval_RestoreThread(kept);
    PyEval_SaveThread();
    PyEval_RestoreThread(own);
    Py_RETURN_NONE;
}

FUNCTION(stays_broken)
{
    static int broken;
    broken |= !(sink = malloc(64));
    free(sink);
    return broken ? PyErr_NoMemory() : PyLong_FromLong(1);
}

FUNCTION(ignores_failure)
{
    long answer = (sink = malloc(64)) ? 42 : 0;
    free(sink);
    return PyLong_FromLong(answer);
}

FUNCTION(trusts_result)
{
    PyObject *result = PyObject_CallObject(argument, NULL);
    sink = Py_TYPE(result);
    return result;
}

/* Not re-entrant: the callback's result is kept in a global while Python code runs. */
FUNCTION(calls_back_through_global)
{
    static PyObject *volatile *volatile current;
    PyObject *volatile result = NULL;
    current = &result;
    PyObject *value = PyObject_CallObject(argument, NULL);
    *current = value;
    current = NULL;
    return result ? result : (nowhere[1] = 1, NULL);
}

#define ROW(name) {#name, name, METH_NOARGS, NULL},

/* clang-format off */
static PyMethodDef functions[] = {
    ROW(drops_list) ROW(drops_tuple) ROW(drops_dict) ROW(drops_float) ROW(frees_memory) ROW(allocates_memory)
    ROW(makes_float) ROW(builds_value) ROW(resizes_memory) ROW(asks_for_error) ROW(uses_raw_memory)
    ROW(makes_list_on_worker) ROW(deletes_directly) ROW(deletes_through_pointers) ROW(writes_to_null)
    ROW(writes_elsewhere) ROW(calls_null) ROW(overflows_stack) ROW(aborts) ROW(exits) ROW(crashes_at_exit)
    ROW(overruns) ROW(overruns_by_one) ROW(underruns) ROW(uses_after_free) ROW(frees_twice) ROW(frees_wrongly)
    ROW(frees_raw_wrongly) ROW(leaks) ROW(starts_pool) ROW(inverts_mutexes) ROW(inverts_unseen) ROW(inverts_gil)
    ROW(joins_with_gil) ROW(inverts_rwlock) ROW(waits_for_ever) ROW(spins) ROW(holds_gil_for_long)
    ROW(holds_mutex_for_long) ROW(trusts_malloc) ROW(trusts_small_malloc) ROW(trusts_pymem) ROW(trusts_mmap)
    ROW(trusts_huge_malloc) ROW(checks_malloc) ROW(forgets_exception) ROW(hangs_on_failure) ROW(retries_once)
    ROW(trusts_malloc_on_worker) ROW(stays_broken) ROW(ignores_failure) ROW(keeps_thread_state)
    ROW(takes_gil_on_worker) ROW(takes_gil_elsewhere) ROW(aborts_on_small_failure) ROW(gives_up) ROW(gives_up_too) ROW(gives_up_on_little)
    ROW(loses_a_task) ROW(loses_another_task) ROW(needs_main_thread) ROW(needs_main_thread_too)
    ROW(frees_through_wrapper) ROW(trusts_loud_wrapper)
    ROW(trusts_another_small_malloc) ROW(median_float32) ROW(median_int64) ROW(raises_another_error)
    ROW(trusts_malloc_twice) ROW(aborts_as_rust_does) ROW(aborts_so_elsewhere) ROW(starts_jemallocs_thread)
    ROW(waits_on_private_condition) ROW(waits_on_shared_condition) ROW(waits_on_shared_semaphore)
    {"calls_back_through_global", calls_back_through_global, METH_O, NULL},
    {"trusts_result", trusts_result, METH_O, NULL},
    {0},
};
/* clang-format on */

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "bugs", .m_size = -1,
                                        .m_methods = functions};

PyMODINIT_FUNC PyInit_bugs(void)
{
    sem_init(&arrived, 0, 0);
    sem_init(&never, 0, 0);
    PyObject *module = PyModule_Create(&definition);
#ifdef Py_GIL_DISABLED
    PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
/* NOLINTEND(clang-analyzer-*) */
