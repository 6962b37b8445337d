#include "probe/workload/reads.h"

#include "probe/workload/exception.h"

static uint32_t reads_of(const char *name)
{
    /* vars, copy and pickle take everything. isinstance asks for the class alone. */
    if (strncmp(name, "__", 2) == 0 && strcmp(name, "__class__") != 0)
        return SETUP_READS_SEED | SETUP_READS_CASE;
    return strcmp(name, "seed") == 0 ? SETUP_READS_SEED : strcmp(name, "params") == 0 ? SETUP_READS_CASE : 0;
}

static object *get_attribute(object *plain_type, object *arguments, UNUSED object *keywords)
{
    OWNED_TEXT char *name = python_text(py.PySequence_GetItem(arguments, 1));
    __atomic_or_fetch(&probe.state->header.setup.reads, reads_of(name), __ATOMIC_RELAXED);
    return python_call_with(plain_type, "__getattribute__", python_build("O", arguments), NULL);
}

object *reads_begin(void)
{
    static struct python_method getter = {"__getattribute__", get_attribute, PYTHON_TAKES_KEYWORDS, NULL};
    OWNED object *types = required(py.PyImport_ImportModule("types"));
    OWNED object *plain_type = required(python_attribute(types, "SimpleNamespace"));
    OWNED object *function = required(py.PyCFunction_NewEx(&getter, plain_type, NULL));
    OWNED object *type = required(python_call_in("builtins", "type", "(s(O){sN})", "namespace", plain_type,
                                                 getter.name, py.PyInstanceMethod_New(function)));
    return required(python_call(type, "__new__", "(O)", type));
}

void reads_end(object *context)
{
    OWNED object *type = py.PyObject_Type(context);
    py.PyObject_SetAttrString(type, "__getattribute__", NULL);
}
