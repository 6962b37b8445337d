/* leaks.c: an extension of planted leaks, wrong counts and reads of what nobody wrote, and of correct code
 * that resembles them. Each function takes one object. */
/* NOLINTBEGIN(clang-analyzer-*): the mistakes are the point. */
#include <Python.h>

#undef NDEBUG
#include <assert.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#define VISIBLE __attribute__((noinline, used))
#define UNUSED __attribute__((unused))
#define FUNCTION(name) VISIBLE static PyObject *name(PyObject *module UNUSED, PyObject *argument UNUSED)
#define ACTION(name, ...)                                                                                    \
    FUNCTION(name)                                                                                           \
    {                                                                                                        \
        __VA_ARGS__;                                                                                         \
        Py_RETURN_NONE;                                                                                      \
    }

/* Keeps the compiler from knowing where a pointer came from or what becomes of it. */
static void *hidden(void *pointer)
{
    __asm__ volatile("" : "+r"(pointer) : : "memory");
    return pointer;
}

VISIBLE static void *checked_alloc(size_t size)
{
    return hidden(malloc(size));
}

ACTION(loses_block, checked_alloc(PyLong_AsSize_t(argument)))
ACTION(loses_another, hidden(malloc(300)))
ACTION(loses_python_memory, hidden(PyMem_Malloc(48)))
ACTION(loses_mapping, hidden(mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)))
ACTION(loses_descriptor, open("/dev/null", O_RDONLY))
ACTION(loses_list, PyList_New(3))
ACTION(keeps_reference, Py_INCREF(argument))
ACTION(keeps_two_references, Py_INCREF(argument); Py_IncRef(argument))
ACTION(drops_reference, Py_DECREF(argument))

FUNCTION(loses_on_error)
{
    hidden(malloc(64));
    return PyErr_Format(PyExc_ValueError, "no good");
}

static void **volatile registry;

ACTION(registers, void **entry = malloc(32); *entry = registry; registry = entry)

FUNCTION(appends)
{
    static long *volatile history;
    static size_t count, room;
    if (count == room)
        history = realloc(history, (room = 2 * room + 8) * 4 *
                                       sizeof *history); /* NOLINT(bugprone-suspicious-realloc-usage) */
    history[4 * count++] = 1;
    Py_RETURN_NONE;
}

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

ACTION(loses_thread, pthread_t thread; pthread_create(&thread, NULL, idle, NULL))

ACTION(keeps_block_per_thread, static _Thread_local void *own; if (!own) own = hidden(malloc(200)))

ACTION(fills_pool, static void *volatile pool[300]; static size_t count;
       if (count < 300) pool[count++] = malloc(100))

static PyObject **stack;
static size_t height;

ACTION(
    pushes_many, stack = malloc(100000 * sizeof(PyObject *)); while (height < 100000) {
        Py_INCREF(argument);
        stack[height++] = argument;
    })

FUNCTION(pops)
{
    return stack[--height];
}

FUNCTION(returns_borrowed)
{
    return PyList_GetItem(argument, 0);
}

FUNCTION(returns_owned)
{
    return PySequence_GetItem(argument, 0);
}

FUNCTION(wraps)
{
    return hidden(PyTuple_Pack(1, argument));
}

enum { COUNT = 12 };

VISIBLE static double add_up(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

VISIBLE static double *make_ones(void)
{
    double *values = checked_alloc(COUNT * sizeof *values);
    for (size_t i = 0; i < COUNT; i++)
        values[i] = 1;
    return hidden(values);
}

static PyObject *sum_and_free(double *values, size_t count)
{
    double sum = add_up(values, count);
    free(values);
    return PyFloat_FromDouble(sum);
}

/* Only a NaN or an infinity survives. */
FUNCTION(scales_by_zero)
{
    double *other = make_ones(), *result = checked_alloc(COUNT * sizeof *result),
           beta = PyFloat_AsDouble(argument);
    for (size_t i = 0; i < COUNT; i++)
        result[i] = beta * result[i] + other[i];
    free(other);
    return sum_and_free(result, COUNT);
}

FUNCTION(reads_past_end)
{
    return sum_and_free(make_ones(), COUNT + PyLong_AsSize_t(argument));
}

/* As a vectorised kernel does, it reads on and ignores what it got. */
FUNCTION(peeks_past_end)
{
    double *values = make_ones();
    volatile double ignored UNUSED = add_up(values, COUNT + 1);
    return sum_and_free(values, COUNT);
}

FUNCTION(uses_spare_room)
{
    double *values = checked_alloc(sizeof *values);
    size_t count = malloc_usable_size(values) / sizeof *values;
    for (size_t i = 0; i < count; i++)
        values[i] = i == 0;
    return sum_and_free(realloc(values, 4000), count); /* NOLINT(bugprone-suspicious-realloc-usage) */
}

FUNCTION(reads_freed)
{
    double *values = make_ones(), *stale = hidden(values);
    free(values);
    return PyFloat_FromDouble(add_up(stale + 4, COUNT - 4));
}

/* Gives the first byte, and uses it as scratch space. */
FUNCTION(overwrites_input)
{
    Py_buffer buffer;
    if (PyObject_GetBuffer(argument, &buffer, PyBUF_SIMPLE) != 0)
        return NULL;
    long first = (*(volatile unsigned char *)buffer.buf)++;
    PyBuffer_Release(&buffer);
    return PyLong_FromLong(first);
}

FUNCTION(keeps_reference_per_thread)
{
    static _Thread_local PyObject *cached;
    if (!cached) {
        cached = hidden(argument);
        Py_INCREF(cached);
    }
    Py_RETURN_NONE;
}

VISIBLE static void open_window(void)
{
    hidden(malloc(9000));
}

VISIBLE static void open_table(void)
{
    hidden(malloc(100));
}

ACTION(abandons_encoder, open_table(); open_window())

/* As Cython's functions do, for their tracebacks. */
VISIBLE static void grow_table(void)
{
    hidden((void *)"package.leaks.Table.grow");
    hidden(malloc(100));
}

VISIBLE static void checks_itself(void)
{
    if (!hidden(malloc(100)))
        __assert_fail("block", "src/leaks.c", __LINE__, __func__);
}

VISIBLE static void passes_on(void)
{
    checks_itself();
    hidden(NULL);
}

ACTION(calls_checker, passes_on())
ACTION(grows_table, grow_table())
ACTION(opens_table, open_table())

/* x86-64 code that calls its second argument with its first. */
FUNCTION(loses_block_in_generated_code)
{
    static const unsigned char code[] = {0x50, 0xff, 0xd6, 0x59, 0xc3};
    static void *(*generated)(size_t, void *(*)(size_t));
    if (!generated)
        generated = memcpy(
            mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
            code, sizeof code);
    generated(64, malloc);
    Py_RETURN_NONE;
}

VISIBLE static void forgets_type(PyObject *instance)
{
    Py_TYPE(instance)->tp_free(hidden(instance));
}

VISIBLE static void releases_type(PyObject *instance)
{
    PyTypeObject *type = Py_TYPE(instance);
    type->tp_free(instance);
    Py_DECREF(type);
}

/* With a true argument, its instances keep their reference to it. */
FUNCTION(makes_type)
{
    PyType_Slot slots[] = {{Py_tp_dealloc, PyObject_IsTrue(argument) ? forgets_type : releases_type}, {0}};
    return PyType_FromSpec(
        &(PyType_Spec){"leaks.Handle", sizeof(PyObject), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots});
}

struct box {
    PyObject_HEAD PyObject *content;
    bool forgets;
};

VISIBLE static void frees_box(PyObject *instance)
{
    struct box *box = (struct box *)instance;
    if (!box->forgets)
        Py_DECREF(box->content);
    PyObject_Free(hidden(instance));
}

VISIBLE static int sets_label(UNUSED PyObject *box, PyObject *label, UNUSED void *closure)
{
    Py_INCREF(label);
    return 0;
}

static PyObject *new_box(PyObject *content, bool forgets)
{
    static PyGetSetDef attributes[] = {{.name = "label", .set = sets_label}, {0}};
    static PyTypeObject type = {PyVarObject_HEAD_INIT(NULL, 0).tp_name = "leaks.Box",
                                .tp_basicsize = sizeof(struct box), .tp_dealloc = frees_box,
                                .tp_getset = attributes};
    struct box *box = PyType_Ready(&type) == 0 ? PyObject_New(struct box, &type) : NULL;
    if (box) {
        box->content = content;
        box->forgets = forgets;
    }
    return (PyObject *)box;
}

FUNCTION(boxes)
{
    Py_INCREF(argument);
    return new_box(argument, false);
}

FUNCTION(boxes_for_ever)
{
    Py_INCREF(argument);
    return new_box(argument, true);
}

/* The box only borrows it, and so is right not to release it. */
FUNCTION(lends)
{
    return new_box(argument, true);
}

FUNCTION(calls_with_eight)
{
    return hidden(PyObject_CallFunction(argument, "i", 8));
}

struct glued {
    PyObject_HEAD PyMethodDef *row;
};

VISIBLE static PyObject *call_through_glue(PyObject *callable, PyObject *arguments, UNUSED PyObject *keywords)
{
    return hidden(((struct glued *)callable)->row->ml_meth(NULL, PyTuple_GetItem(arguments, 0)));
}

/* Wraps one of this module's functions as Cython would. */
FUNCTION(glues)
{
    static PyTypeObject type = {PyVarObject_HEAD_INIT(NULL, 0).tp_name = "cython_function_or_method",
                                .tp_basicsize = sizeof(struct glued), .tp_call = call_through_glue};
    struct glued *glued = PyType_Ready(&type) == 0 ? PyObject_New(struct glued, &type) : NULL;
    if (glued)
        glued->row = ((PyCFunctionObject *)argument)->m_ml;
    return (PyObject *)glued;
}

#define ROW(name)                                                                                            \
    {                                                                                                        \
#name, name, METH_O, NULL                                                                            \
    }

static PyMethodDef functions[] = {
    ROW(loses_block),
    ROW(loses_another),
    ROW(boxes),
    ROW(boxes_for_ever),
    ROW(lends),
    ROW(loses_python_memory),
    ROW(loses_mapping),
    ROW(loses_descriptor),
    ROW(loses_list),
    ROW(keeps_reference),
    ROW(keeps_two_references),
    ROW(drops_reference),
    ROW(pushes_many),
    ROW(pops),
    ROW(uses_spare_room),
    ROW(loses_on_error),
    ROW(registers),
    ROW(appends),
    ROW(loses_thread),
    ROW(keeps_block_per_thread),
    ROW(fills_pool),
    ROW(returns_borrowed),
    ROW(returns_owned),
    ROW(wraps),
    ROW(scales_by_zero),
    ROW(reads_past_end),
    ROW(peeks_past_end),
    ROW(reads_freed),
    ROW(overwrites_input),
    ROW(keeps_reference_per_thread),
    ROW(abandons_encoder),
    ROW(grows_table),
    ROW(opens_table),
    ROW(loses_block_in_generated_code),
    ROW(makes_type),
    ROW(glues),
    ROW(calls_checker),
    ROW(calls_with_eight),
    {0},
};

PyMODINIT_FUNC PyInit_leaks(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "leaks", .m_size = -1,
                                     .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
#ifdef Py_GIL_DISABLED
    if (module)
        PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
/* NOLINTEND(clang-analyzer-*) */
