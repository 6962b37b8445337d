#include "probe/entry/trial.h"

#include "probe/entry/features.h"
#include "probe/entry/kept.h"
#include "probe/entry/residents.h"
#include "probe/roles/roles.h"
#include "probe/workload/workload.h"
#include "util/clock.h"

void trial_run(bool shares_setup)
{
    bool sets_up = !shares_setup && probe.instructions.host != HOST_CALLBACK;
    features_reach(AT_TRIAL_START);
    python_without_gil(roles_start_helpers);
    if (shares_setup)
        kept_begin_trial();
    if (sets_up) {
        workload_set_up();
        residents_note();
    }
    features_reach(AT_STEPS);
    roles_run_inference();
    probe.state->header.steps_ended = clock_seconds();
    python_without_gil(roles_stop_helpers);
    features_reach(AT_STEPS_END);
    if (sets_up)
        residents_judge((int64_t)probe.state->header.steps / workload_pass_length());
    probe.state->header.stage = STAGE_SHUTDOWN;
}

int trial_take_control_socket(void)
{
    int control = fcntl(CONTROL_DESCRIPTOR, F_DUPFD_CLOEXEC, 200);
    close(CONTROL_DESCRIPTOR);
    return control;
}
