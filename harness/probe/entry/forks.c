#include "probe/entry/forks.h"

#include <dirent.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "probe/base/python.h"
#include "probe/entry/features.h"
#include "probe/recording/evidence.h"
#include "probe/recording/slots.h"
#include "protocol/openmp.h"
#include "util/clock.h"

/* A trial inherits its template's records. */
static _Thread_local enum purpose { FORK_BY_PROGRAM, FORK_TRIAL, FORK_UNWATCHED } fork_purpose;

static int fork_for(enum purpose purpose)
{
    fork_purpose = purpose;
    int pid = fork();
    fork_purpose = FORK_BY_PROGRAM;
    return pid;
}

void forks_follow(void)
{
    if (fork_purpose == FORK_UNWATCHED)
        return;
    self.busy++;
    probe.pid = getpid();
    probe.root = fork_purpose == FORK_TRIAL;
    evidence_open(probe.root);
    self.tid = 0;
    self.role = ROLE_MAIN;
    slots_claim();
    if (self.holds_gil)
        probe.state->header.gil_holder = self.tid;
    if (!probe.root)
        features_reach(AT_CHILD_START);
    self.busy--;
}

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
    int child = fork_for(FORK_UNWATCHED);
    if (child == 0)
        libc()->_exit(0);
    if (child > 0 && waitpid(child, NULL, 0) == child)
        openmp_unregister(child);
    /* A joined thread is listed for a moment longer. */
    for (int tries = 0; tries < 20 && count_threads() > 1; tries++)
        clock_sleep(0.001);
    siginfo_t info;
    return count_threads() - 1 + (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0);
}

void forks_serve(int control)
{
    int lost = count_lost_in_fork();
    send_message(control, lost ? CONTROL_UNSAFE : CONTROL_READY, lost);
    /* A collection in a trial would otherwise copy every page that holds an object. */
    python_discard(python_call_in("gc", "freeze", "()"));
    fflush(NULL);
    for (char request; !lost && TEMP_FAILURE_RETRY(read(control, &request, 1)) == 1;) {
        py.PyOS_BeforeFork();
        int pid = fork_for(FORK_TRIAL), status = 0;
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
