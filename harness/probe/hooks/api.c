#include "probe/hooks/api.h"

#include "probe/features/gil.h"
#include "probe/hooks/guard.h"

/* clang-format off */
/* An object that is dropped without the GIL leaks. */
#define DROPPERS(X) X(_Py_Dealloc) X(_Py_DecRef) X(Py_DecRef) X(_Py_DecRefShared) X(_Py_MergeZeroLocalRefcount)

/* These take integers, pointers and doubles in registers, so one signature passes any of them on.
 * None is used as a type's slot, whose address the interpreter compares. */
#define CREATORS(X) \
    X(PyFloat_FromDouble) X(PyComplex_FromDoubles) X(PyLong_FromLong) X(PyLong_FromUnsignedLong) \
    X(PyLong_FromLongLong) X(PyLong_FromUnsignedLongLong) X(PyLong_FromSsize_t) X(PyLong_FromSize_t) \
    X(PyLong_FromVoidPtr) X(PyTuple_New) X(PyList_New) X(PyDict_New) X(PySet_New) X(PySlice_New) \
    X(PyUnicode_FromString) X(PyUnicode_FromStringAndSize) X(PyBytes_FromString) \
    X(PyBytes_FromStringAndSize) X(PyByteArray_FromStringAndSize) X(PyCapsule_New) X(_PyObject_New) \
    X(_PyObject_NewVar) X(_PyObject_GC_New) X(_PyObject_GC_NewVar)
#define RAISERS(X) X(PyErr_SetString) X(PyErr_SetObject) X(PyErr_NoMemory)
/* clang-format on */

typedef object *any_function(void *a, void *b, void *c, double x, double y);

/* The collector must not meet an object whose count is 0. Nothing else refers to it, so no lock is needed.
 * The count is an object's first word, except on a free-threaded build. */
static void keep_alive(object *value, const char *function)
{
    if (!py.free_threaded && *(ssize_t *)value == 0 && __builtin_strcmp(function, "_Py_Dealloc") == 0)
        *(ssize_t *)value = 1;
}

#define DEFINE_DROPPER(name)                                                                                 \
    static void (*real_##name)(object *);                                                                    \
    static void hook_##name(object *value)                                                                   \
    {                                                                                                        \
        if (LIKELY(gil_is_surely_held()) || !value || guard_allows(ACT_DROP, #name))                         \
            real_##name(value);                                                                              \
        else                                                                                                 \
            keep_alive(value, #name);                                                                        \
    }

#define DEFINE_BORROWER(name, act)                                                                           \
    static any_function *real_##name;                                                                        \
    static object *hook_##name(void *a, void *b, void *c, double x, double y)                                \
    {                                                                                                        \
        if (LIKELY(gil_is_surely_held()))                                                                    \
            return real_##name(a, b, c, x, y);                                                               \
        return call_slowly(a, b, c, x, y, real_##name, act, #name);                                          \
    }

__attribute__((noinline)) static object *call_slowly(void *a, void *b, void *c, double x, double y,
                                                     any_function *real, enum act act, const char *name)
{
    if (guard_allows(act, name))
        return real(a, b, c, x, y);
    int state = guard_borrow_gil();
    object *result = real(a, b, c, x, y);
    py.PyGILState_Release(state);
    return result;
}

#define DEFINE_CREATOR(name) DEFINE_BORROWER(name, ACT_CREATE)
#define DEFINE_RAISER(name) DEFINE_BORROWER(name, ACT_RAISE)
DROPPERS(DEFINE_DROPPER)
CREATORS(DEFINE_CREATOR)
RAISERS(DEFINE_RAISER)

typedef object *builder(const char *format, va_list values);
static builder *real_Py_VaBuildValue, *real__Py_VaBuildValue_SizeT;

#define DEFINE_BUILDER(name, real)                                                                           \
    static object *hook_##name(const char *format, ...)                                                      \
    {                                                                                                        \
        va_list values;                                                                                      \
        va_start(values, format);                                                                            \
        bool allowed = gil_is_surely_held() || guard_allows(ACT_CREATE, "Py_BuildValue");                    \
        int state = allowed ? 0 : guard_borrow_gil();                                                        \
        object *result = real(format, values);                                                               \
        if (!allowed)                                                                                        \
            py.PyGILState_Release(state);                                                                    \
        va_end(values);                                                                                      \
        return result;                                                                                       \
    }
DEFINE_BUILDER(Py_BuildValue, real_Py_VaBuildValue)
DEFINE_BUILDER(_Py_BuildValue_SizeT, real__Py_VaBuildValue_SizeT)

#define ROW(name) {#name, hook_##name, (void **)&real_##name, NULL},
/* A variadic function is served by its twin that takes a va_list. */
#define VARIADIC_ROW(name, twin) {#name, hook_##name, (void **)&real_##twin, #twin},

/* clang-format off */
const struct hook api_hooks[] = {
    DROPPERS(ROW) CREATORS(ROW) RAISERS(ROW)
    VARIADIC_ROW(Py_BuildValue, Py_VaBuildValue)
    VARIADIC_ROW(_Py_BuildValue_SizeT, _Py_VaBuildValue_SizeT)
    {0},
};
/* clang-format on */
