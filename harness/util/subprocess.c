#include "util/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/limits.h"
#include "util/clock.h"
#include "util/files.h"

enum { SIGNAL_BASE = 128 };
static const double LONGEST_POLL = 0.02, GRACE_SECONDS = 2;

static char **changed_environment(const char *const *changes)
{
    char **env = g_get_environ();
    for (; changes && *changes; changes++) {
        g_autofree char *name = g_strndup(*changes, strcspn(*changes, "="));
        env = g_environ_unsetenv(env, name);
        if (strchr(*changes, '='))
            env = g_environ_setenv(env, name, strchr(*changes, '=') + 1, true);
    }
    return env;
}

static void start_in(const char *directory, posix_spawn_file_actions_t *actions, struct strings *argv)
{
#if __GLIBC_PREREQ(2, 29)
    (void)argv;
    posix_spawn_file_actions_addchdir_np(actions, directory);
#else
    (void)actions;
    strings_add_all(argv, WORDS("/bin/sh", "-c", "cd -- \"$0\" && exec \"$@\"", directory));
#endif
}

static bool is_watched(const struct subprocess *command)
{
    return command->timeout > 0 || command->cancelled;
}

/* Returns 0 or an errno. */
static int start(const struct subprocess *command, int output, int errors, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    AUTO(strings) argv = {0};
    g_auto(GStrv) env = changed_environment(command->env);
    if (command->directory)
        start_in(command->directory, &actions, &argv);
    strings_add_all(&argv, command->argv);

    /* What gilroy blocks or ignores, such as SIGPIPE, is not the program's business. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    int group = is_watched(command) ? POSIX_SPAWN_SETPGROUP : 0;
    posix_spawnattr_setflags(&attributes, (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | group));

    int failure =
        argv.count ? posix_spawnp(child, argv.items[0], &actions, &attributes, argv.items, env) : EINVAL;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* Leaves the child unreaped, so that its number still names its group. */
static bool has_ended(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == child;
}

/* Returns whether the child had to be stopped. SIGTERM comes first, so that it can remove its lock files. */
static bool watch(const struct subprocess *command, pid_t child)
{
    double started = clock_seconds(), stopped_at = 0, pause = 0.0005;
    while (!has_ended(child)) {
        double now = clock_seconds();
        bool late = command->timeout > 0 && now - started > command->timeout;
        if (stopped_at > 0 && now - stopped_at > GRACE_SECONDS)
            break;
        if (stopped_at == 0 && (late || (command->cancelled && command->cancelled()))) {
            stopped_at = now;
            kill(-child, SIGTERM);
        }
        clock_sleep(pause);
        pause = MIN(pause * 1.1, LONGEST_POLL);
    }
    if (stopped_at > 0)
        kill(-child, SIGKILL);
    return stopped_at > 0;
}

static int reap(pid_t child)
{
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return -1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_BASE + WTERMSIG(status);
}

static char *read_from(int file, off_t at)
{
    off_t end = lseek(file, 0, SEEK_END);
    size_t size = end > at ? (size_t)(end - at) : 0, done = 0;
    char *text = g_malloc0(size + 1);
    for (ssize_t got = 1; done < size && got > 0; done += got > 0 ? (size_t)got : 0)
        got = pread(file, text + done, size - done, at + (off_t)done);
    return text;
}

/* Output goes to files in memory rather than to pipes: nothing can fill up, and a daemon that the program
 * leaves behind can't keep us waiting for the end. */
bool subprocess_run(const struct subprocess *command, struct subprocess_result *result, struct error *err)
{
    AUTO(subprocess_result) unwanted = {0};
    result = result ? result : &unwanted;
    *result = (struct subprocess_result){.status = -1, .output = g_strdup(""), .errors = g_strdup("")};
    AUTO_CLOSE int errors = command->log ? open(command->log, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666)
                                         : memfd_create("errors", MFD_CLOEXEC);
    AUTO_CLOSE int output = command->log ? -1 : memfd_create("output", MFD_CLOEXEC);
    if (errors < 0 || (output < 0 && !command->log))
        return error_errno(err, "cannot write %s", command->log ? command->log : "a program's output");
    off_t from = lseek(errors, 0, SEEK_END);
    pid_t child = 0;
    errno = start(command, command->log ? errors : output, errors, &child);
    if (errno)
        return error_errno(err, "cannot run %s%s%s", command->argv[0], command->directory ? " in " : "",
                           command->directory ? command->directory : "");
    result->stopped = is_watched(command) && watch(command, child);
    result->status = reap(child);

    subprocess_result_free(result);
    result->output = read_from(output, 0);
    off_t tail = lseek(errors, 0, SEEK_END) - MAX_COMMAND_ERRORS;
    result->errors = read_from(errors, command->log ? MAX(from, tail) : 0);
    if (result->stopped)
        return error_set(err, "%s was stopped before it finished", command->argv[0]);
    g_autofree char *line = text_last_line(result->errors);
    return result->status == 0 ||
           error_set(err, "%s exited with %d%s%s", command->argv[0], result->status, *line ? ": " : "", line);
}

void subprocess_result_free(struct subprocess_result *result)
{
    g_clear_pointer(&result->output, g_free);
    g_clear_pointer(&result->errors, g_free);
}

char *subprocess_output(const struct subprocess *command, struct error *err)
{
    AUTO(subprocess_result) result = {0};
    if (!subprocess_run(command, &result, err))
        return NULL;
    size_t length = strlen(result.output);
    while (length && result.output[length - 1] == '\n')
        length--;
    return g_strndup(result.output, length);
}
