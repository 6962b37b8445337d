/* start.c: how the probe gets control of the user's own Python, and follows it through forks. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "probe/base/libc.h"
#include "probe/base/python.h"
#include "probe/entry/trial.h"
#include "probe/features/fault.h"
#include "probe/features/gil.h"
#include "probe/features/schedule.h"
#include "probe/hooks/crash.h"
#include "probe/hooks/guard.h"
#include "probe/hooks/threads.h"
#include "probe/recording/evidence.h"
#include "probe/recording/stack.h"
#include "probe/workload/sources.h"

struct probe probe;
_Thread_local struct probe_thread self;

static _Thread_local enum { FORK_BY_PROGRAM, FORK_TRIAL, FORK_UNWATCHED } fork_purpose;
static object *(*init_posix)(void);

static int open_in_folder(const char *name, int flags)
{
    char path[sizeof probe.folder + 32];
    snprintf(path, sizeof path, "%s/%s", probe.folder, name);
    return open(path, flags | O_CLOEXEC, 0600);
}

bool probe_read_instructions(void)
{
    int fd = open_in_folder(INSTRUCTIONS_FILE, O_RDONLY);
    if (fd < 0)
        return false;
    bool whole = read(fd, &probe.instructions, sizeof probe.instructions) == sizeof probe.instructions;
    close(fd);
    return whole && probe.instructions.magic == PROTOCOL_MAGIC;
}

void probe_note_limit(enum limit limit)
{
    __atomic_or_fetch(&probe.state->header.limits, LIMIT_BIT(limit), __ATOMIC_RELAXED);
}

#ifdef GILROY_COVERAGE
void __gcov_dump(void);
#endif

void probe_exit(int status)
{
#ifdef GILROY_COVERAGE
    self.busy++;
    __gcov_dump();
#endif
    libc()->_exit(status);
    __builtin_unreachable();
}

int probe_fork(bool trial)
{
    fork_purpose = trial ? FORK_TRIAL : FORK_UNWATCHED;
    int pid = fork();
    fork_purpose = FORK_BY_PROGRAM;
    return pid;
}

static void follow_fork(void)
{
    if (fork_purpose == FORK_UNWATCHED)
        return;
    self.busy++;
    probe.pid = getpid();
    probe.root = fork_purpose == FORK_TRIAL;
    modules_after_fork(probe.root);
    evidence_open(probe.root);
    threads_after_fork();
    if (self.holds_gil)
        probe.state->header.gil_holder = self.tid;
    if (!probe.root) {
        fault_end();
        schedule_after_fork();
    }
    self.busy--;
}

/* The interpreter is whole, and about to run what its command line asked for. */
static int on_audit_event(const char *event, object *arguments, void *data)
{
    (void)data;
    static bool started;
    if (started && probe.root && !probe.instructions.program && strcmp(event, "open") == 0)
        sources_note_open(arguments);
    if (LIKELY(started) || strncmp(event, "cpython.run_", strlen("cpython.run_")) != 0)
        return 0;
    started = true;
    stack_prepare_python();
    gil_calibrate();
    guard_install();
    probe.state->header.stage = STAGE_LOADING;
    if (!probe.root)
        probe.state->header.stage = STAGE_STEPS;
    else if (probe.instructions.program)
        trial_accompany_program();
    else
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
    int claim = open_in_folder(CLAIM_FILE, O_WRONLY | O_CREAT | O_EXCL);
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
    pthread_atfork(NULL, NULL, follow_fork);
    for (struct builtin_module *module = *builtins; module->name; module++) {
        if (strcmp(module->name, "posix") == 0) {
            init_posix = module->init;
            module->init = init_posix_and_hook;
        }
    }
}
