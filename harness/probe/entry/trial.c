#include "probe/entry/trial.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "probe/base/libc.h"
#include "probe/features/fault.h"
#include "probe/features/fence.h"
#include "probe/features/schedule.h"
#include "probe/hooks/guard.h"
#include "probe/hooks/heap.h"
#include "probe/roles/helpers.h"
#include "probe/roles/inference.h"
#include "probe/workload/workload.h"
#include "util/clock.h"

static void send_message(int control, enum control_type type, int value)
{
    struct control_message message = {type, value};
    if (send(control, &message, sizeof message, MSG_NOSIGNAL) != sizeof message)
        probe_exit(1);
}

static int count_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *entry; tasks && (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    if (tasks)
        closedir(tasks);
    return count;
}

/* Threads and children don't survive a fork. Some libraries stop theirs before one, so this counts after. */
static int count_lost_in_fork(void)
{
    int child = probe_fork(false);
    if (child == 0)
        libc()->_exit(0);
    waitpid(child, NULL, 0);
    /* A joined thread is listed for a moment longer. */
    for (int tries = 0; tries < 20 && count_threads() > 1; tries++)
        clock_sleep(0.001);
    siginfo_t info;
    return count_threads() - 1 + (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0);
}

/* Returns in each forked trial. */
static void serve_forks(int control)
{
    int lost = count_lost_in_fork();
    send_message(control, lost ? CONTROL_UNSAFE : CONTROL_READY, lost);
    /* A collection in a trial would otherwise copy every page that holds an object. */
    python_discard(python_call_in("gc", "freeze", "()"));
    fflush(NULL);
    for (char request; !lost && TEMP_FAILURE_RETRY(read(control, &request, 1)) == 1;) {
        py.PyOS_BeforeFork();
        int pid = probe_fork(true), status = 0;
        if (pid == 0) {
            setpgid(0, 0);
            close(control);
            if (!probe_read_instructions())
                probe_exit(1);
            py.PyOS_AfterFork_Child();
            return;
        }
        py.PyOS_AfterFork_Parent();
        send_message(control, CONTROL_STARTED, pid);
        if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) != pid)
            break;
        send_message(control, CONTROL_ENDED, status);
    }
    probe_exit(0);
}

static void apply_instructions(void)
{
    guard_install();
    heap_watch();
    fence_checking = probe.instructions.memory_checks;
    self.random = probe.instructions.seed;
    if (probe.instructions.switch_interval > 0)
        python_discard(python_call_in("sys", "setswitchinterval", "(d)", probe.instructions.switch_interval));
    thread_state *state = py.PyEval_SaveThread();
    helpers_start();
    py.PyEval_RestoreThread(state);
}

void trial_run_workload(void)
{
    int control = -1;
    if (probe.instructions.serve_forks) {
        control = fcntl(CONTROL_DESCRIPTOR, F_DUPFD_CLOEXEC, 200);
        close(CONTROL_DESCRIPTOR);
    }
    self.immune = true;
    /* The module takes whichever thread imports it first for the main one. */
    python_discard(py.PyImport_ImportModule("threading"));
    if (probe.instructions.host != HOST_CALLBACK)
        workload_load();
    if (control >= 0)
        serve_forks(control);
    apply_instructions();
    inference_run();
    thread_state *state = py.PyEval_SaveThread();
    helpers_stop();
    py.PyEval_RestoreThread(state);
    fault_end();
    probe.state->header.stage = STAGE_SHUTDOWN;
    if (!probe.instructions.finalize)
        probe_exit(0);
    workload_tear_down();
}

static object *end_faults(object *unused, object *arguments, object *keywords)
{
    (void)unused, (void)arguments, (void)keywords;
    fault_end();
    return python_none();
}

/* The helpers are never joined. At shutdown the interpreter stops them, as it does daemon threads. */
void trial_accompany_program(void)
{
    static struct python_method at_exit = {"end_faults", end_faults, PYTHON_TAKES_KEYWORDS, NULL};
    apply_instructions();
    schedule_begin(0);
    helpers_go();
    probe.state->header.steps_began = clock_seconds();
    probe.state->header.stage = STAGE_STEPS;
    if (probe.instructions.faults.mode) {
        python_discard(
            python_call_in("atexit", "register", "(N)", py.PyCFunction_NewEx(&at_exit, NULL, NULL)));
        fault_arm();
    }
}
