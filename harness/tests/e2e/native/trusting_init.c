/* trusting_init.c: an extension whose initialisation, named by INIT, does not check its allocation. */
#include <Python.h>

#ifndef INIT
#define INIT PyInit_trusting_init
#endif

static char *volatile table;

PyMODINIT_FUNC INIT(void)
{
    static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "trusting_init"};
    table = malloc(100000);
    table[0] = 1;
    return PyModule_Create(&definition);
}
