/* start.c: the probe's main: it gets control of the user's own Python, and runs the trial there. */
#include "probe/base/loader.h"
#include "probe/entry/features.h"
#include "probe/entry/forks.h"
#include "probe/entry/kept.h"
#include "probe/entry/residents.h"
#include "probe/features/fault.h"
#include "probe/hooks/crash.h"
#include "probe/hooks/guard.h"
#include "probe/hooks/threads.h"
#include "probe/provoke/provocation.h"
#include "probe/recording/evidence.h"
#include "probe/roles/roles.h"
#include "probe/workload/sources.h"
#include "probe/workload/workload.h"
#include "util/clock.h"

static object *(*init_posix)(void);

static void run_trial(bool shares_setup)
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

/* Returns only to let the interpreter shut down. */
static void run_workload(void)
{
    enum service service = probe.instructions.service;
    int control = -1;
    if (service) {
        control = fcntl(CONTROL_DESCRIPTOR, F_DUPFD_CLOEXEC, 200);
        close(CONTROL_DESCRIPTOR);
    }
    self.immune = true;
    /* The module takes whichever thread imports it first for the main one. */
    python_discard(py.PyImport_ImportModule("threading"));
    if (probe.instructions.host != HOST_CALLBACK)
        workload_load();
    if (service)
        (service == SERVICE_SETUP ? kept_serve : forks_offer)(control);
    do
        run_trial(service == SERVICE_SETUP);
    while (kept_rest(control));
    if (!probe.instructions.finalize)
        probe_exit(0);
    if (!provocation()->linger)
        workload_tear_down();
}

static object *end_steps(UNUSED object *bound, UNUSED object *arguments, UNUSED object *keywords)
{
    features_reach(AT_STEPS_END);
    return python_none();
}

/* The helpers are never joined. At shutdown the interpreter stops them, as it does daemon threads. */
static void accompany_program(void)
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

/* The interpreter is whole, and about to run what its command line asked for. */
static int on_audit_event(const char *event, object *arguments, UNUSED void *data)
{
    static bool started;
    if (started && probe.root && !probe.instructions.program && strcmp(event, "open") == 0)
        sources_note_open(arguments);
    if (LIKELY(started) || strncmp(event, "cpython.run_", strlen("cpython.run_")) != 0)
        return 0;
    started = true;
    features_reach(AT_PYTHON_READY);
    probe.state->header.stage = probe.root ? STAGE_LOADING : STAGE_STEPS;
    if (probe.root && probe.instructions.program)
        accompany_program();
    else if (probe.root)
        run_workload();
    return 0;
}

/* An audit hook added before Python has chosen its allocator would be freed through the wrong one.
 * Every start-up imports posix, well after that choice. */
static object *init_posix_and_hook(void)
{
    static bool hooked;
    if (!hooked) {
        py.PySys_AddAuditHook(on_audit_event, NULL);
        guard_note_object_allocator();
    }
    hooked = true;
    return init_posix();
}

__attribute__((constructor)) static void probe_start(void)
{
    struct builtin_module {
        const char *name;
        object *(*init)(void);
    } **builtins = libc_lookup(RTLD_DEFAULT, "PyImport_Inittab");
    const char *folder = getenv(TRIAL_VARIABLE);
    /* Shells, compilers and pyenv's shims inherit the probe too. */
    if (!builtins || !folder || strlen(folder) >= sizeof probe.folder || !python_resolve())
        return;
    memcpy(probe.folder, folder, strlen(folder));
    if (!probe_read_instructions())
        return;
    int claim = probe_open(O_WRONLY | O_CREAT | O_EXCL, CLAIM_FILE);
    probe.root = claim >= 0;
    if (claim >= 0)
        close(claim);
    probe.pid = getpid();
    evidence_open(false);
    if (!probe.state)
        return;
    modules_refresh();
    loader_find_lock();
    threads_start();
    crash_install();
    pthread_atfork(NULL, NULL, forks_follow);
    for (struct builtin_module *module = *builtins; module->name; module++) {
        if (strcmp(module->name, "posix") == 0) {
            init_posix = module->init;
            module->init = init_posix_and_hook;
        }
    }
}
