#include "util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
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
    const char *name = path_name(path);
    bool is_folder = g_strv_contains(WORDS("", ".", ".."), name);
    g_autofree char *folder = path_folder(path), *real = realpath(is_folder ? path : folder, NULL);
    if (real)
        return is_folder ? g_strdup(real) : path_join(real, name);
    g_autofree char *here = getcwd(NULL, 0);
    return path_join(here ? here : "/", path);
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return g_strdup(".");
    return g_strndup(path, slash == path ? 1 : (size_t)(slash - path));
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
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

void descriptor_close(const int *fd)
{
    int cause = errno;
    if (*fd >= 0)
        close(*fd);
    errno = cause;
}

static ssize_t read_fully(int fd, char *buffer, size_t size)
{
    size_t used = 0;
    ssize_t got = 0;
    while (used < size && (got = TEMP_FAILURE_RETRY(read(fd, buffer + used, size - used))) > 0)
        used += (size_t)got;
    return got < 0 ? -1 : (ssize_t)used;
}

char *file_read(const char *path, size_t limit, size_t *size, struct error *err)
{
    struct stat info;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &info) != 0) {
        error_errno(err, "%s", path);
    } else if (!S_ISREG(info.st_mode)) {
        error_set(err, "%s: not a regular file", path);
    } else if ((uint64_t)info.st_size > limit) {
        error_set(err, "%s: the file is %s; the limit is %s", path, text_bytes((uint64_t)info.st_size).text,
                  text_bytes(limit).text);
    } else {
        g_autofree char *data = g_malloc0((size_t)info.st_size + 1);
        ssize_t got = read_fully(fd, data, (size_t)info.st_size);
        if (got >= 0 && size)
            *size = (size_t)got;
        if (got >= 0)
            return g_steal_pointer(&data);
        error_errno(err, "%s", path);
    }
    return NULL;
}

ssize_t file_peek(const char *path, char *buffer, size_t capacity)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t got = fd < 0 ? -1 : read_fully(fd, buffer, capacity - 1);
    buffer[got < 0 ? 0 : got] = '\0';
    return got;
}

bool file_write(const char *path, const void *data, size_t size, struct error *err)
{
    const char *name = path_name(path);
    g_autofree char *draft =
        g_strdup_printf("%.*s.gilroy-%ld.tmp", (int)(name - path), path, syscall(SYS_gettid));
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
    return ok;
}

bool file_copy(const char *from, const char *to, struct error *err)
{
    size_t size = 0;
    g_autofree char *data = file_read(from, SIZE_MAX, &size, err);
    return data && file_write(to, data, size, err);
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
    g_autofree char *parent = path_folder(path);
    return folder_make(parent, err) && (mkdir(path, 0777) == 0 || path_is_folder(path) ||
                                        error_errno(err, "cannot make the folder %s", path));
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

struct strings folder_list(const char *path)
{
    struct strings names = {0};
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        strings_add(&names, name);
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
    g_autofree char *self = path_of_self(), *folder = path_folder(self), *prefix = path_folder(folder);
    g_autofree char *installed = g_strdup_printf("%s/lib/gilroy/%s", prefix, name);
    return path_exists(installed) ? g_steal_pointer(&installed) : path_join(folder, name);
}
