#include "probe/entry/forks.h"

#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "probe/base/python.h"
#include "probe/entry/descriptors.h"
#include "probe/entry/features.h"
#include "probe/entry/residents.h"
#include "probe/recording/evidence.h"
#include "probe/recording/slots.h"
#include "protocol/openmp.h"
#include "util/clock.h"

/* A trial inherits its template's records. */
static _Thread_local enum purpose { FORK_BY_PROGRAM, FORK_TRIAL, FORK_SPARE, FORK_UNWATCHED } fork_purpose;

static int fork_for(enum purpose purpose)
{
    fork_purpose = purpose;
    int pid = fork();
    fork_purpose = FORK_BY_PROGRAM;
    return pid;
}

static void open_log(bool inherit)
{
    evidence_open(inherit);
    self.tid = 0;
    self.role = ROLE_MAIN;
    slots_claim();
    if (self.holds_gil)
        probe.state->header.gil_holder = self.tid;
}

void forks_begin_new_log(void)
{
    self.busy++;
    open_log(false);
    self.busy--;
}

void forks_follow(void)
{
    if (fork_purpose == FORK_UNWATCHED)
        return;
    self.busy++;
    probe.pid = getpid();
    probe.is_spare = fork_purpose == FORK_SPARE;
    probe.root = fork_purpose == FORK_TRIAL || probe.is_spare;
    open_log(probe.root);
    if (!probe.root)
        features_reach(AT_CHILD_START);
    self.busy--;
}

void forks_send(int control, enum control_type type, int value)
{
    struct control_message message = {type, value};
    if (send(control, &message, sizeof message, MSG_NOSIGNAL) != sizeof message)
        probe_exit(1);
}

int forks_await_request(int control)
{
    char request;
    thread_state *state = py.PyEval_SaveThread();
    bool asked = TEMP_FAILURE_RETRY(read(control, &request, 1)) == 1;
    py.PyEval_RestoreThread(state);
    return asked ? request : 0;
}

bool forks_has_children(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

bool forks_has_subinterpreters(void)
{
    return py.PyInterpreterState_Next(py.PyInterpreterState_Head());
}

/* Some libraries stop their threads before a fork, so this counts after one. */
int forks_count_lost(void)
{
    if (descriptors_survey().device || forks_has_subinterpreters())
        return 1;
    int child = fork_for(FORK_UNWATCHED);
    if (child == 0)
        libc()->_exit(0);
    if (child > 0 && waitpid(child, NULL, 0) == child)
        openmp_unregister(child);
    /* A joined thread is listed for a moment longer. */
    for (int tries = 0; tries < 20 && residents_count(); tries++)
        clock_sleep(0.001);
    return residents_count() + forks_has_children();
}

/* Without the GIL, or a thread that wakes meanwhile would be sure to run during the next fork. */
static bool await_end(int pid, int *status)
{
    thread_state *state = py.PyEval_SaveThread();
    bool ended = pid > 0 && TEMP_FAILURE_RETRY(waitpid(pid, status, 0)) == pid;
    py.PyEval_RestoreThread(state);
    return ended;
}

/* A child that will be the next trial. It starts when its gate is written to, and ends if that is closed. */
struct spare {
    int pid, gate;
};

/* In the child, this returns when it is to be a trial, with a pid of 0. */
static struct spare fork_spare(int control, enum purpose purpose)
{
    int gate[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
        probe_exit(1);
    py.PyOS_BeforeFork();
    int pid = fork_for(purpose);
    close(gate[pid != 0 ? 0 : 1]);
    if (pid < 0)
        close(gate[1]);
    if (pid != 0) {
        py.PyOS_AfterFork_Parent();
        return (struct spare){pid, pid < 0 ? -1 : gate[1]};
    }
    setpgid(0, 0);
    close(control);
    if (TEMP_FAILURE_RETRY(syscall(SYS_read, gate[0], &(char){0}, 1)) != 1)
        probe_exit(0);
    close(gate[0]);
    probe.is_spare = false;
    evidence_publish(probe.pid);
    if (!probe_read_instructions())
        probe_exit(1);
    py.PyOS_AfterFork_Child();
    return (struct spare){0};
}

static void dismiss(struct spare spare)
{
    if (spare.pid <= 0)
        return;
    close(spare.gate);
    await_end(spare.pid, &(int){0});
    openmp_unregister(spare.pid);
}

bool forks_serve(int control)
{
    /* A collection in a trial would otherwise copy every page that holds an object. */
    python_discard(python_call_in("gc", "freeze", "()"));
    fflush(NULL);
    struct spare next = {0};
    for (int request, status; (request = forks_await_request(control));) {
        if (request == REQUEST_TEST) {
            dismiss(next);
            return false;
        }
        struct spare trial = next.pid > 0 ? next : fork_spare(control, FORK_TRIAL);
        if (!trial.pid)
            return true;
        next = (struct spare){0};
        /* Both try, since it may have yet to make its file, or have died. */
        evidence_publish(trial.pid);
        send(trial.gate, "", 1, MSG_NOSIGNAL);
        close(trial.gate);
        forks_send(control, CONTROL_STARTED, trial.pid);
        if (request == REQUEST_TRIAL_AND_SPARE && !(next = fork_spare(control, FORK_SPARE)).pid)
            return true;
        if (!await_end(trial.pid, &status))
            break;
        forks_send(control, CONTROL_ENDED, status);
    }
    probe_exit(0);
}

void forks_offer(int control)
{
    int lost = forks_count_lost();
    forks_send(control, lost ? CONTROL_UNSAFE : CONTROL_READY, lost);
    if (lost)
        probe_exit(0);
    forks_serve(control);
}
