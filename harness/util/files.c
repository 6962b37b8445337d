#include "util/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

char *path_join(const char *folder, const char *name)
{
    if (name[0] == '/' || !folder[0])
        return g_strdup(name);
    return g_strdup_printf("%s%s%s", folder, g_str_has_suffix(folder, "/") ? "" : "/", name);
}

char *path_absolute(const char *path)
{
    char *folder = path_folder(path), *real = realpath(folder, NULL), *absolute;
    const char *name = path_name(path);
    if (!name[0] || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) {
        free(real);
        real = realpath(path, NULL);
        name = NULL;
    }
    if (real) {
        absolute = name ? path_join(real, name) : g_strdup(real);
    } else {
        real = getcwd(NULL, 0);
        absolute = path_join(real ? real : "/", path);
    }
    free(real);
    free(folder);
    return absolute;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return g_strdup(".");
    return g_strdup_printf("%.*s", slash == path ? 1 : (int)(slash - path), path);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_below(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    return g_str_has_prefix(path, folder) && path[length] == '/' ? path + length + 1 : NULL;
}

char *path_stem(const char *path)
{
    char *stem = g_strdup(path_name(path)), *dot = strrchr(stem, '.');
    if (dot && dot != stem)
        *dot = '\0';
    return stem;
}

bool path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool path_is_folder(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static ssize_t read_fully(int fd, char *buffer, size_t size)
{
    size_t used = 0;
    while (used < size) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer + used, size - used));
        if (got < 0)
            return -1;
        if (got == 0)
            break;
        used += (size_t)got;
    }
    return (ssize_t)used;
}

char *file_read(const char *path, size_t limit, size_t *size, struct error *err)
{
    struct stat info;
    char *data = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &info) != 0) {
        error_errno(err, "%s", path);
    } else if (!S_ISREG(info.st_mode)) {
        error_set(err, "%s: not a regular file", path);
    } else if ((uint64_t)info.st_size > limit) {
        error_set(err, "%s: the file is %s; the limit is %s", path, text_bytes((uint64_t)info.st_size).text,
                  text_bytes(limit).text);
    } else {
        data = xcalloc((size_t)info.st_size + 1, 1);
        ssize_t got = read_fully(fd, data, (size_t)info.st_size);
        if (got < 0) {
            error_errno(err, "%s", path);
            free(data);
            data = NULL;
        } else if (size) {
            *size = (size_t)got;
        }
    }
    if (fd >= 0)
        close(fd);
    return data;
}

ssize_t file_peek(const char *path, char *buffer, size_t capacity)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t got = fd < 0 ? -1 : read_fully(fd, buffer, capacity - 1);
    int cause = errno;
    if (fd >= 0)
        close(fd);
    buffer[got < 0 ? 0 : got] = '\0';
    errno = cause;
    return got;
}

bool file_write(const char *path, const void *data, size_t size, struct error *err)
{
    const char *name = path_name(path);
    char *draft = g_strdup_printf("%.*s.gilroy-%ld.tmp", (int)(name - path), path, syscall(SYS_gettid));
    int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
    bool ok = fd >= 0;
    for (size_t used = 0; ok && used < size;) {
        ssize_t wrote = TEMP_FAILURE_RETRY(write(fd, (const char *)data + used, size - used));
        ok = wrote > 0;
        used += (size_t)wrote;
    }
    if (fd >= 0 && close(fd) != 0)
        ok = false;
    if (!ok || rename(draft, path) != 0) {
        ok = error_errno(err, "cannot write %s", path);
        unlink(draft);
    }
    free(draft);
    return ok;
}

bool file_copy(const char *from, const char *to, struct error *err)
{
    size_t size = 0;
    char *data = file_read(from, SIZE_MAX, &size, err);
    bool ok = data && file_write(to, data, size, err);
    free(data);
    return ok;
}

const char *file_kind_hint(const void *bytes, size_t size)
{
    static const char pointer[] = "version https://git-lfs";
    bool is_pointer = size >= strlen(pointer) && memcmp(bytes, pointer, strlen(pointer)) == 0;
    return is_pointer ? "; it is a Git LFS pointer, so run `git lfs pull`" : "";
}

bool folder_make(const char *path, struct error *err)
{
    if (mkdir(path, 0777) == 0 || (errno == EEXIST && path_is_folder(path)))
        return true;
    if (errno != ENOENT || !strchr(path, '/'))
        return error_errno(err, "cannot make the folder %s", path);
    char *parent = path_folder(path);
    bool ok = folder_make(parent, err);
    free(parent);
    if (ok && mkdir(path, 0777) != 0 && !path_is_folder(path))
        return error_errno(err, "cannot make the folder %s", path);
    return ok;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

struct strings folder_list(const char *path)
{
    struct strings names = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return names;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            strings_add(&names, entry->d_name);
    closedir(folder);
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_names);
    return names;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info, (void)type, (void)place;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

char *path_of_self(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    return self ? self : g_strdup("gilroy");
}

char *path_of_part(const char *name)
{
    char *self = path_of_self(), *folder = path_folder(self), *prefix = path_folder(folder);
    char *part = g_strdup_printf("%s/lib/gilroy/%s", prefix, name);
    if (!path_exists(part)) {
        free(part);
        part = path_join(folder, name);
    }
    free(prefix);
    free(folder);
    free(self);
    return part;
}
