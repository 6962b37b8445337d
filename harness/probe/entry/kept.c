#include "probe/entry/kept.h"

#include "probe/entry/descriptors.h"
#include "probe/entry/features.h"
#include "probe/entry/forks.h"
#include "probe/entry/residents.h"
#include "probe/recording/evidence.h"
#include "probe/workload/exception.h"
#include "probe/workload/workload.h"

static bool warm;

/* What a trial's start would otherwise change. Each is NULL unless setup chose it. */
static object *random_state, *chosen_interval;
static object *usual_interval;

/* NULL where the module is not loaded. */
static object *get_random_state(void)
{
    OWNED object *random = python_call(py.PySys_GetObject("modules"), "get", "(s)", "random");
    OWNED object *get = python_optional(random, "getstate");
    object *state = get ? python_call(random, "getstate", "()") : NULL;
    py.PyErr_Clear();
    return state;
}

/* Takes the reference to `now`. */
static object *if_changed(object *before, object *now)
{
    OWNED object *same = before && now ? python_call(before, "__eq__", "(O)", now) : NULL;
    if (!same || same == py._Py_FalseStruct)
        return now;
    py.Py_DecRef(now);
    return NULL;
}

static void set_up(void)
{
    OWNED object *first_state = get_random_state();
    usual_interval = required(python_call_in("sys", "getswitchinterval", "()"));
    features_reach(AT_TRIAL_START);
    workload_set_up();
    random_state = if_changed(first_state, get_random_state());
    chosen_interval = if_changed(usual_interval, python_call_in("sys", "getswitchinterval", "()"));
}

static bool can_fork(struct holdings holdings)
{
    if (!probe.instructions.fork_after_setup || holdings.device || forks_has_children() ||
        forks_has_subinterpreters())
        return false;
    if (!forks_count_lost())
        return true;
    thread_state *state = py.PyEval_SaveThread();
    bool idle = residents_are_idle(probe.instructions.busy_threads);
    py.PyEval_RestoreThread(state);
    return idle;
}

static int describe(struct holdings holdings)
{
    return (warm ? KEPT_WARM : 0) | (holdings.exclusive || forks_has_children() ? KEPT_EXCLUSIVE : 0);
}

static void await_trial(int control)
{
    if (!forks_await_request(control) || !probe_read_instructions())
        probe_exit(0);
    evidence_rewind();
    forks_send(control, CONTROL_STARTED, probe.pid);
}

void kept_serve(int control)
{
    set_up();
    struct holdings holdings = descriptors_survey();
    warm = !can_fork(holdings);
    evidence_mark();
    forks_send(control, CONTROL_READY, describe(holdings));
    if (warm) {
        await_trial(control);
        return;
    }
    forks_serve(control);
    descriptors_rewind();
    /* The module seeds itself anew in every child. */
    if (random_state)
        python_discard(python_call_in("random", "setstate", "(O)", random_state));
}

void kept_begin_trial(void)
{
    if (chosen_interval || probe.instructions.switch_interval <= 0)
        python_discard(python_call_in("sys", "setswitchinterval", "(O)",
                                      chosen_interval ? chosen_interval : usual_interval));
    workload_renew_contexts();
}

bool kept_rest(int control)
{
    /* Hooks and breakpoints of such a trial stay for good. */
    if (!warm || probe.instructions.audit.task || probe.instructions.fill.on ||
        probe.instructions.race.ledger || ways[probe.instructions.way].reach == REACH_EVENT)
        return false;
    features_reach(AT_REST);
    probe_save_coverage();
    forks_send(control, CONTROL_RESTING, describe(descriptors_survey()));
    await_trial(control);
    return true;
}
