#include "campaign/data.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/scratch.h"
#include "results/summary.h"
#include "util/files.h"

static char *read_hash(int fd)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar chunk[65536];
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk))) > 0)
        g_checksum_update(sum, chunk, got);
    return got == 0 ? g_strdup(g_checksum_get_string(sum)) : NULL;
}

/* Not to be freed; NULL for what is no readable file. A model's weights are read once for all findings. */
static const char *hash_of(const char *path)
{
    static GData *hashes;
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return NULL;
    g_autofree char *version = g_strdup_printf("%jd %jd.%ld %s", (intmax_t)info.st_size,
                                               (intmax_t)info.st_ctim.tv_sec, info.st_ctim.tv_nsec, path);
    AUTO_CLOSE int fd = g_datalist_get_data(&hashes, version) ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        g_datalist_set_data(&hashes, version, read_hash(fd));
    return g_datalist_get_data(&hashes, version);
}

struct data_file *data_describe(const char *path, const char *place)
{
    const char *hash = hash_of(path);
    return hash ? NEW(data_file, place, path, .sha256 = hash) : NULL;
}

bool data_is_hidden(const char *place)
{
    return place[0] == '.' || strstr(place, "/.");
}

/* It is the software under test, and changes when the bug is mended. */
static bool is_library(const struct data_file *file)
{
    return g_regex_match_simple("\\.so(\\.[0-9]+)*$", file->place, G_REGEX_RAW, 0);
}

/* A stored record is not trusted to keep a link inside the temporary folder. */
static bool stays_inside(const char *place)
{
    g_auto(GStrv) names = g_strsplit(place, "/", -1);
    return *place && *place != '/' && !g_strv_contains((const char *const *)names, "..");
}

/* `own` or the file's old path, whichever is to be used; or NULL. */
static const char *choose(struct found_data *found, const struct data_file *file, const char *own)
{
    if (g_file_test(own, G_FILE_TEST_IS_REGULAR) &&
        (file->copied || is_library(file) || text_equals(hash_of(own), file->sha256)))
        return own;
    const char *hash = hash_of(file->path);
    if (text_equals(hash, file->sha256))
        return file->path;
    if (hash && is_library(file)) {
        strings_add_once(&found->rebuilt, "%s has changed", file->path);
        return file->path;
    }
    strings_add_once(&found->lacking, "The workload read %s, which %s. Put the file with SHA-256 %s %s %s.",
                     file->path, hash ? "has changed" : "is missing", file->sha256,
                     path_exists(own) ? "there, or in place of the other one at" : "there, or at", own);
    return NULL;
}

/* The link is not made in the finding's own folder, which may be read-only, or about to be published. */
static bool link_file(struct found_data *found, const char *finding_folder, const char *place,
                      const char *source, struct error *err)
{
    if (!found->folder) {
        g_autofree char *scratch = scratch_make(SCRATCH_CACHES, err);
        found->folder = scratch ? path_join(scratch, "finding") : NULL;
        if (!scratch || !summary_copy_finding(finding_folder, found->folder, err))
            return false;
    }
    g_autofree char *link = path_join(found->folder, place), *parent = path_folder(link);
    unlink(link);
    return folder_make(parent, err) &&
           (symlink(source, link) == 0 || error_errno(err, "cannot make the link %s", link));
}

bool data_find(struct found_data *found, const struct data_files *files, const char *finding_folder,
               struct error *err)
{
    bool enough = true;
    AUTO(strings) places = {0}, sources = {0};
    list_foreach (file, *files) {
        if (!stays_inside(file->place))
            return error_set(err, "%s/" FINDING_FILE ": \"%s\" is no place in the finding's folder",
                             finding_folder, file->place);
        g_autofree char *own = path_join(finding_folder, file->place);
        const char *source = choose(found, file, own);
        enough &= source || data_is_hidden(file->place) || is_library(file);
        /* The copy of the folder leaves out links, which the user may have put there. */
        if (source && (source != own || g_file_test(own, G_FILE_TEST_IS_SYMLINK))) {
            strings_add(&places, file->place);
            strings_add(&sources, source);
        }
    }
    if (!enough) {
        g_autofree char *all = g_strjoinv("\n", found->lacking.items);
        return error_set(err, "%s", all);
    }
    for (size_t i = 0; i < places.count; i++)
        if (!link_file(found, finding_folder, places.items[i], sources.items[i], err))
            return false;
    return true;
}

void found_data_free(struct found_data *found)
{
    if (found->folder)
        folder_remove(found->folder);
    g_free(found->folder);
    strings_free(&found->lacking);
    strings_free(&found->rebuilt);
}
