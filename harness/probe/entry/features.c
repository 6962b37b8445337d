#include "probe/entry/features.h"

#include "probe/audit/audit.h"
#include "probe/entry/checkup.h"
#include "probe/features/blind.h"
#include "probe/features/fault.h"
#include "probe/features/fence.h"
#include "probe/features/gil.h"
#include "probe/features/schedule.h"
#include "probe/features/serving.h"
#include "probe/hooks/direct_calls.h"
#include "probe/hooks/guard.h"
#include "probe/hooks/heap.h"
#include "probe/hooks/python_locks.h"
#include "probe/hooks/redirect.h"
#include "probe/locks/locks.h"
#include "probe/races/races.h"
#include "probe/races/turns.h"
#include "probe/recording/stack.h"
#include "probe/roles/attendant.h"
#include "probe/roles/roles.h"
#include "probe/workload/exception.h"
#include "probe/workload/output.h"

/* A row for each feature, which reads the instructions to learn whether it is wanted. Rows run in order. */
static void (*const features[][MOMENT_COUNT])(void) = {
    {[AT_PYTHON_READY] = stack_prepare_python, [AT_PYTHON_AGAIN] = stack_prepare_python},
    {[AT_PYTHON_READY] = gil_calibrate},
    {[AT_PYTHON_READY] = checkup_python},
    {[AT_PYTHON_READY] = serving_open, [AT_CHILD_START] = serving_after_fork},
    {[AT_PYTHON_READY] = python_locks_install},
    {[AT_PYTHON_READY] = redirect_start, [AT_TRIAL_START] = redirect_start},
    {[AT_PYTHON_READY] = direct_calls_redirect},
    {[AT_PYTHON_READY] = audit_prepare_early,
     [AT_TRIAL_START] = audit_prepare,
     [AT_CHILD_START] = audit_after_fork},
    {[AT_TRIAL_START] = races_prepare, [AT_REST] = turns_forget, [AT_CHILD_START] = races_after_fork},
    {[AT_PYTHON_READY] = guard_install, [AT_PYTHON_AGAIN] = guard_renew, [AT_TRIAL_START] = guard_install},
    {[AT_PYTHON_READY] = heap_watch_import, [AT_TRIAL_START] = heap_watch},
    {[AT_PYTHON_READY] = attendant_prepare},
    {[AT_TRIAL_START] = fence_start},
    {[AT_STEPS_END] = fault_end, [AT_REST] = fault_forget, [AT_CHILD_START] = fault_after_fork},
    {[AT_STEPS_END] = guard_verify},
    {[AT_TRIAL_START] = schedule_prepare,
     [AT_STEPS] = schedule_begin,
     [AT_REST] = schedule_forget,
     [AT_CHILD_START] = schedule_after_fork},
    {[AT_STEPS] = blind_begin, [AT_STEPS_END] = blind_end, [AT_CHILD_START] = blind_after_fork},
    {[AT_CHILD_START] = locks_after_fork},
    {[AT_REST] = roles_forget},
    {[AT_REST] = output_forget},
    {[AT_REST] = exception_forget},
};

void features_reach(enum moment moment)
{
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (features[i][moment])
            features[i][moment]();
}
