#include "probe/workload/writes.h"

/* By this process and the children that it has waited for. */
struct written {
    int64_t by_calls, to_disk;
};

static bool is_watching;
/* What is written does not count from the opening of such a file until Python turns to another. */
static bool has_own_file;
static char own_folder[PATH_MAX];
static struct written before;

static int64_t field_of(const char *text, const char *name)
{
    const char *field = strstr(text, name);
    return field ? strtoll(field + strlen(name), NULL, 10) : 0;
}

static struct written count_written(void)
{
    char text[512];
    libc_read_text("/proc/self/io", text, sizeof text);
    return (struct written){field_of(text, "wchar:"), field_of(text, "\nwrite_bytes:")};
}

static void note_write(void)
{
    probe.state->header.setup.writes |= (uint16_t)(1U << probe.state->header.stage);
}

/* Either count alone may be of printing, or of the probe's own records. */
static void check_counts(void)
{
    struct written now = count_written();
    if (now.by_calls > before.by_calls && now.to_disk > before.to_disk)
        note_write();
}

void writes_begin(void)
{
    is_watching = true;
    has_own_file = false;
    before = count_written();
}

void writes_end(void)
{
    is_watching = false;
    if (!has_own_file)
        check_counts();
}

/* It is one that had to be new, or lies in a folder that did. */
static bool is_own(const char *path, long long flags)
{
    return flags & O_EXCL || (own_folder[0] && strncmp(path, own_folder, strlen(own_folder)) == 0);
}

static void note_open(object *arguments)
{
    long long flags = py.PyLong_AsLongLong(py.PyTuple_GetItem(arguments, 2));
    bool writes = (flags & O_ACCMODE) != O_RDONLY;
    OWNED_TEXT char *path = writes ? python_text(py.PySequence_GetItem(arguments, 0)) : NULL;
    py.PyErr_Clear();
    if (!writes && has_own_file)
        writes_begin();
    /* A descriptor's file has been opened before. */
    if (!writes || !path[strspn(path, "0123456789")] || strncmp(path, "/dev/", strlen("/dev/")) == 0)
        return;
    if (!is_own(path, flags))
        note_write();
    else if (!EXCHANGE(has_own_file, true))
        check_counts();
}

void writes_note_event(const char *event, object *arguments)
{
    if (!is_watching || self.busy)
        return;
    self.busy++;
    if (has_own_file && (strcmp(event, "os.rename") == 0 || strcmp(event, "os.remove") == 0)) {
        writes_begin();
    } else if (strcmp(event, "open") == 0 && py.PySequence_Size(arguments) >= 3) {
        note_open(arguments);
    } else if (strcmp(event, "tempfile.mkdtemp") == 0) {
        OWNED_TEXT char *folder = python_text(py.PySequence_GetItem(arguments, 0));
        snprintf(own_folder, sizeof own_folder, "%s/", folder);
    }
    self.busy--;
}
