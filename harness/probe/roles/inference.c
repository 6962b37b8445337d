#include "probe/roles/inference.h"

#include "probe/base/libc.h"
#include "probe/features/fault.h"
#include "probe/features/schedule.h"
#include "probe/hooks/thread_states.h"
#include "probe/hooks/threads.h"
#include "probe/recording/evidence.h"
#include "probe/roles/helpers.h"
#include "probe/workload/exception.h"
#include "probe/workload/growth.h"
#include "util/clock.h"

static uint32_t arrived, finished, done;

/* One inference thread, which holds the GIL between these calls. */
struct runner {
    int thread;
    int ensured;
    int64_t iteration;
};

static void await_count(uint32_t *counter)
{
    for (uint32_t count; (count = LOAD(*counter)) < (uint32_t)probe.instructions.inference_threads;)
        futex_wait(counter, count, 0);
}

static void count_in(uint32_t *counter)
{
    ADD(*counter, 1);
    futex_wake(counter);
}

static void start_together(int thread)
{
    if (thread == 0) {
        probe.state->header.steps_began = clock_seconds();
        probe.state->header.stage = STAGE_STEPS;
    }
    count_in(&arrived);
    await_count(&arrived);
    if (thread == 0)
        helpers_go();
    schedule_enter(thread);
}

static void take_step(struct runner *runner, bool armed, bool final)
{
    if (probe.instructions.host == HOST_CALLBACK && runner->iteration > 0) {
        thread_states_release(runner->ensured);
        runner->ensured = py.PyGILState_Ensure();
        schedule_watch_calls();
    }
    workload_step(runner->thread, runner->iteration++, armed, final);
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

static void take_main_steps(struct runner *runner)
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
        take_step(runner, instructions->faults.mode != FAULT_NONE, false);
        if (instructions->measure_memory)
            growth_sample(taken + 1, workload_pass_length());
    }
}

/* The first pass may still meet an error that an asynchronous runtime held back. The second must be right. */
static void recover(struct runner *runner)
{
    thread_state *state = py.PyEval_SaveThread();
    schedule_leave();
    count_in(&finished);
    if (runner->thread == 0)
        await_count(&finished);
    py.PyEval_RestoreThread(state);
    if (runner->thread != 0 || !probe.instructions.faults.mode || !fault_count())
        return;
    take_pass(runner, false);
    take_pass(runner, true);
}

static void run_steps(struct runner *runner)
{
    const struct fault_settings *faults = &probe.instructions.faults;
    thread_state *state = py.PyEval_SaveThread();
    start_together(runner->thread);
    py.PyEval_RestoreThread(state);
    schedule_watch_calls();
    if (faults->mode && faults->phase == PHASE_WARM)
        take_pass(runner, false);
    if (faults->mode && faults->allocator == ALLOCATOR_PYTHON)
        drain_free_lists();
    take_main_steps(runner);
    recover(runner);
    count_in(&done);
}

static bool python_handles_signals(void)
{
    struct sigaction interrupt, other;
    if (sigaction(SIGINT, NULL, &interrupt) != 0 || interrupt.sa_handler == SIG_DFL ||
        interrupt.sa_handler == SIG_IGN)
        return false;
    for (int number = 1; number < DUMP_SIGNAL; number++)
        if (number != SIGINT && sigaction(number, NULL, &other) == 0 &&
            other.sa_handler == interrupt.sa_handler)
            return true;
    return false;
}

/* Python runs signal handlers on the main thread alone, and a step may be waiting for one. */
static void serve_signals(void)
{
    for (uint32_t count;
         python_handles_signals() && (count = LOAD(done)) < (uint32_t)probe.instructions.inference_threads;) {
        thread_state *state = py.PyEval_SaveThread();
        futex_wait(&done, count, 0.002);
        py.PyEval_RestoreThread(state);
        if (py.PyErr_CheckSignals() != 0)
            py.PyErr_Clear();
    }
}

static void *run_native_thread(void *number)
{
    struct runner runner = {.thread = (int)(intptr_t)number};
    threads_take_role(ROLE_INFERENCE, runner.thread);
    runner.ensured = py.PyGILState_Ensure();
    if (probe.instructions.host == HOST_CALLBACK && runner.thread == 0) {
        workload_load();
        workload_set_up();
    }
    run_steps(&runner);
    thread_states_release(runner.ensured);
    return NULL;
}

static object *run_python_thread(object *number, object *arguments, object *keywords)
{
    (void)arguments, (void)keywords;
    struct runner runner = {.thread = (int)py.PyLong_AsLongLong(number)};
    threads_take_role(ROLE_INFERENCE, runner.thread);
    run_steps(&runner);
    return python_none();
}

static _Noreturn void fail_to_start(const char *reason)
{
    evidence_write((struct evidence){.type = RECORD_BROKEN, .texts = TEXTS(reason)});
    probe_exit(1);
}

static void run_native_threads(void)
{
    pthread_t threads[MAX_ROLE_THREADS];
    int count = probe.instructions.inference_threads;
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, run_native_thread, (void *)(intptr_t)i) != 0)
            fail_to_start("the system refused to start an inference thread");
    serve_signals();
    thread_state *state = py.PyEval_SaveThread();
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    py.PyEval_RestoreThread(state);
}

static void run_python_threads(void)
{
    static struct python_method target = {"inference", run_python_thread, PYTHON_TAKES_KEYWORDS, NULL};
    object *threads[MAX_ROLE_THREADS];
    int count = probe.instructions.inference_threads;
    for (int i = 0; i < count; i++) {
        object *function = py.PyCFunction_NewEx(&target, python_build("i", i), NULL);
        threads[i] = python_call_in("threading", "Thread", "(ON)", py._Py_NoneStruct, function);
        if (!python_call(threads[i], "start", "()"))
            fail_to_start(exception_take_traceback());
    }
    serve_signals();
    /* A signal handler that raises interrupts a join, and the thread is still running. */
    for (int i = 0; i < count; i++)
        while (!python_call(threads[i], "join", "()"))
            py.PyErr_Clear();
}

void inference_run(void)
{
    if (probe.instructions.host != HOST_CALLBACK)
        workload_set_up();
    schedule_begin(probe.instructions.inference_threads + helpers_seats());
    if (probe.instructions.host == HOST_PYTHON)
        run_python_threads();
    else
        run_native_threads();
}
