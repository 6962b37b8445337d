#include "probe/entry/program.h"

#include "probe/base/python.h"
#include "probe/entry/features.h"
#include "probe/features/fault.h"
#include "probe/recording/evidence.h"
#include "probe/roles/roles.h"
#include "util/clock.h"

/* At shutdown the interpreter stops the helpers, as it does daemon threads. But a program that embeds it may
 * start another, which would let them go on. */
static object *end_steps(UNUSED object *bound, UNUSED object *arguments, UNUSED object *keywords)
{
    if (probe.is_embedded && probe.root)
        python_without_gil(roles_stop_helpers);
    features_reach(AT_STEPS_END);
    return python_none();
}

void program_accompany(void)
{
    static struct python_method at_exit = {"end_steps", end_steps, PYTHON_TAKES_KEYWORDS, NULL};
    features_reach(AT_TRIAL_START);
    python_without_gil(roles_start_helpers);
    features_reach(AT_STEPS);
    gate_arrive(&gates.steps_begun);
    probe.state->header.steps_began = clock_seconds();
    probe.state->header.stage = STAGE_STEPS;
    python_discard(python_call_in("atexit", "register", "(N)", py.PyCFunction_NewEx(&at_exit, NULL, NULL)));
    if (probe.instructions.faults.mode)
        fault_arm(true);
}

static char *text_in_sys(const char *name)
{
    object *value = py.PySys_GetObject(name);
    return python_text(python_build("O", value ? value : py._Py_NoneStruct));
}

void program_describe_python(void)
{
    bool was_immune = self.immune;
    self.immune = true;
    OWNED object *line_end = python_build("s", "\n");
    object *path = py.PySys_GetObject("path");
    OWNED_TEXT char *flags = text_in_sys("abiflags"), *executable = text_in_sys("executable");
    OWNED_TEXT char *folders = python_text(path ? python_call(line_end, "join", "(O)", path) : NULL);
    char version[64];
    snprintf(version, sizeof version, "%.*s%s", (int)strspn(py.Py_GetVersion(), "0123456789."),
             py.Py_GetVersion(), flags);
    evidence_write(RECORD_PYTHON, .texts = TEXTS(version, executable, folders));
    self.immune = was_immune;
}
