#include "results/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/report.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/seeds.h"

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
    struct strings names = folder_list(folder);
    for (size_t i = 0; i < names.count; i++) {
        char *path = path_join(folder, names.items[i]);
        if (is_draft(names.items[i]))
            folder_remove(path);
        free(path);
    }
    strings_free(&names);
}

static bool check_unused(const char *folder, struct error *err)
{
    struct error ignored;
    struct strings names = folder_list(folder);
    json_t *summary = summary_load(folder, &ignored);
    size_t used = 0;
    bool blank = summary && summary_is_blank(summary);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        used += !is_draft(name) && !(blank && (strcmp(name, "summary.json") == 0 || report_is_file(name)));
    }
    bool resumable = !summary_is_complete(summary) && strcmp(json_get_text(summary, "command"), "run") == 0;
    if (used && summary)
        error_set(err, "%s already holds %s; %sname a new folder with --out", folder,
                  resumable ? "an unfinished run" : "a run", resumable ? "go on with --resume, or " : "");
    else if (used)
        error_set(err, "%s is not empty; name a new or empty folder with --out", folder);
    json_decref(summary);
    strings_free(&names);
    return !used;
}

/* mkdir picks the winner among runs that start in the same second. */
static char *make_new_folder(const struct tm *now, struct error *err)
{
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", now);
    if (!folder_make(RESULTS_FOLDER, err))
        return NULL;
    for (int number = 1;; number++) {
        char *path = number == 1 ? path_join(RESULTS_FOLDER, stamp)
                                 : g_strdup_printf("%s/%s-%d", RESULTS_FOLDER, stamp, number);
        if (mkdir(path, 0777) == 0)
            return path;
        bool taken = errno == EEXIST;
        error_errno(err, "cannot make the folder %s", path);
        free(path);
        if (!taken)
            return NULL;
    }
}

/* Only a link is replaced. The link is a convenience, so a file system without links does not stop the run.
 */
static void point_latest_at(const char *path)
{
    static const char latest[] = RESULTS_FOLDER "/latest";
    struct stat info;
    if (lstat(latest, &info) == 0 && !S_ISLNK(info.st_mode))
        return;
    char *draft = path_join(path, ".gilroy-latest.tmp");
    if (symlink(path_name(path), draft) == 0 && rename(draft, latest) != 0)
        unlink(draft);
    free(draft);
}

static json_t *first_summary(const char *command, uint64_t seed, const struct tm *now)
{
    char started[32];
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", now);
    uint64_t name = 0;
    if (getrandom(&name, sizeof name, GRND_NONBLOCK) < 0)
        name = hash_mix((uint64_t)(clock_seconds() * 1e9), (uint64_t)getpid());
    return json_pack("{s:i, s:s, s:s, s:o, s:s, s:f, s:I, s:b, s:[]}", "format", SUMMARY_FORMAT, "gilroy",
                     GILROY_VERSION, "command", command, "run_id",
                     json_textf("%016llx", (unsigned long long)name), "started", started, "seconds", 0.0,
                     "seed", (json_int_t)seed, "complete", false, "scenarios");
}

/* Takes `path`. */
static struct run_folder *open_locked(char *path, struct error *err)
{
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    struct run_folder *run = xcalloc(1, sizeof *run);
    *run = (struct run_folder){path, NULL, run_folder_lock(path, err), clock_seconds()};
    if (run->lock >= 0)
        return run;
    run_folder_close(run);
    return NULL;
}

struct run_folder *run_folder_create(const char *out, const char *command, uint64_t seed, struct error *err)
{
    struct tm now;
    gmtime_r(&(time_t){time(NULL)}, &now);
    char *path = !out ? make_new_folder(&now, err) : folder_make(out, err) ? g_strdup(out) : NULL;
    struct run_folder *run = path ? open_locked(path, err) : NULL;
    if (!run)
        return NULL;
    run->summary = first_summary(command, seed, &now);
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
    char *path = path_join(out, "summary.json");
    struct run_folder *run = path_exists(path) ? open_locked(g_strdup(out), err) : NULL;
    free(path);
    if (!run)
        return NULL;
    run->summary = summary_load(run->path, err);
    if (!run->summary || summary_is_blank(run->summary)) {
        run_folder_close(run);
        return NULL;
    }
    run->clock_at_start -= json_get_number(run->summary, "seconds");
    remove_drafts(run->path);
    return run;
}

bool run_folder_checkpoint(struct run_folder *run, struct error *err)
{
    char *path = path_join(run->path, "summary.json");
    json_object_set_new(run->summary, "seconds", json_real(clock_seconds() - run->clock_at_start));
    bool ok = json_write(path, run->summary, err);
    free(path);
    return ok;
}

bool run_folder_finish(struct run_folder *run, struct error *err)
{
    /* The summary goes last, so that a complete one has its reports, and it is tried even if they failed. */
    json_object_set_new(run->summary, "seconds", json_real(clock_seconds() - run->clock_at_start));
    bool reported = report_write_files(run->summary, run->path, err);
    return run_folder_checkpoint(run, err) && reported;
}

void run_folder_close(struct run_folder *run)
{
    if (!run)
        return;
    if (run->lock >= 0)
        close(run->lock);
    json_decref(run->summary);
    free(run->path);
    free(run);
}
