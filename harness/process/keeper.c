#include "process/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/leftovers.h"
#include "process/proc.h"
#include "protocol/instructions.h"
#include "util/files.h"

static void apply_variables(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        const char *value = g_str_has_prefix(*name, KEEPER_PREFIX) ? getenv(*name) : NULL;
        if (!value)
            continue;
        setenv(*name + strlen(KEEPER_PREFIX), value, 1);
        unsetenv(*name);
    }
}

static int run(char **argv)
{
    execvp(argv[0], argv);
    fprintf(stderr, "cannot run %s: %s\n", argv[0], strerror(errno));
    return 127;
}

int keeper_exec(char **argv)
{
    apply_variables();
    /* A debugger may run the trial again. */
    g_autofree char *claim = path_join(getenv(TRIAL_VARIABLE) ? getenv(TRIAL_VARIABLE) : "/", CLAIM_FILE);
    unlink(claim);
    /* The probe records a crash, and a core file for each would fill the disk. */
    struct rlimit core;
    if (getrlimit(RLIMIT_CORE, &core) == 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, core.rlim_max});
    /* If the machine runs out of memory, the kernel should pick a trial. */
    FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score) {
        fputs("1000", score);
        fclose(score);
    }
    return run(argv);
}

static _Noreturn void become_trial(char **argv, bool debugger)
{
    sigset_t none;
    sigemptyset(&none);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(KEEPER_DESCRIPTOR);
    close(JANITOR_DESCRIPTOR);
    signal(SIGINT, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (!debugger)
        setpgid(0, 0);
    _exit(debugger ? run(argv) : keeper_exec(argv));
}

/* Each death hands its children to this process, so the tree is ended from the top, a level at a time. */
static void end_descendants(void)
{
    for (int ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        leftovers_remove(ended);
        AUTO(numbers) children = proc_children(getpid());
        list_foreach (child, children) {
            kill(-(pid_t)child, SIGKILL);
            kill((pid_t)child, SIGKILL);
        }
        list_foreach (child, children)
            leftovers_remove(waitpid((pid_t)child, NULL, 0));
    }
}

static void report(enum control_type type, int value)
{
    struct control_message message = {type, value};
    send(KEEPER_DESCRIPTOR, &message, sizeof message, MSG_NOSIGNAL);
}

/* A trial may stop or kill its parent, so that is a process of its own, which the keeper can do without. */
static _Noreturn void become_parent(char **argv, bool debugger)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int gate[2], status, child = pipe2(gate, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        _exit(1);
    if (child == 0) {
        /* The trial does nothing until the supervisor has been told of it. */
        close(gate[1]);
        if (read(gate[0], &status, 1) != 0)
            _exit(1);
        become_trial(argv, debugger);
    }
    close(CONTROL_DESCRIPTOR);
    report(CONTROL_STARTED, child);
    close(gate[1]);
    /* Before it is reaped: if this process is killed meanwhile, the keeper still gets to see it. */
    if (waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT) == 0)
        leftovers_remove(child);
    if (waitpid(child, &status, 0) != child)
        _exit(1);
    report(CONTROL_ENDED, status);
    _exit(0);
}

/* Returns false once the parent has gone without a report. */
static bool tend_children(int parent)
{
    for (int status, pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        leftovers_remove(pid);
        if (pid == parent && WIFSTOPPED(status))
            kill(parent, SIGCONT);
        else if (pid == parent && status != 0)
            return false;
    }
    return true;
}

int keeper_keep(char **argv, bool debugger)
{
    sigset_t all, child_ended;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    if (!debugger)
        setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int parent = fork();
    if (parent == 0)
        become_parent(argv, debugger);
    close(CONTROL_DESCRIPTOR);
    int endings = signalfd(-1, &child_ended, SFD_CLOEXEC);
    struct pollfd waits[] = {{KEEPER_DESCRIPTOR, POLLIN, 0}, {endings, POLLIN, 0}};
    while (parent > 0 && endings >= 0 && (poll(waits, COUNT_OF(waits), -1) < 0 || !waits[0].revents)) {
        struct signalfd_siginfo info;
        if (waits[1].revents && read(endings, &info, sizeof info) > 0 && !tend_children(parent))
            break;
    }
    end_descendants();
    /* Those that their own parents have waited for are known by their evidence. */
    const char *folder = getenv(KEEPER_PREFIX TRIAL_VARIABLE);
    AUTO(strings) names = folder ? folder_list(folder) : (struct strings){0};
    list_foreach (name, names)
        leftovers_remove_of_file(name);
    return 0;
}

int keeper_clean_up(char **folders)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    for (char byte; read(STDIN_FILENO, &byte, 1) > 0;)
        continue;
    for (; *folders; folders++)
        folder_remove(*folders);
    return 0;
}
