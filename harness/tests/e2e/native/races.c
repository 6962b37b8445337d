/* races.c: an extension of planted races, each a few instructions wide, and of right ways to share memory.
 * Each function takes a number, and gives it back unless it says otherwise. */
#include <Python.h>

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#define VISIBLE __attribute__((noinline, used))
#define UNUSED __attribute__((unused))

/* `name` calls `name_kernel` without the GIL. */
#define KERNEL(name)                                                                                         \
    VISIBLE static long name##_kernel(long number);                                                          \
    static PyObject *name(PyObject *module UNUSED, PyObject *argument)                                       \
    {                                                                                                        \
        long number = PyLong_AsLong(argument);                                                               \
        PyThreadState *state = PyEval_SaveThread();                                                          \
        number = name##_kernel(number);                                                                      \
        PyEval_RestoreThread(state);                                                                         \
        return PyLong_FromLong(number);                                                                      \
    }                                                                                                        \
    static long name##_kernel(long number)
#define FUNCTION(name) VISIBLE static PyObject *name(PyObject *module UNUSED, PyObject *argument UNUSED)

static volatile long scratch, second_scratch, calls_before, calls_between;

#ifdef MOVED
VISIBLE static long stash(long number)
{
    scratch = number;
    return scratch;
}
#endif

KERNEL(stashes)
{
#ifdef MOVED
    calls_before++;
    return stash(number);
#endif
#ifdef MENDED
    volatile long scratch;
#endif
    scratch = number;
    return scratch;
}

KERNEL(stashes_too)
{
    second_scratch = number;
    return second_scratch;
}

KERNEL(counts_and_stashes)
{
    calls_before++;
    scratch = number;
    calls_between++;
    return scratch;
}

KERNEL(copies)
{
    static char text[256];
    static volatile size_t size = sizeof text;
    char own[sizeof text];
    memset(own, (int)number, sizeof own);
    memcpy(text, own, size);
    return *(volatile char *)text;
}

/* The same for each seed. */
KERNEL(draws)
{
    srand((unsigned)number);
    return rand(); /* NOLINT(cert-msc30-c,cert-msc50-cpp): its shared state is the point. */
}

KERNEL(builds_lazily)
{
    static volatile long is_built, table[4];
    if (!is_built) {
        is_built = 1;
        table[3] = 1;
    }
    return number * table[3];
}

KERNEL(points)
{
    static volatile long *volatile current;
    volatile long own = number;
    current = &own;
    number = *current;
    current = NULL;
    return number;
}

/* Gives 0 where no other call's increment was lost. */
KERNEL(increments)
{
    static volatile long total;
    static atomic_long true_total, inside;
    inside++;
    total = total + 1;
    true_total++;
    return --inside ? 0 : (true_total - total) * number;
}

static volatile long *workspace;

VISIBLE static void make_workspace(void)
{
    workspace = calloc(8, sizeof *workspace);
}

KERNEL(uses_workspace)
{
    workspace[2] = number;
    return workspace[2];
}

/* Gives the buffer's first byte plus one. */
FUNCTION(shifts_in_place)
{
    Py_buffer buffer;
    if (PyObject_GetBuffer(argument, &buffer, PyBUF_WRITABLE) != 0)
        return NULL;
    volatile char *bytes = buffer.buf;
    PyThreadState *state = PyEval_SaveThread();
    bytes[0] = (char)(bytes[0] + 1);
    long shifted = (unsigned char)bytes[0];
    bytes[0] = (char)(bytes[0] - 1);
    PyEval_RestoreThread(state);
    PyBuffer_Release(&buffer);
    return PyLong_FromLong(shifted);
}

/* Calls its argument twice, and gives the second result. Nested calls are safe, and crossed ones are not. */
FUNCTION(calls_back)
{
    static PyObject *volatile callback;
    PyObject *outer = callback;
    callback = argument;
    Py_XDECREF(PyObject_CallObject(callback, NULL));
    PyObject *result =
        callback ? PyObject_CallObject(callback, NULL) : PyErr_Format(PyExc_RuntimeError, "no callback");
    callback = outer;
    return result;
}

/* The same with a capsule's depth, which it gives. */
static PyObject *calls_back_on(PyObject *module UNUSED, PyObject *pair)
{
    volatile long *depth = PyCapsule_GetPointer(PyTuple_GetItem(pair, 0), NULL);
    ++*depth;
    Py_XDECREF(PyObject_CallObject(PyTuple_GetItem(pair, 1), NULL));
    return PyLong_FromLong((*depth)--);
}

/* Gives what its argument gave. The survey does not see an atomic's write, and the counter is harmless. */
FUNCTION(counts_beside_atomic)
{
    static atomic_long depth;
    calls_before++;
    depth++;
    Py_XDECREF(PyObject_CallObject(argument, NULL));
    return PyLong_FromLong(depth--);
}

#ifdef ALLOCATOR
static volatile long taken;

VISIBLE void pool_alloc(void)
{
    taken++;
}

/* Far enough from the other to be another access. */
__attribute__((aligned(256))) VISIBLE void pool_free(void)
{
    taken--;
}
#endif

#ifdef POOL
void pool_alloc(void), pool_free(void);

FUNCTION(counts_beside_pool)
{
    static atomic_long depth;
    depth++;
    pool_alloc();
    Py_XDECREF(PyObject_CallObject(argument, NULL));
    pool_free();
    return PyLong_FromLong(depth--);
}
#endif

/* To the eye, a count and a type. */
FUNCTION(counts_calls_of_object)
{
    static struct {
        volatile long calls;
        PyObject *volatile user;
    } context = {1, NULL};
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    context.user = argument;
    PyThreadState *state = PyEval_SaveThread();
    pthread_mutex_lock(&lock);
    context.calls++;
    pthread_mutex_unlock(&lock);
    PyEval_RestoreThread(state);
    Py_RETURN_NONE;
}

/* A count in a block of malloc's that has a type's address left in it. */
static struct lookalike {
    volatile long calls;
    PyTypeObject *volatile stale;
} * lookalikes[3];

KERNEL(counts_beside_stale_type)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    PyTypeObject *types[] = {&PyList_Type, &PyTuple_Type, &PyType_Type};
    for (size_t i = 0; i < sizeof lookalikes / sizeof(void *); i++) {
        if (!lookalikes[i] && (lookalikes[i] = malloc(sizeof(struct lookalike))))
            *lookalikes[i] = (struct lookalike){.calls = 1, .stale = types[i]};
        if (lookalikes[i])
            lookalikes[i]->calls++;
    }
    pthread_mutex_unlock(&lock);
    return number;
}

FUNCTION(make_counter)
{
    return PyCapsule_New(calloc(1, sizeof(long)), NULL, NULL);
}

VISIBLE static void borrow(PyObject *value)
{
    Py_INCREF(value);
}

FUNCTION(counts_reference_unlocked)
{
    PyThreadState *state = PyEval_SaveThread();
    borrow(argument);
    PyEval_RestoreThread(state);
    return argument;
}

FUNCTION(counts_reference)
{
    borrow(argument);
    PyEval_RestoreThread(PyEval_SaveThread());
    return argument;
}

KERNEL(locks)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    scratch = number;
    number = scratch;
    pthread_mutex_unlock(&lock);
    return number;
}

KERNEL(locks_with_time_limit)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + 90000000) / 1000000000;
    until.tv_nsec = (until.tv_nsec + 90000000) % 1000000000;
    if (pthread_mutex_timedlock(&lock, &until) != 0)
        return -1;
    scratch = number;
    pthread_mutex_unlock(&lock);
    return number;
}

KERNEL(resizes_workspace)
{
    workspace =
        realloc((void *)workspace, 8 * sizeof *workspace); /* NOLINT(bugprone-suspicious-realloc-usage) */
    workspace[2] = number;
    return workspace[2];
}

KERNEL(spins)
{
    static atomic_int lock;
    while (atomic_exchange(&lock, 1))
        continue;
    scratch = number;
    number = scratch;
    atomic_store_explicit(&lock, 0, memory_order_release);
    return number;
}

KERNEL(uses_atomics)
{
    static atomic_long calls, last;
    calls++;
    atomic_store_explicit(&last, number, memory_order_relaxed);
    return number;
}

KERNEL(caches)
{
    static volatile long known[16];
    if (!known[number % 16])
        known[number % 16] = number;
    return known[number % 16];
}

static volatile long built;

static void build(void)
{
    built = 1;
}

KERNEL(builds_once)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build);
    return number * built;
}

KERNEL(stashes_per_thread)
{
    static _Thread_local volatile long own;
    own = number;
    return own;
}

KERNEL(blocks_signals)
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old);
    calls_before++;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return number;
}

/* The kernel writes to the variable. */
KERNEL(fills_by_system_call)
{
    static char noise[8];
    return getentropy(noise, sizeof noise) == 0 ? number : (abort(), 0);
}

VISIBLE static void increase(volatile long *counter)
{
    ++*counter;
}

KERNEL(writes_own_then_shared)
{
    volatile long own = 0;
    while (own < number)
        increase(&own);
    increase(&calls_before);
    return number;
}

/* Writes to each of that many pages, which only the first call allocates. */
KERNEL(writes_pages)
{
    static volatile char *pages;
    if (!pages)
        pages = calloc((size_t)number, 4096);
    for (long at = 0; at < number * 4096; at += 128) {
        pages[at] = (char)(pages[at] + 1);
        pages[at + 64] = (char)(pages[at + 64] + 1);
    }
    return number;
}

#ifdef _OPENMP
KERNEL(fills_in_parallel)
{
    static volatile long cells[64];
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 64; i++)
        cells[i] = number;
    return cells[0] * cells[63];
}

KERNEL(sums_in_parallel)
{
    long sum = 0;
#pragma omp parallel for num_threads(2) reduction(+ : sum)
    for (long i = 0; i < 1000; i++) {
#pragma omp critical
        calls_before++;
        sum += number;
    }
    return sum / 1000;
}
#endif

#ifdef WRITERS
/* That many instructions, each with a byte of its own, and few on any one page. */
KERNEL(writes_everywhere)
{
    static char bytes[WRITERS * 64];
    __asm__ volatile(".set at, 0\n.rept %c1\nincb at(%0)\n.set at, at + 64\n.endr"
                     :
                     : "r"(bytes), "i"(WRITERS)
                     : "memory");
    return number;
}
#endif

#define ROW(name)                                                                                            \
    {                                                                                                        \
#name, name, METH_O, NULL                                                                            \
    }

static PyMethodDef functions[] = {
    ROW(stashes),
    ROW(stashes_too),
    ROW(counts_and_stashes),
    ROW(copies),
    ROW(draws),
    ROW(builds_lazily),
    ROW(points),
    ROW(increments),
    ROW(uses_workspace),
    ROW(shifts_in_place),
    ROW(calls_back),
    ROW(calls_back_on),
    ROW(make_counter),
    ROW(counts_reference_unlocked),
    ROW(counts_reference),
    ROW(counts_beside_stale_type),
    ROW(locks),
    ROW(spins),
    ROW(uses_atomics),
    ROW(caches),
    ROW(builds_once),
    ROW(stashes_per_thread),
    ROW(blocks_signals),
    ROW(fills_by_system_call),
    ROW(writes_own_then_shared),
    ROW(writes_pages),
    ROW(counts_beside_atomic),
    ROW(counts_calls_of_object),
    ROW(locks_with_time_limit),
    ROW(resizes_workspace),
#ifdef _OPENMP
    ROW(sums_in_parallel),
    ROW(fills_in_parallel),
#endif
#ifdef POOL
    ROW(counts_beside_pool),
#endif
#ifdef WRITERS
    ROW(writes_everywhere),
#endif
    {0},
};

PyMODINIT_FUNC PyInit_races(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "races", .m_size = -1,
                                     .m_methods = functions};
    make_workspace();
    PyObject *module = PyModule_Create(&definition);
#ifdef Py_GIL_DISABLED
    if (module)
        PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
