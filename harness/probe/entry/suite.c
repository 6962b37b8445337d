#include "probe/entry/suite.h"

#include "probe/entry/forks.h"
#include "probe/entry/trial.h"
#include "probe/recording/evidence.h"
#include "probe/workload/exception.h"
#include "probe/workload/workload.h"

static int control = -1;
static bool can_rewind;

/* Returns true in each forked trial, and false once the supervisor wants another test or none. */
static bool serve_test(void)
{
    bool has_threads = forks_count_lost();
    forks_send(control, CONTROL_READY, has_threads ? KEPT_THREADS : 0);
    if (forks_serve(control))
        return true;
    if (!probe_read_instructions())
        probe_exit(1);
    /* With threads, it is only ever asked to end. */
    if (!has_threads) {
        forks_begin_new_log();
        evidence_mark();
        can_rewind = true;
    }
    python_discard(python_call_in("gc", "unfreeze", "()"));
    return false;
}

/* take_over(workload, threads, own_fixtures) returns the name of the next test to stop at, or "" to end the
 * session. */
static object *take_over(UNUSED object *bound, object *arguments, UNUSED object *keywords)
{
    bool was_immune = self.immune, serves = control >= 0;
    self.immune = true;
    workload_adopt(py.PyTuple_GetItem(arguments, 0));
    OWNED_TEXT char *own_fixtures = python_text(python_build("O", py.PyTuple_GetItem(arguments, 2)));
    evidence_write(RECORD_TEST, .texts = TEXTS(own_fixtures),
                   .as.test.most_threads = (uint64_t)py.PyLong_AsLongLong(py.PyTuple_GetItem(arguments, 1)));
    if (!serves || serve_test()) {
        trial_run(false);
        if (serves)
            probe_exit(0);
    }
    self.immune = was_immune;
    return python_build("s", serves ? probe.instructions.workload : "");
}

/* Trials inherit the log, and the teardown of a body that never ran here is none of theirs. */
static object *begin_test(UNUSED object *bound, UNUSED object *arguments, UNUSED object *keywords)
{
    if (can_rewind)
        evidence_rewind();
    return python_none();
}

void suite_prepare(void)
{
    static struct python_method beginning = {"begin_test", begin_test, PYTHON_TAKES_KEYWORDS, NULL};
    static struct python_method method = {"take_over", take_over, PYTHON_TAKES_KEYWORDS, NULL};
    if (probe.instructions.service)
        control = trial_take_control_socket();
    OWNED object *module = required(python_call_in("types", "ModuleType", "(s)", "_gilroy"));
    python_set(module, "take_over", py.PyCFunction_NewEx(&method, NULL, NULL));
    python_set(module, "begin_test", py.PyCFunction_NewEx(&beginning, NULL, NULL));
    python_set(module, "first_test", python_build("s", probe.instructions.workload));
    python_set(module, "serves", python_build("i", control >= 0));
    python_discard(python_call(py.PySys_GetObject("modules"), "__setitem__", "(sO)", "_gilroy", module));
}
