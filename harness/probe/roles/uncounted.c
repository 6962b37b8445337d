/* uncounted.c: keeps the helpers out of the interpreter's count of threads. From Python 3.12, os.fork() reads
 * that from /proc/self/stat, and warns if it is more than one. */
#include "probe/recording/modules.h"
#include "probe/roles/roles.h"

/* Counted from 1. The second is the command's name, which may hold anything, and ends at the last bracket. */
enum { NAME_FIELD = 2, THREADS_FIELD = 20 };

/* NULL where it can't be made. */
static FILE *open_without_helpers(const char *path)
{
    char line[1024], *field = strrchr(libc_read_text(path, line, sizeof line), ')'), *rest;
    for (int number = NAME_FIELD; field && number < THREADS_FIELD; number++)
        field = strchr(field + 1, ' ');
    FILE *file = field ? fmemopen(NULL, sizeof line, "w+") : NULL;
    if (!file)
        return NULL;
    long threads = strtol(field, &rest, 10) - roles_helper_count();
    fprintf(file, "%.*s %ld%s", (int)(field - line), line, threads, rest);
    rewind(file);
    return file;
}

INTERPOSER FILE *fopen64(const char *path, const char *mode)
{
    FILE *file = NULL;
    if (path && roles_helper_count() && strcmp(path, "/proc/self/stat") == 0 &&
        modules_kind_at(CALLER) == MODULE_INTERPRETER) {
        self.busy++;
        file = open_without_helpers(path);
        self.busy--;
    }
    return file ? file : libc()->fopen64(path, mode);
}
