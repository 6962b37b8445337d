#include "process/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/keeper.h"
#include "process/proc.h"
#include "process/scratch.h"
#include "protocol/instructions.h"
#include "util/files.h"

bool launch_prepare(struct launch *launch, bool own_caches, struct error *err)
{
    *launch = (struct launch){.keeper_socket = -1, .control_socket = -1, .output = -1};
    launch->folder = scratch_make(SCRATCH_EVIDENCE, err);
    return launch->folder && (!own_caches || (launch->caches = scratch_make(SCRATCH_CACHES, err)));
}

/* Returns the keeper's end, or -1. */
static int open_channel(bool is_socket, int *ours)
{
    int ends[2];
    if (is_socket ? socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) : pipe2(ends, O_CLOEXEC))
        return -1;
    *ours = ends[0];
    if (!is_socket)
        fcntl(*ours, F_SETFL, O_NONBLOCK);
    AUTO_CLOSE int theirs = ends[1];
    /* Above the numbers that it will be copied to. */
    return fcntl(theirs, F_DUPFD_CLOEXEC, 10);
}

/* Returns 0 or an errno. */
static int spawn_keeper(struct launch *launch, const struct launch_request *request)
{
    AUTO_CLOSE int keeper = open_channel(true, &launch->keeper_socket);
    AUTO_CLOSE int control = request->is_template ? open_channel(true, &launch->control_socket) : -1;
    AUTO_CLOSE int output = request->is_debugger ? -1 : open_channel(false, &launch->output);
    if (keeper < 0 || (control < 0 && request->is_template) || (output < 0 && !request->is_debugger))
        return EMFILE;

    AUTO(strings) argv = {0}, variables = {0};
    strings_add_all(&argv, WORDS("gilroy", "keeper", request->is_debugger ? "debugger" : "trial",
                                 request->directory ? request->directory : "."));
    strings_add_all(&argv, (const char *const *)request->argv);
    strings_add_all(&variables, (const char *const *)environ);
    for (char **entry = request->variables; *entry; entry++)
        list_add(&variables, g_strconcat(KEEPER_PREFIX, *entry, NULL));

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (launch->input)
        posix_spawn_file_actions_adddup2(&actions, input_descriptor(launch->input), STDIN_FILENO);
    else if (!request->takes_terminal)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    for (int fd = STDOUT_FILENO; output >= 0 && fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_adddup2(&actions, output, fd);
    if (control >= 0)
        posix_spawn_file_actions_adddup2(&actions, control, CONTROL_DESCRIPTOR);
    posix_spawn_file_actions_adddup2(&actions, keeper, KEEPER_DESCRIPTOR);
    posix_spawn_file_actions_adddup2(&actions, scratch_descriptor(), JANITOR_DESCRIPTOR);
    int problem = posix_spawn(&launch->keeper, "/proc/self/exe", &actions, NULL, argv.items, variables.items);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

bool launch_start(struct launch *launch, const struct launch_request *request, struct error *err)
{
    if (request->takes_input && !request->is_debugger && !input_open(&launch->input, err))
        return false;
    int problem = spawn_keeper(launch, request);
    struct control_message started;
    if (problem ||
        TEMP_FAILURE_RETRY(recv(launch->keeper_socket, &started, sizeof started, 0)) != sizeof started)
        return error_set(err, "cannot start a trial: %s", strerror(problem ? problem : EAGAIN));
    launch->pid = started.value;
    return true;
}

void launch_end_strays(struct launch *launch)
{
    if (!launch->residents.count) {
        launch->residents = proc_children(launch->keeper);
        return;
    }
    AUTO(numbers) children = proc_children(launch->keeper);
    list_foreach (child, children) {
        bool is_resident = false;
        list_foreach (resident, launch->residents)
            is_resident |= resident == child;
        if (!is_resident)
            kill((pid_t)child, SIGKILL);
    }
}

void launch_halt(struct launch *launch)
{
    if (!launch->folder)
        return;
    /* A trial may have stopped the keeper. Waking it any later would upset a leak checker at its exit. */
    if (launch->keeper > 0)
        kill(launch->keeper, SIGCONT);
    descriptor_close(&launch->keeper_socket);
    descriptor_close(&launch->control_socket);
    descriptor_close(&launch->output);
    if (launch->keeper > 0)
        TEMP_FAILURE_RETRY(waitpid(launch->keeper, NULL, 0));
    launch->keeper = 0;
    launch->keeper_socket = launch->control_socket = launch->output = -1;
}

void launch_end(struct launch *launch)
{
    if (!launch->folder)
        return;
    launch_halt(launch);
    input_close(launch->input);
    folder_remove(launch->folder);
    if (launch->caches)
        folder_remove(launch->caches);
    g_free(launch->folder);
    g_free(launch->caches);
    numbers_free(&launch->residents);
    *launch = (struct launch){0};
}
