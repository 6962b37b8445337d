/* python.h: the C API of whichever CPython the probe finds itself in.
 * It uses no Python header and no object layout, so one build serves 3.8 and later, debug and free-threaded.
 */
#ifndef GILROY_PROBE_BASE_PYTHON_H
#define GILROY_PROBE_BASE_PYTHON_H

#include <stdarg.h>

#include "probe/base/probe.h"
#include "protocol/pythons.h"

typedef struct python_object object;
typedef struct python_thread_state thread_state;

/* These three have kept their layout in every version. */
struct python_allocator {
    void *context;
    void *(*malloc)(void *context, size_t size);
    void *(*calloc)(void *context, size_t count, size_t size);
    void *(*realloc)(void *context, void *block, size_t size);
    void (*free)(void *context, void *block);
};

struct python_buffer {
    void *data;
    object *owner;
    ssize_t size, item_size;
    int read_only, dimensions;
    const char *format;
    ssize_t *shape, *strides, *suboffsets;
    void *internal;
};

struct python_method {
    const char *name;
    object *(*function)(object *bound, object *arguments, object *keywords);
    int flags;
    const char *doc;
};

struct python_exception {
    object *type, *value, *traceback;
};

enum {
    PYTHON_DOMAIN_MEM = 1,
    PYTHON_DOMAIN_OBJECT = 2,
    PYTHON_TAKES_KEYWORDS = 3,
    PYTHON_BUFFER_RECORDS = 0x1c,
    PYTHON_EVENT_CALL = 0,
    PYTHON_EVENT_LINE = 2,
    PYTHON_EVENT_RETURN = 3,
    PYTHON_EVENT_C_CALL = 4,
    PYTHON_EVENT_C_RETURN = 6,
};

/* clang-format off */
#define PYTHON_FUNCTIONS(X) \
    X(int, PySys_AddAuditHook, (int (*)(const char *, object *, void *), void *)) \
    X(const char *, Py_GetVersion, (void)) \
    X(int, Py_IsInitialized, (void)) \
    X(int, Py_AddPendingCall, (int (*)(void *), void *)) \
    X(void, Py_IncRef, (object *)) \
    X(void, Py_DecRef, (object *)) \
    X(void *, PyInterpreterState_Head, (void)) \
    X(void *, PyInterpreterState_Next, (void *)) \
    X(thread_state *, PyEval_SaveThread, (void)) \
    X(void, PyEval_RestoreThread, (thread_state *)) \
    X(void, PyEval_SetProfile, (int (*)(object *, void *, int, object *), object *)) \
    X(void, PyEval_SetTrace, (int (*)(object *, void *, int, object *), object *)) \
    X(object *, PyEval_GetFrame, (void)) \
    X(int, PyFrame_GetLineNumber, (object *)) \
    X(object *, PyTuple_New, (ssize_t)) \
    X(int, PyTuple_SetItem, (object *, ssize_t, object *)) \
    X(object *, PyCapsule_New, (void *, const char *, void *)) \
    X(int, PyGILState_Ensure, (void)) \
    X(void, PyGILState_Release, (int)) \
    X(thread_state *, PyGILState_GetThisThreadState, (void)) \
    X(void, PyMem_GetAllocator, (int, struct python_allocator *)) \
    X(void, PyMem_SetAllocator, (int, struct python_allocator *)) \
    X(void, PyOS_BeforeFork, (void)) \
    X(void, PyOS_AfterFork_Parent, (void)) \
    X(void, PyOS_AfterFork_Child, (void)) \
    X(object *, PyImport_ImportModule, (const char *)) \
    X(object *, PySys_GetObject, (const char *)) \
    X(object *, Py_BuildValue, (const char *, ...)) \
    X(object *, PyCFunction_NewEx, (struct python_method *, object *, object *)) \
    X(void *, PyCFunction_GetFunction, (object *)) \
    X(object *, PyInstanceMethod_New, (object *)) \
    X(int, PyArg_ParseTupleAndKeywords, (object *, object *, const char *, const char *const *, ...)) \
    X(object *, PyObject_Call, (object *, object *, object *)) \
    X(object *, PyObject_GetAttrString, (object *, const char *)) \
    X(int, PyObject_SetAttrString, (object *, const char *, object *)) \
    X(object *, PyObject_Type, (object *)) \
    X(object *, PyObject_Str, (object *)) \
    X(object *, PyObject_Repr, (object *)) \
    X(int, PyObject_IsTrue, (object *)) \
    X(int, PyObject_IsInstance, (object *, object *)) \
    X(int, PyObject_GetBuffer, (object *, struct python_buffer *, int)) \
    X(void, PyBuffer_Release, (struct python_buffer *)) \
    X(void *, PyCapsule_GetPointer, (object *, const char *)) \
    X(object *, PySequence_List, (object *)) \
    X(ssize_t, PySequence_Size, (object *)) \
    X(object *, PySequence_GetItem, (object *, ssize_t)) \
    X(object *, PyList_GetItem, (object *, ssize_t)) \
    X(object *, PyTuple_GetItem, (object *, ssize_t)) \
    X(object *, PyMapping_Items, (object *)) \
    X(object *, PyDict_GetItem, (object *, object *)) \
    X(int, PyDict_Next, (object *, ssize_t *, object **, object **)) \
    X(int, PyType_IsSubtype, (object *, object *)) \
    X(unsigned long, PyType_GetFlags, (object *)) \
    X(int, PyDict_SetItem, (object *, object *, object *)) \
    X(object *, PyObject_GetAttr, (object *, object *)) \
    X(object *, _PyType_Lookup, (object *, object *)) \
    X(object *, PyUnicode_FromFormat, (const char *, ...)) \
    X(long long, PyLong_AsLongLong, (object *)) \
    X(void *, PyLong_AsVoidPtr, (object *)) \
    X(double, PyFloat_AsDouble, (object *)) \
    X(double, PyComplex_RealAsDouble, (object *)) \
    X(double, PyComplex_ImagAsDouble, (object *)) \
    X(object *, PyUnicode_DecodeFSDefault, (const char *)) \
    X(object *, PyUnicode_AsEncodedString, (object *, const char *, const char *)) \
    X(char *, PyBytes_AsString, (object *)) \
    X(object *, PyErr_Occurred, (void)) \
    X(void, PyErr_Clear, (void)) \
    X(int, PyErr_CheckSignals, (void)) \
    X(void, PyErr_SetInterrupt, (void)) \
    X(int, PyErr_ExceptionMatches, (object *)) \
    X(object *, PyModule_GetFilenameObject, (object *)) \
    X(object *, PyErr_Format, (object *, const char *, ...)) \
    X(object *, PyErr_NoMemory, (void)) \
    X(void, PyErr_Fetch, (object **, object **, object **)) \
    X(void, PyErr_Restore, (object *, object *, object *)) \
    X(void, PyErr_NormalizeException, (object **, object **, object **))

#define PYTHON_OBJECTS(X) \
    X(_Py_NoneStruct) X(PyBool_Type) X(PyLong_Type) X(PyFloat_Type) X(PyComplex_Type) X(PyUnicode_Type) \
    X(PyList_Type) X(PyTuple_Type) X(PyDict_Type) X(PyBaseObject_Type) X(PyCFunction_Type) X(_Py_FalseStruct) X(_Py_TrueStruct) \
    X(PyType_Type) X(PyModule_Type) X(PyFunction_Type)
/* clang-format on */

struct python {
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FUNCTION(result, name, parameters) result(*name) parameters;
#define OBJECT(name) object *name;
    /* NOLINTEND(bugprone-macro-parentheses) */
    PYTHON_FUNCTIONS(FUNCTION)
    PYTHON_OBJECTS(OBJECT)
#undef FUNCTION
#undef OBJECT
    object **type_error, **memory_error, **keyboard_interrupt;
    thread_state *(*current_state)(void); /* for the process up to 3.11, and for the thread after that */
    object *(*frame_code)(object *frame); /* NULL in 3.8 */
    int minor_version;
    bool free_threaded;
    uint32_t doubts;
};

extern struct python py;

static inline bool python_doubts(enum doubt doubt)
{
    return py.doubts >> doubt & 1;
}

/* For an interpreter that is not there for all to see: whether it is in the file that holds `address`. */
bool python_look_in(uintptr_t address);
/* One of its functions or variables, or NULL. */
void *python_symbol(const char *name);
/* False where this process is not a Python that the probe knows. */
bool python_resolve(void);

/* Marks a variable whose reference, if any, is dropped at the end of its scope. */
#define OWNED __attribute__((cleanup(python_drop)))
void python_drop(object **variable);
/* The same for a text from malloc. */
#define OWNED_TEXT __attribute__((cleanup(python_drop_text)))
void python_drop_text(char **variable);

/* The rest need the GIL. They return new references, or NULL with an exception set, and pass a NULL on. */
#define python_build(...) py.Py_BuildValue(__VA_ARGS__)
object *python_attribute(object *owner, const char *name);
/* NULL, with no exception, where it is missing. */
object *python_optional(object *owner, const char *name);
/* Both take the references to `arguments` and `keywords`. */
object *python_call_with(object *owner, const char *method, object *arguments, object *keywords);
object *python_call_module(const char *module, const char *function, object *arguments);
/* These build their tuple of arguments from a format: "(Oi)". */
#define python_call(owner, method, ...) python_call_with(owner, method, python_build(__VA_ARGS__), NULL)
#define python_call_in(module, function, ...) python_call_module(module, function, python_build(__VA_ARGS__))
/* Takes the reference to `value`. */
bool python_set(object *owner, const char *name, object *value);
bool python_is(object *value, object *type);
object *python_none(void);
/* Drops the result of a call whose failure does not matter. */
void python_discard(object *result);
/* str(value) in memory from malloc, or "?". Takes the reference, and leaves no exception. */
char *python_text(object *value);
char *python_type_name(object *value);
/* These leave no exception. `names` has spaces between. */
bool python_type_has(object *value, const char *attribute);
bool python_type_is(object *value, const char *names);
/* Empties the method cache, which keeps thousands of attribute names alive, the probe's own among them. */
void python_clear_caches(void);

/* Lets other threads have the GIL while `action` runs. */
void python_without_gil(void (*action)(void));
/* The same while this one sleeps, or waits at a gate. */
void python_sleep(double seconds);
void python_await(uint32_t *gate, int count);

#endif
