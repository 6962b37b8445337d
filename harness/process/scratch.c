#include "process/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/state.h"
#include "util/files.h"

static GMutex lock;
static char *roots[2];
static int lifeline = -1, janitor, made;

static void wait_for_janitor(void)
{
    close(lifeline);
    waitpid(janitor, NULL, 0);
}

static char *name_root(enum scratch_use use)
{
    struct statvfs room;
    const char *base = getenv("TMPDIR") && path_is_folder(getenv("TMPDIR")) ? getenv("TMPDIR") : "/tmp";
    if (use == SCRATCH_EVIDENCE && statvfs("/dev/shm", &room) == 0 && access("/dev/shm", W_OK) == 0 &&
        room.f_bavail * room.f_frsize >= 2 * (uint64_t)MAX_OUTPUT_BYTES)
        base = "/dev/shm";
    g_autofree char *absolute = path_absolute(base);
    return g_strdup_printf("%s/gilroy-%08x%04x", absolute, g_random_int(), g_random_int() >> 16);
}

/* The janitor starts before the folders exist, so that no kill can come too early for it. */
static bool start_janitor(struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno(err, "cannot make a pipe");
    for (int use = 0; use < 2; use++) {
        free(roots[use]);
        roots[use] = name_root((enum scratch_use)use);
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    char *argv[] = {"gilroy", "keeper", "clean-up", roots[0], roots[1], NULL};
    errno = posix_spawn(&janitor, "/proc/self/exe", &actions, NULL, argv, environ);
    bool started = errno == 0 || error_errno(err, "cannot start gilroy's keeper");
    posix_spawn_file_actions_destroy(&actions);
    if (started) {
        lifeline = fcntl(ends[1], F_DUPFD_CLOEXEC, 10);
        atexit(wait_for_janitor);
    }
    close(ends[0]);
    close(ends[1]);
    for (int use = 0; started && use < 2; use++)
        if (mkdir(roots[use], 0700) != 0)
            return error_errno(err, "cannot make the temporary folder %s", roots[use]);
    return started;
}

bool scratch_has_room(struct error *err)
{
    struct statvfs room;
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur < sizeof(struct process_state))
        return error_set(err, "the limit on file size (ulimit -f) is %s, and a trial needs %s",
                         text_bytes(file_size.rlim_cur).text, text_bytes(sizeof(struct process_state)).text);
    /* A file system with no limit may give its size as 0. */
    if (statvfs(roots[SCRATCH_EVIDENCE], &room) == 0 && room.f_blocks &&
        room.f_bavail * room.f_frsize < sizeof(struct process_state))
        return error_set(err, "too little space is left for trials in %s: %s. Free some, or set TMPDIR",
                         roots[SCRATCH_EVIDENCE], text_bytes(room.f_bavail * room.f_frsize).text);
    return true;
}

char *scratch_make(enum scratch_use use, struct error *err)
{
    g_mutex_lock(&lock);
    bool ready = (lifeline >= 0 || start_janitor(err)) && scratch_has_room(err);
    g_autofree char *folder = ready ? g_strdup_printf("%s/%d", roots[use], ++made) : NULL;
    g_mutex_unlock(&lock);
    if (!folder || mkdir(folder, 0700) == 0)
        return g_steal_pointer(&folder);
    error_errno(err, "cannot make the temporary folder %s", folder);
    return NULL;
}

int scratch_descriptor(void)
{
    return lifeline;
}
