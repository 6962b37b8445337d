#include "probe/workload/sources.h"

#include "probe/recording/evidence.h"
#include "probe/recording/tally.h"
#include "util/seeds.h"

static size_t parent_length(const char *path, size_t length)
{
    const char *slash = memrchr(path, '/', length);
    return slash ? (size_t)(slash - path) : 0;
}

enum use { USE_MODULE, USE_READ, USE_WRITE_ANEW };

/* Takes the reference. What the workload writes before it reads it is no input. */
static void note(object *path, enum use use)
{
    static struct tally seen[MAX_SEEN];
    const char *workload = probe.instructions.workload, *temporary = getenv("TMPDIR");
    size_t folder = parent_length(workload, strlen(workload)), parent = parent_length(workload, folder);
    OWNED_TEXT char *file = python_text(path);
    /* A module from further away is the software under test, and is not copied. */
    bool is_module = use == USE_MODULE || (strlen(file) > 3 && strcmp(file + strlen(file) - 3, ".py") == 0);
    /* The folders beside one at the top of the file system are everyone's. */
    size_t near = is_module || !parent_length(workload, parent) ? folder : parent;
    bool installed =
        strstr(file, "-packages/") || strstr(file, "/lib/python3") || strstr(file, "/__pycache__/");
    if (strncmp(file, workload, near + 1) == 0 && !installed &&
        !(temporary && strstr(file, temporary) == file) &&
        tally_first_time(seen, hash_text(0, file), LIMIT_SOURCES) && use != USE_WRITE_ANEW)
        evidence_write(RECORD_SOURCE, .texts = TEXTS(file));
}

void sources_note_modules(void)
{
    object *modules = py.PyMapping_Items(py.PySys_GetObject("modules"));
    /* Not through the attribute, which would wake a lazy module. */
    for (ssize_t i = 0; modules && i < py.PySequence_Size(modules); i++)
        note(py.PyModule_GetFilenameObject(py.PyTuple_GetItem(py.PyList_GetItem(modules, i), 1)), USE_MODULE);
    python_discard(modules);
}

void sources_note_open(object *arguments)
{
    if (self.busy || py.PySequence_Size(arguments) < 3)
        return;
    self.busy++;
    long long flags = py.PyLong_AsLongLong(py.PyTuple_GetItem(arguments, 2));
    py.PyErr_Clear();
    if ((flags & O_ACCMODE) == O_RDONLY || flags & O_TRUNC)
        note(py.PySequence_GetItem(arguments, 0), flags & O_TRUNC ? USE_WRITE_ANEW : USE_READ);
    self.busy--;
}
