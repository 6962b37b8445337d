#include "probe/base/python.h"

#include "probe/base/symbols.h"
#include "util/clock.h"

struct python py;

static void *library = RTLD_DEFAULT;
static struct symbols unexported;

bool python_look_in(uintptr_t address)
{
    Dl_info file;
    /* It stays open, since hooks go on calling into it. */
    void *handle =
        dladdr((void *)address, &file) ? libc()->dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (handle && libc_lookup(handle, "PyImport_Inittab")) {
        library = handle;
        return true;
    }
    struct symbols symbols = symbols_open(address);
    if (symbols_find(&symbols, "PyImport_Inittab")) {
        unexported = symbols;
        return true;
    }
    symbols_close(&symbols);
    if (handle)
        libc()->dlclose(handle);
    dlerror();
    return false;
}

void *python_symbol(const char *name)
{
    return unexported.items ? symbols_find(&unexported, name) : libc_lookup(library, name);
}

bool python_resolve(void)
{
    bool whole = true;
#define OBJECT(name) whole &= (py.name = python_symbol(#name)) != NULL;
#define FUNCTION(result, name, parameters) OBJECT(name)
    PYTHON_FUNCTIONS(FUNCTION)
    PYTHON_OBJECTS(OBJECT)
    py.type_error = python_symbol("PyExc_TypeError");
    py.memory_error = python_symbol("PyExc_MemoryError");
    py.keyboard_interrupt = python_symbol("PyExc_KeyboardInterrupt");
    py.frame_code = python_symbol("PyFrame_GetCode");
    py.current_state = python_symbol("PyThreadState_GetUnchecked");
    if (!py.current_state)
        py.current_state = python_symbol("_PyThreadState_UncheckedGet");
    if (!whole || !py.type_error || !py.current_state)
        return false;
    py.minor_version = (int)strtol(py.Py_GetVersion() + strlen("3."), NULL, 10);
    py.free_threaded = python_symbol("_Py_DecRefShared") != NULL;
    return true;
}

void python_drop(object **variable)
{
    py.Py_DecRef(*variable);
}

void python_drop_text(char **variable)
{
    free(*variable);
}

object *python_attribute(object *owner, const char *name)
{
    return owner ? py.PyObject_GetAttrString(owner, name) : NULL;
}

object *python_optional(object *owner, const char *name)
{
    object *value = python_attribute(owner, name);
    if (!value)
        py.PyErr_Clear();
    return value;
}

object *python_call_with(object *owner, const char *method, object *arguments, object *keywords)
{
    OWNED object *function = arguments ? python_attribute(owner, method) : NULL;
    object *result = function ? py.PyObject_Call(function, arguments, keywords) : NULL;
    py.Py_DecRef(arguments);
    py.Py_DecRef(keywords);
    return result;
}

object *python_call_module(const char *module, const char *function, object *arguments)
{
    OWNED object *owner = arguments ? py.PyImport_ImportModule(module) : NULL;
    return python_call_with(owner, function, arguments, NULL);
}

bool python_set(object *owner, const char *name, object *value)
{
    bool ok = owner && value && py.PyObject_SetAttrString(owner, name, value) == 0;
    py.Py_DecRef(value);
    return ok;
}

bool python_is(object *value, object *type)
{
    return py.PyObject_IsInstance(value, type) == 1;
}

object *python_none(void)
{
    py.Py_IncRef(py._Py_NoneStruct);
    return py._Py_NoneStruct;
}

void python_discard(object *result)
{
    if (result)
        py.Py_DecRef(result);
    else
        py.PyErr_Clear();
}

char *python_text(object *value)
{
    OWNED object *string = value ? py.PyObject_Str(value) : NULL;
    object *bytes = string ? py.PyUnicode_AsEncodedString(string, "utf-8", "backslashreplace") : NULL;
    char *text = strdup(bytes ? py.PyBytes_AsString(bytes) : "?");
    if (!text)
        abort();
    python_discard(bytes);
    py.Py_DecRef(value);
    return text;
}

char *python_type_name(object *value)
{
    OWNED object *type = py.PyObject_Type(value);
    return python_text(python_attribute(type, "__name__"));
}

bool python_type_has(object *value, const char *attribute)
{
    /* getattr would also find what the metaclass has, as an enum's has __len__. */
    OWNED object *type = py.PyObject_Type(value), *name = python_build("s", attribute);
    py.PyErr_Clear();
    return name && py._PyType_Lookup(type, name);
}

bool python_type_is(object *value, const char *names)
{
    char *type = python_type_name(value);
    bool is = false;
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] == ' '))
        is |= strncmp(names, type, length) == 0 && !type[length];
    free(type);
    return is;
}

void python_clear_caches(void)
{
    python_discard(
        python_call_in("sys", py.minor_version >= 13 ? "_clear_internal_caches" : "_clear_type_cache", "()"));
}

void python_without_gil(void (*action)(void))
{
    thread_state *state = py.PyEval_SaveThread();
    action();
    py.PyEval_RestoreThread(state);
}

void python_sleep(double seconds)
{
    thread_state *state = py.PyEval_SaveThread();
    clock_sleep(seconds);
    py.PyEval_RestoreThread(state);
}

void python_await(uint32_t *gate, int count)
{
    thread_state *state = py.PyEval_SaveThread();
    gate_await(gate, count);
    py.PyEval_RestoreThread(state);
}
