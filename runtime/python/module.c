/* The extension module `reference`. */
#include "python/bindings.h"

#include "core/defects.h"
#include "core/lifecycle.h"
#include "python/gil.h"

static PyMethodDef *const function_tables[] = {
    creation_functions, operator_functions, autograd_functions, dlpack_functions, memory_functions, NULL,
};

/* A free-threaded interpreter loads an abi3 module too, though its objects have another layout. So
 * this comes first, and touches no object's fields. */
static bool check_interpreter(void)
{
#ifdef Py_LIMITED_API
    PyObject *flags = PySys_GetObject("abiflags");
    if (flags && PyUnicode_FindChar(flags, 't', 0, PY_SSIZE_T_MAX, 1) >= 0) {
        PyErr_Format(PyExc_ImportError,
                     "this build of reference needs a Python with the GIL; for a free-threaded one, run "
                     "`make runtime PYTHON=%S`",
                     PySys_GetObject("executable"));
        return false;
    }
#endif
    return true;
}

static bool select_defects(void)
{
    struct error error;
    if (defects_select(getenv("REFERENCE_DEFECTS"), &error))
        return true;
    char known[256] = "";
    size_t used = 0;
    for (enum defect defect = 0; defect < DEFECT_COUNT; defect++)
        used += (size_t)snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "",
                                 defect_name(defect));
    PyErr_Format(PyExc_ImportError, "REFERENCE_DEFECTS: %s; the defects are %s", error.message, known);
    return false;
}

static bool populate(PyObject *module)
{
    for (PyMethodDef *const *table = function_tables; *table; table++)
        if (PyModule_AddFunctions(module, *table) != 0)
            return false;
#ifdef Py_GIL_DISABLED
    if (PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) != 0)
        return false;
#endif
    return convert_init(module) && tensor_type_init(module) && pipeline_type_init(module);
}

/* Python 3.8's PyMODINIT_FUNC does not export the function. */
__attribute__((visibility("default"))) PyMODINIT_FUNC PyInit_reference(void)
{
    static PyModuleDef definition = {
        PyModuleDef_HEAD_INIT,
        .m_name = "reference",
        .m_doc = "A small asynchronous tensor runtime, with defects that REFERENCE_DEFECTS turns on.",
        .m_size = -1,
    };
    struct error error;
    if (!check_interpreter() || !select_defects())
        return NULL;
    if (!lifecycle_start(&error))
        return convert_error(&error);
    gil_note_import();
    PyObject *module = PyModule_Create(&definition);
    if (module && !populate(module))
        Py_CLEAR(module);
    /* If Python's table is full, the idle workers end with the process instead. */
    if (module)
        (void)Py_AtExit(lifecycle_stop);
    return module;
}
