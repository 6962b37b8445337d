#include "results/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/files.h"

enum { LOCK_TRIES = 25 };

int run_folder_lock(const char *path, struct error *err)
{
    int lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0) {
        error_errno(err, "cannot open the folder %s", path);
        return -1;
    }
    /* A run that was just killed needs a moment to let go. A file system without locks goes unlocked. */
    for (int i = 0; i < LOCK_TRIES; i++) {
        if (flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return lock;
        clock_sleep(0.02);
    }
    close(lock);
    error_set(err, "%s is in use by another gilroy", path);
    return -1;
}

/* What an atomic write leaves behind when it is killed. */
static bool is_draft(const char *name)
{
    return g_str_has_prefix(name, ".gilroy-") && g_str_has_suffix(name, ".tmp");
}

static void remove_drafts(const char *folder)
{
    AUTO(strings) names = folder_list(folder);
    list_foreach (name, names) {
        g_autofree char *path = path_join(folder, name);
        if (is_draft(name))
            folder_remove(path);
    }
}

static bool check_unused(const char *folder, struct error *err)
{
    const char *const *own_files = WORDS(SUMMARY_FILE, JUNIT_FILE, HTML_FILE);
    AUTO(strings) names = folder_list(folder);
    AUTO_OBJECT struct summary *summary = summary_load(folder, IGNORED);
    bool used = false, blank = summary && summary_is_blank(summary);
    list_foreach (name, names)
        used |= !is_draft(name) && !(blank && g_strv_contains(own_files, name));
    if (!used)
        return true;
    if (!summary)
        return error_set(err, "%s is not empty; name a new or empty folder with --out", folder);
    bool resumable = !summary->complete && text_equals(summary->command, "run");
    return error_set(err, "%s already holds %s; %sname a new folder with --out", folder,
                     resumable ? "an unfinished run" : "a run", resumable ? "go on with --resume, or " : "");
}

/* mkdir picks the winner among runs that start in the same second. */
static char *make_new_folder(GDateTime *now, struct error *err)
{
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
    if (!folder_make(RESULTS_FOLDER, err))
        return NULL;
    for (int number = 1;; number++) {
        g_autofree char *path =
            g_strdup_printf(number == 1 ? "%s/%s" : "%s/%s-%d", RESULTS_FOLDER, stamp, number);
        if (mkdir(path, 0777) == 0)
            return g_steal_pointer(&path);
        if (errno != EEXIST) {
            error_errno(err, "cannot make the folder %s", path);
            return NULL;
        }
    }
}

/* Only a link is replaced. It is a convenience, so a file system without links does not stop the run. */
static void point_latest_at(const char *path)
{
    static const char latest[] = RESULTS_FOLDER "/latest";
    struct stat info;
    if (lstat(latest, &info) == 0 && !S_ISLNK(info.st_mode))
        return;
    g_autofree char *draft = path_join(path, ".gilroy-latest.tmp");
    if (symlink(path_name(path), draft) == 0 && rename(draft, latest) != 0)
        unlink(draft);
}

static struct summary *first_summary(const char *command, uint64_t seed, GDateTime *now)
{
    g_autofree char *started = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    g_autoptr(GRand) random = g_rand_new();
    uint64_t name = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return NEW(summary, .format = SUMMARY_FORMAT, .gilroy = GILROY_VERSION, .command = command,
               .run_id = text_hex(name).text, .started = started, .seed = (int64_t)seed);
}

/* Takes `path`. */
static struct run_folder *open_locked(char *path, struct error *err)
{
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    struct run_folder *run = g_new(struct run_folder, 1);
    *run = (struct run_folder){path, NULL, run_folder_lock(path, err), clock_seconds()};
    if (run->lock >= 0)
        return run;
    run_folder_close(run);
    return NULL;
}

struct run_folder *run_folder_create(const char *out, const char *command, uint64_t seed, struct error *err)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    char *path = !out ? make_new_folder(now, err) : folder_make(out, err) ? g_strdup(out) : NULL;
    struct run_folder *run = path ? open_locked(path, err) : NULL;
    if (!run)
        return NULL;
    run->summary = first_summary(command, seed, now);
    if (!check_unused(run->path, err) || !run_folder_checkpoint(run, err)) {
        if (!out)
            rmdir(run->path);
        run_folder_close(run);
        return NULL;
    }
    remove_drafts(run->path);
    if (!out && strcmp(command, "replay") != 0)
        point_latest_at(run->path);
    return run;
}

struct run_folder *run_folder_resume(const char *out, struct error *err)
{
    err->message[0] = '\0';
    g_autofree char *path = path_join(out, SUMMARY_FILE);
    struct run_folder *run = path_exists(path) ? open_locked(g_strdup(out), err) : NULL;
    if (!run)
        return NULL;
    run->summary = summary_load(run->path, err);
    if (!run->summary || summary_is_blank(run->summary)) {
        run_folder_close(run);
        return NULL;
    }
    run->clock_at_start -= run->summary->seconds;
    remove_drafts(run->path);
    return run;
}

void run_folder_note_time(struct run_folder *run)
{
    run->summary->seconds = clock_seconds() - run->clock_at_start;
}

bool run_folder_checkpoint(struct run_folder *run, struct error *err)
{
    run_folder_note_time(run);
    return summary_save(run->summary, run->path, err);
}

void run_folder_close(struct run_folder *run)
{
    if (!run)
        return;
    if (run->lock >= 0)
        close(run->lock);
    object_free(run->summary);
    free(run->path);
    free(run);
}
