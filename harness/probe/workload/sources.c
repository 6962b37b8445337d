#include "probe/workload/sources.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "probe/recording/evidence.h"
#include "util/seeds.h"

static size_t parent_length(const char *path, size_t length)
{
    const char *slash = memrchr(path, '/', length);
    return slash ? (size_t)(slash - path) : 0;
}

/* Takes the reference. */
static void note(object *path, bool own_folder_only)
{
    static struct seen seen;
    const char *workload = probe.instructions.workload, *temporary = getenv("TMPDIR");
    size_t folder = parent_length(workload, strlen(workload)), parent = parent_length(workload, folder);
    /* The folders beside one at the top of the file system are everyone's. */
    size_t near = own_folder_only || !parent_length(workload, parent) ? folder : parent;
    char *file = python_text(path);
    bool installed =
        strstr(file, "-packages/") || strstr(file, "/lib/python3") || strstr(file, "/__pycache__/");
    if (strncmp(file, workload, near + 1) == 0 && !installed &&
        !(temporary && strstr(file, temporary) == file) && seen_first_time(&seen, hash_text(0, file)))
        evidence_write((struct evidence){.type = RECORD_SOURCE, .texts = TEXTS(file)});
    free(file);
}

void sources_note_modules(void)
{
    object *modules = py.PyMapping_Items(py.PySys_GetObject("modules"));
    /* Not through the attribute, which would wake a lazy module. */
    for (ssize_t i = 0; modules && i < py.PySequence_Size(modules); i++)
        note(py.PyModule_GetFilenameObject(py.PyTuple_GetItem(py.PyList_GetItem(modules, i), 1)), true);
    python_discard(modules);
}

void sources_note_open(object *arguments)
{
    if (self.busy || py.PySequence_Size(arguments) < 3)
        return;
    self.busy++;
    long long flags = py.PyLong_AsLongLong(py.PyTuple_GetItem(arguments, 2));
    object *path = py.PySequence_GetItem(arguments, 0);
    py.PyErr_Clear();
    char *name = python_text(python_build("O", path));
    /* A module from further away is the software under test, and is not copied. */
    if ((flags & O_ACCMODE) == O_RDONLY)
        note(python_build("O", path), strlen(name) > 3 && strcmp(name + strlen(name) - 3, ".py") == 0);
    free(name);
    py.Py_DecRef(path);
    self.busy--;
}
