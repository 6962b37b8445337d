/* inference.c: the threads that call step(). */
#include "probe/audit/audit.h"
#include "probe/audit/borrowed.h"
#include "probe/audit/inquest.h"
#include "probe/audit/stray.h"
#include "probe/base/python.h"
#include "probe/features/driver.h"
#include "probe/features/fault.h"
#include "probe/features/schedule.h"
#include "probe/features/token.h"
#include "probe/hooks/thread_states.h"
#include "probe/locks/locks.h"
#include "probe/provoke/provocation.h"
#include "probe/races/paths.h"
#include "probe/races/races.h"
#include "probe/recording/evidence.h"
#include "probe/roles/duet.h"
#include "probe/roles/roles.h"
#include "probe/workload/cost.h"
#include "probe/workload/growth.h"
#include "probe/workload/workload.h"
#include "util/clock.h"

/* One inference thread, which holds the GIL between these calls. */
struct runner {
    int thread;
    int ensured;
    int64_t iteration;
};

static void start_together(int thread)
{
    if (thread == 0 && provocation()->begin)
        provocation()->begin();
    thread_state *state = py.PyEval_SaveThread();
    if (thread == 0) {
        probe.state->header.steps_began = clock_seconds();
        probe.state->header.stage = STAGE_STEPS;
    }
    gate_arrive(&gates.inference_ready);
    gate_await(&gates.inference_ready, probe.instructions.inference_threads);
    if (thread == 0)
        gate_arrive(&gates.steps_begun);
    token_take_seat(thread);
    py.PyEval_RestoreThread(state);
}

/* Each thread state has its own trace and profile functions. */
static void watch_thread_state(void)
{
    schedule_watch_calls();
    races_watch_calls();
    locks_watch_calls();
    audit_enter_thread();
}

static void take_step(struct runner *runner, bool armed, bool final)
{
    /* A forked child has no other thread state, and Python 3.11 can't make one after the last has gone. */
    if (probe.instructions.host == HOST_CALLBACK && runner->iteration > 0 && probe.root) {
        thread_states_release(runner->ensured);
        runner->ensured = py.PyGILState_Ensure();
        watch_thread_state();
    }
    if (provocation()->before_step)
        provocation()->before_step(runner->thread, runner->iteration);
    workload_step(runner->thread, runner->iteration++, armed, final);
    if (provocation()->after_step)
        provocation()->after_step(runner->thread);
    if (probe.instructions.audit.task == AUDIT_STRAY)
        stray_check();
}

static void take_plain_step(void *runner)
{
    take_step(runner, false, false);
}

static void *step_and_end(void *argument)
{
    struct runner *runner = argument;
    self.role = ROLE_INFERENCE;
    self.immune = true;
    int ensured = py.PyGILState_Ensure();
    watch_thread_state();
    workload_step(runner->thread, runner->iteration++, false, false);
    thread_states_release(ensured);
    return NULL;
}

static void take_step_on_new_thread(void *runner)
{
    pthread_t thread;
    self.busy++;
    thread_state *state = py.PyEval_SaveThread();
    if (pthread_create(&thread, NULL, step_and_end, runner) != 0)
        evidence_give_up("the system refused to start an inference thread");
    pthread_join(thread, NULL);
    py.PyEval_RestoreThread(state);
    self.busy--;
}

/* One that looks for leaks takes its own steps, and does not return. */
static void begin_audit(struct runner *runner)
{
    const struct audit_settings *audit = &probe.instructions.audit;
    if (python_doubts(DOUBT_OBJECTS))
        return;
    if (audit->task == AUDIT_SUSPECT || audit->task == AUDIT_LEAKS) {
        inquest_hold((struct inquest){workload_state(), workload_globals(), workload_pass_length(),
                                      audit->new_threads ? take_step_on_new_thread : take_plain_step,
                                      .runner = runner});
        probe_exit(0);
    }
    self.busy++;
    if (audit->task == AUDIT_BORROWED) {
        borrowed_begin();
    } else if (audit->task == AUDIT_STRAY) {
        paths_walk(workload_state(), workload_globals());
        stray_begin();
    }
    self.busy--;
}

static void take_pass(struct runner *runner, bool final)
{
    for (int64_t i = 0; i < workload_pass_length(); i++)
        take_step(runner, false, final);
}

/* Free lists would serve the very requests that are to fail. A full collection empties them. */
static void drain_free_lists(void)
{
    python_discard(python_call_in("gc", "freeze", "()"));
    python_discard(python_call_in("gc", "collect", "()"));
}

static void take_usual_steps(void *runner)
{
    const struct instructions *instructions = &probe.instructions;
    int64_t least = instructions->passes * workload_pass_length(),
            steps = instructions->steps ? instructions->steps : least;
    double began = clock_seconds();
    for (int64_t taken = 0; taken < steps; taken++) {
        double spent = clock_seconds() - began;
        if (instructions->seconds > 0 && taken >= least && spent > instructions->seconds &&
            !(instructions->measure_memory && growth_needs_more(taken, workload_pass_length(), spent)))
            break;
        if (instructions->time_limit > 0 && taken > 0 && spent > instructions->time_limit) {
            probe_note_limit(LIMIT_TIME);
            break;
        }
        if (instructions->keeps_every_value && instructions->audit.new_threads)
            take_step_on_new_thread(runner);
        else
            take_step(runner, instructions->faults.mode != FAULT_NONE, false);
        if (instructions->measure_memory)
            growth_sample(taken + 1, workload_pass_length());
        if (instructions->measure_cost && !cost_sample(taken + 1, workload_pass_length()))
            break;
    }
    cost_record();
}

/* The first pass may still meet an error that an asynchronous runtime held back. The second must be right. */
static void recover(struct runner *runner)
{
    thread_state *state = py.PyEval_SaveThread();
    token_leave();
    gate_arrive(&gates.main_steps_done);
    /* The main thread must go back to serving signals. */
    if (runner->thread == 0 && !provocation()->on_main_thread)
        gate_await(&gates.main_steps_done, probe.instructions.inference_threads);
    py.PyEval_RestoreThread(state);
    if (runner->thread != 0 || !probe.instructions.faults.mode || !fault_count())
        return;
    take_pass(runner, false);
    take_pass(runner, true);
}

static void infer(const struct worker *worker)
{
    const struct fault_settings *faults = &probe.instructions.faults;
    struct runner runner = {.thread = worker->index};
    const struct player player = {runner.thread, &runner, take_plain_step, take_usual_steps};
    if (probe.instructions.host != HOST_PYTHON)
        runner.ensured = py.PyGILState_Ensure();
    if (probe.instructions.host == HOST_CALLBACK && runner.thread == 0) {
        workload_load();
        workload_set_up();
    }
    start_together(runner.thread);
    watch_thread_state();
    begin_audit(&runner);
    if (faults->mode && faults->phase == PHASE_WARM)
        take_pass(&runner, false);
    if (faults->mode && faults->allocator == ALLOCATOR_PYTHON)
        drain_free_lists();
    if (faults->mode && faults->allocator == ALLOCATOR_DEVICE)
        driver_empty_caches();
    if (probe.instructions.race.task)
        duet_play(&player);
    else if (provocation()->play)
        provocation()->play(&player);
    else
        take_usual_steps(&runner);
    recover(&runner);
    gate_arrive(&gates.inference_done);
    if (provocation()->linger)
        provocation()->linger(&player);
    if (probe.instructions.host != HOST_PYTHON)
        thread_states_release(runner.ensured);
}

static int count(void)
{
    return probe.instructions.inference_threads;
}

const struct role inference_role = {count, NULL, infer};
