#include "probe/races/races.h"

#include "probe/base/cpu.h"
#include "probe/races/barrier.h"
#include "probe/races/hold.h"
#include "probe/races/survey.h"
#include "probe/recording/modules.h"

static const struct race_settings *const settings = &probe.instructions.race;

bool races_on;
static bool begun;

void races_prepare(void)
{
    races_on = probe.root && (settings->task == RACE_TASK_SURVEY || settings->task == RACE_TASK_HOLD);
}

static void reach_switch(bool thorough)
{
    if (!LOAD(begun) || self.role != ROLE_INFERENCE || self.busy)
        return;
    self.busy++;
    if (settings->task == RACE_TASK_SURVEY)
        survey_reach_switch(thorough);
    else
        hold_reach_switch();
    self.busy--;
}

/* The standard library lets go of the GIL mostly for system calls, which fail on a protected page. */
static bool leads_to_library(uintptr_t code)
{
    const struct module *module = modules_find(code);
    return module && module->kind == MODULE_LIBRARY &&
           (!strstr(module->path, "/lib-dynload/") || strstr(module->name, "_ctypes"));
}

static int on_profile_event(UNUSED object *data, UNUSED void *frame, int event, object *argument)
{
    if (event == PYTHON_EVENT_CALL || event == PYTHON_EVENT_C_RETURN) {
        reach_switch(py.free_threaded);
    } else if (event == PYTHON_EVENT_C_CALL && LOAD(begun) && settings->task == RACE_TASK_SURVEY &&
               !self.busy) {
        uintptr_t function = (uintptr_t)py.PyCFunction_GetFunction(argument);
        if (!function)
            py.PyErr_Clear();
        else if (leads_to_library(function))
            barrier_close(true);
    }
    return 0;
}

void races_watch_calls(void)
{
    if (races_on && (settings->task == RACE_TASK_SURVEY || settings->site.with_gil))
        py.PyEval_SetProfile(on_profile_event, NULL);
}

void races_begin(void)
{
    if (!races_on)
        return;
    self.busy++;
    bool able = CPU_CAN_STEP && age_take_snapshot();
    STORE(begun, able);
    if (able && settings->task == RACE_TASK_SURVEY)
        able = survey_begin();
    else if (able)
        hold_begin();
    if (!able)
        probe_note_limit(LIMIT_NO_SURVEY);
    self.busy--;
}

void races_end(void)
{
    if (!EXCHANGE(begun, false))
        return;
    if (settings->task == RACE_TASK_SURVEY)
        survey_end();
    else
        hold_end();
}

void races_note_block(const void *block, size_t size)
{
    if (block && LOAD(begun))
        age_make_young((uintptr_t)block, size, barrier_retire);
}

void races_open_buffer(void *buffer, size_t size)
{
    if (races_on)
        barrier_open((uintptr_t)buffer, size);
}

void races_after_release(uintptr_t caller)
{
    reach_switch(leads_to_library(caller));
}

void races_before_gil(void)
{
    reach_switch(false);
}

void races_after_fork(void)
{
    barrier_lower();
    if (EXCHANGE(begun, false))
        hold_end();
    races_on = false;
}
