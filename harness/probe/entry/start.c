/* start.c: how the probe gets control of the user's own Python. */
#include "probe/entry/features.h"
#include "probe/entry/forks.h"
#include "probe/entry/trial.h"
#include "probe/hooks/crash.h"
#include "probe/hooks/threads.h"
#include "probe/recording/evidence.h"
#include "probe/workload/sources.h"

static object *(*init_posix)(void);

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
        trial_accompany_program();
    else if (probe.root)
        trial_run_workload();
    return 0;
}

/* An audit hook added before Python has chosen its allocator would be freed through the wrong one.
 * Every start-up imports posix, well after that choice. */
static object *init_posix_and_hook(void)
{
    static bool hooked;
    if (!hooked)
        py.PySys_AddAuditHook(on_audit_event, NULL);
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
