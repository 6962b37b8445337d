#include "probe/roles/roles.h"

#include "probe/features/interrupts.h"
#include "probe/features/token.h"
#include "probe/provoke/provocation.h"
#include "probe/recording/evidence.h"
#include "probe/recording/slots.h"
#include "probe/workload/exception.h"
#include "protocol/roles.h"
#include "util/seeds.h"

extern const struct role inference_role, churn_role, oom_role, provoker_role, attendant_role;

static const struct role *const table[ROLE_COUNT] = {
    [ROLE_INFERENCE] = &inference_role, [ROLE_CHURN] = &churn_role,         [ROLE_OOM] = &oom_role,
    [ROLE_PROVOKER] = &provoker_role,   [ROLE_ATTENDANT] = &attendant_role,
};

static struct worker workers[ROLE_COUNT][MAX_ROLE_THREADS];
static int started[ROLE_COUNT];
struct gates gates;

void role_await_steps(const struct worker *worker)
{
    gate_arrive(&gates.helper_ready);
    gate_await(&gates.steps_begun, 1);
    if (worker->seat >= 0)
        token_take_seat(worker->seat);
}

static void become_helper(void)
{
    /* A program's signals belong to its own threads. */
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, DUMP_SIGNAL);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    pthread_setname_np(pthread_self(), HELPER_NAME);
}

static void *run_worker(void *argument)
{
    const struct worker *worker = argument;
    if (roles[worker->role].helper)
        become_helper();
    self.role = slots_own()->role = (uint16_t)worker->role;
    self.index = slots_own()->index = (uint16_t)worker->index;
    self.random = hash_mix(hash_mix(probe.instructions.seed, worker->role), (uint64_t)worker->index);
    self.immune = true;
    table[worker->role]->run(worker);
    token_leave();
    return NULL;
}

static void start_threads(enum thread_role role, int first)
{
    for (int index = first; index < table[role]->count(); index++) {
        struct worker *worker = &workers[role][started[role]];
        *worker = (struct worker){.role = role, .index = index, .seat = -1};
        if (roles[role].helper && (!table[role]->takes_seat || table[role]->takes_seat(index)))
            worker->seat = token_add_seat();
        if (pthread_create(&worker->thread, NULL, run_worker, worker) == 0)
            started[role]++;
        else if (roles[role].helper)
            probe_note_limit(LIMIT_HELPER_REFUSED);
        else
            evidence_give_up("the system refused to start an inference thread");
    }
}

void roles_start_late(enum thread_role role)
{
    /* A forked child has none of its parent's. */
    started[role] = 0;
    start_threads(role, 0);
}

static void join_threads(enum thread_role role)
{
    for (int i = 0; i < started[role]; i++)
        pthread_join(workers[role][i].thread, NULL);
}

int roles_helper_count(void)
{
    int count = 0;
    for (enum thread_role role = 0; role < ROLE_COUNT; role++)
        count += roles[role].helper ? started[role] : 0;
    return probe.root && !LOAD(gates.steps_over) ? count : 0;
}

void roles_start_helpers(void)
{
    for (enum thread_role role = 0; role < ROLE_COUNT; role++)
        if (roles[role].helper && (probe.root || role != ROLE_CHURN))
            start_threads(role, 0);
    gate_await(&gates.helper_ready, roles_helper_count());
}

void roles_stop_helpers(void)
{
    gate_arrive(&gates.steps_over);
    for (enum thread_role role = 0; role < ROLE_COUNT; role++)
        if (roles[role].helper)
            join_threads(role);
}

void roles_forget(void)
{
    memset(started, 0, sizeof started);
    gates = (struct gates){0};
}

/* Python runs signal handlers on the main thread alone, and a step may be waiting for one. */
static void serve_signals(void)
{
    uint32_t all = (uint32_t)probe.instructions.inference_threads;
    for (uint32_t count; interrupts_python_handles_others() && (count = LOAD(gates.inference_done)) < all;) {
        thread_state *state = py.PyEval_SaveThread();
        futex_wait(&gates.inference_done, count, 0.002);
        py.PyEval_RestoreThread(state);
        if (py.PyErr_CheckSignals() != 0)
            py.PyErr_Clear();
    }
}

static object *run_python_thread(object *number, UNUSED object *arguments, UNUSED object *keywords)
{
    run_worker(&(struct worker){.role = ROLE_INFERENCE, .index = (int)py.PyLong_AsLongLong(number)});
    return python_none();
}

static object *start_python_thread(int index, bool is_daemon)
{
    static struct python_method target = {"inference", run_python_thread, PYTHON_TAKES_KEYWORDS, NULL};
    object *function = py.PyCFunction_NewEx(&target, python_build("i", index), NULL);
    object *thread = python_call_in("threading", "Thread", "(ON)", py._Py_NoneStruct, function);
    if (is_daemon)
        python_set(thread, "daemon", python_build("i", 1));
    required(python_call(thread, "start", "()"));
    return thread;
}

static void run_on_main_thread(void)
{
    run_worker(&(struct worker){.role = ROLE_INFERENCE});
    self.role = slots_own()->role = ROLE_MAIN;
}

static void join_native_threads(void)
{
    join_threads(ROLE_INFERENCE);
    join_threads(ROLE_PROVOKER);
}

void roles_run_inference(void)
{
    object *python_threads[MAX_ROLE_THREADS] = {0};
    int count = probe.instructions.inference_threads;
    /* That is where its fixtures were set up, and where pytest would run it. */
    bool is_lone_test = probe.instructions.is_test && count == 1 && probe.instructions.host == HOST_NATIVE &&
                        !probe.instructions.way;
    int first = provocation()->on_main_thread || is_lone_test;
    bool are_daemons = provocation()->linger;
    start_threads(ROLE_PROVOKER, 0);
    for (int i = first; probe.instructions.host == HOST_PYTHON && i < count; i++)
        python_threads[i] = start_python_thread(i, are_daemons);
    if (probe.instructions.host != HOST_PYTHON)
        start_threads(ROLE_INFERENCE, first);
    if (first)
        run_on_main_thread();
    serve_signals();
    /* A signal handler that raises interrupts a join, and the thread is still running. */
    for (int i = 0; i < count && !are_daemons; i++)
        while (python_threads[i] && !python_call(python_threads[i], "join", "()"))
            py.PyErr_Clear();
    if (!are_daemons)
        python_without_gil(join_native_threads);
    if (provocation()->end)
        provocation()->end();
}
