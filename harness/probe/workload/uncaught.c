#include "probe/workload/uncaught.h"

#include "probe/workload/exception.h"

void uncaught_record(object *exception, const char *origin, bool ignored)
{
    self.busy++;
    OWNED object *builtins = py.PyImport_ImportModule("builtins");
    OWNED object *exit = python_optional(builtins, "SystemExit");
    /* SystemExit is how a thread ends itself. */
    if (probe.root && exit && exception && exception != py._Py_NoneStruct && !python_is(exception, exit))
        exception_record_uncaught(exception, origin, ignored);
    self.busy--;
}

static object *on_thread_exception(object *original, object *arguments, UNUSED object *keywords)
{
    self.busy++;
    object *report = py.PyTuple_GetItem(arguments, 0);
    OWNED object *exception = python_optional(report, "exc_value");
    OWNED object *thread = python_optional(report, "thread");
    OWNED object *daemon = python_optional(thread, "daemon");
    OWNED_TEXT char *name = python_text(python_optional(thread, "name"));
    OWNED_TEXT char *origin = NULL;
    if (asprintf(&origin, "the workload's thread \"%s\"", name) < 0)
        abort();
    /* At shutdown, a daemon's world is taken from under it. */
    if (probe.state->header.stage != STAGE_SHUTDOWN || (daemon && !py.PyObject_IsTrue(daemon)))
        uncaught_record(exception, origin, false);
    self.busy--;
    return py.PyObject_Call(original, arguments, NULL);
}

static object *on_unraisable(object *original, object *arguments, UNUSED object *keywords)
{
    /* The interpreter reports its own troubles here too, and both of these bring it some. */
    if (probe.state->header.stage != STAGE_SHUTDOWN && !fault_count()) {
        self.busy++;
        object *report = py.PyTuple_GetItem(arguments, 0);
        OWNED object *exception = python_optional(report, "exc_value");
        OWNED_TEXT char *words = python_text(python_optional(report, "err_msg"));
        bool ends_thread = strstr(words, "in thread started by");
        uncaught_record(exception, ends_thread ? "a thread of the workload's" : "a finalizer or a callback",
                        !ends_thread);
        self.busy--;
    }
    return py.PyObject_Call(original, arguments, NULL);
}

void uncaught_watch(void)
{
    static struct {
        const char *module;
        struct python_method hook;
    } hooks[] = {
        {"threading", {"excepthook", on_thread_exception, PYTHON_TAKES_KEYWORDS, NULL}},
        {"sys", {"unraisablehook", on_unraisable, PYTHON_TAKES_KEYWORDS, NULL}},
    };
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        OWNED object *module = required(py.PyImport_ImportModule(hooks[i].module));
        OWNED object *original = required(python_attribute(module, hooks[i].hook.name));
        python_set(module, hooks[i].hook.name, py.PyCFunction_NewEx(&hooks[i].hook, original, NULL));
    }
}
