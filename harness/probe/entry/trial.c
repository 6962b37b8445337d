#include "probe/entry/trial.h"

#include "probe/base/python.h"
#include "probe/entry/features.h"
#include "probe/entry/forks.h"
#include "probe/features/fault.h"
#include "probe/roles/role.h"
#include "probe/roles/roles.h"
#include "probe/workload/workload.h"
#include "util/clock.h"

void trial_run_workload(void)
{
    int control = -1;
    if (probe.instructions.serve_forks) {
        control = fcntl(CONTROL_DESCRIPTOR, F_DUPFD_CLOEXEC, 200);
        close(CONTROL_DESCRIPTOR);
    }
    self.immune = true;
    /* The module takes whichever thread imports it first for the main one. */
    python_discard(py.PyImport_ImportModule("threading"));
    if (probe.instructions.host != HOST_CALLBACK)
        workload_load();
    if (control >= 0)
        forks_serve(control);
    features_reach(AT_TRIAL_START);
    python_without_gil(roles_start_helpers);
    if (probe.instructions.host != HOST_CALLBACK)
        workload_set_up();
    features_reach(AT_STEPS);
    roles_run_inference();
    python_without_gil(roles_stop_helpers);
    features_reach(AT_STEPS_END);
    probe.state->header.stage = STAGE_SHUTDOWN;
    if (!probe.instructions.finalize)
        probe_exit(0);
    workload_tear_down();
}

static object *end_faults(UNUSED object *bound, UNUSED object *arguments, UNUSED object *keywords)
{
    features_reach(AT_STEPS_END);
    return python_none();
}

/* The helpers are never joined. At shutdown the interpreter stops them, as it does daemon threads. */
void trial_accompany_program(void)
{
    static struct python_method at_exit = {"end_faults", end_faults, PYTHON_TAKES_KEYWORDS, NULL};
    features_reach(AT_TRIAL_START);
    python_without_gil(roles_start_helpers);
    features_reach(AT_STEPS);
    gate_arrive(&gates.steps_begun);
    probe.state->header.steps_began = clock_seconds();
    probe.state->header.stage = STAGE_STEPS;
    if (probe.instructions.faults.mode) {
        python_discard(
            python_call_in("atexit", "register", "(N)", py.PyCFunction_NewEx(&at_exit, NULL, NULL)));
        fault_arm(true);
    }
}
