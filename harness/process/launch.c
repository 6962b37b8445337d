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

/* The supervisor's end, and the keeper's. */
struct channel {
    int ours, theirs;
};

bool launch_prepare(struct launch *launch, bool own_caches, struct error *err)
{
    *launch = (struct launch){.keeper_socket = -1, .control_socket = -1, .output = -1};
    launch->folder = scratch_make(SCRATCH_EVIDENCE, err);
    return launch->folder && (!own_caches || (launch->caches = scratch_make(SCRATCH_CACHES, err)));
}

static struct channel open_channel(bool is_socket)
{
    int ends[2];
    if (is_socket ? socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) : pipe2(ends, O_CLOEXEC))
        return (struct channel){-1, -1};
    /* Above the numbers that it will be copied to. */
    struct channel channel = {ends[0], fcntl(ends[1], F_DUPFD_CLOEXEC, 10)};
    close(ends[1]);
    if (!is_socket)
        fcntl(channel.ours, F_SETFL, O_NONBLOCK);
    return channel;
}

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

static int spawn_keeper(struct launch *launch, const struct launch_request *request,
                        const posix_spawn_file_actions_t *actions)
{
    AUTO(strings) argv = {0}, variables = {0};
    strings_add_all(&argv, WORDS("gilroy", "keeper", request->is_debugger ? "debugger" : "trial",
                                 request->directory ? request->directory : "."));
    strings_add_all(&argv, (const char *const *)request->argv);
    strings_add_all(&variables, (const char *const *)environ);
    for (char **entry = request->variables; *entry; entry++)
        list_add(&variables, g_strconcat(KEEPER_PREFIX, *entry, NULL));
    return posix_spawn(&launch->keeper, "/proc/self/exe", actions, NULL, argv.items, variables.items);
}

bool launch_start(struct launch *launch, const struct launch_request *request, struct error *err)
{
    const struct channel none = {-1, -1};
    struct channel keeper = open_channel(true), control = request->is_template ? open_channel(true) : none;
    struct channel output = request->is_debugger ? none : open_channel(false);
    launch->keeper_socket = keeper.ours;
    launch->control_socket = control.ours;
    launch->output = output.ours;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!request->keeps_input)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    for (int fd = STDOUT_FILENO; output.theirs >= 0 && fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_adddup2(&actions, output.theirs, fd);
    if (control.theirs >= 0)
        posix_spawn_file_actions_adddup2(&actions, control.theirs, CONTROL_DESCRIPTOR);
    posix_spawn_file_actions_adddup2(&actions, keeper.theirs, KEEPER_DESCRIPTOR);
    posix_spawn_file_actions_adddup2(&actions, scratch_descriptor(), JANITOR_DESCRIPTOR);
    bool whole = keeper.theirs >= 0 && (control.theirs >= 0) == request->is_template &&
                 (output.theirs >= 0) != request->is_debugger;
    int problem = whole ? spawn_keeper(launch, request, &actions) : EMFILE;
    posix_spawn_file_actions_destroy(&actions);
    close_if_open(keeper.theirs);
    close_if_open(control.theirs);
    close_if_open(output.theirs);
    struct control_message started;
    if (!problem && TEMP_FAILURE_RETRY(recv(keeper.ours, &started, sizeof started, 0)) == sizeof started) {
        launch->pid = started.value;
        return true;
    }
    errno = problem ? problem : EAGAIN;
    return error_errno(err, "cannot start a trial");
}

void launch_end_strays(struct launch *launch)
{
    int children[256];
    size_t count = proc_children(launch->keeper, children, COUNT_OF(children));
    if (!launch->resident_count) {
        for (size_t i = 0; i < count && i < COUNT_OF(launch->residents); i++)
            launch->residents[launch->resident_count++] = children[i];
        return;
    }
    for (size_t i = 0; i < count; i++) {
        bool resident = false;
        for (size_t k = 0; k < launch->resident_count; k++)
            resident |= launch->residents[k] == children[i];
        if (!resident)
            kill(children[i], SIGKILL);
    }
}

void launch_end(struct launch *launch)
{
    if (!launch->folder)
        return;
    /* A trial may have stopped the keeper. This comes first, since it would upset a leak checker at its exit.
     */
    if (launch->keeper > 0)
        kill(launch->keeper, SIGCONT);
    close_if_open(launch->keeper_socket);
    close_if_open(launch->control_socket);
    close_if_open(launch->output);
    if (launch->keeper > 0)
        TEMP_FAILURE_RETRY(waitpid(launch->keeper, NULL, 0));
    folder_remove(launch->folder);
    if (launch->caches)
        folder_remove(launch->caches);
    g_free(launch->folder);
    g_free(launch->caches);
    *launch = (struct launch){0};
}
