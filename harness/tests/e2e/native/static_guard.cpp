/* static_guard.cpp: a static variable whose initialiser needs the GIL. For ctypes. */
#include <Python.h>

static int look_up_type()
{
    PyGILState_STATE held = PyGILState_Ensure();
    PyEval_RestoreThread(PyEval_SaveThread());
    PyGILState_Release(held);
    return 7;
}

extern "C" int cached_type()
{
    static int type = look_up_type();
    return type;
}
