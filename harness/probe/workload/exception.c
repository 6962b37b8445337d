#include "probe/workload/exception.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe/recording/evidence.h"
#include "util/seeds.h"

enum { KEPT_FRAMES = 24, LONGEST_TEXT = 8192 };

struct exception {
    object *type, *value, *traceback;
};

static struct exception take(void)
{
    struct exception taken;
    py.PyErr_Fetch(&taken.type, &taken.value, &taken.traceback);
    py.PyErr_NormalizeException(&taken.type, &taken.value, &taken.traceback);
    if (!taken.traceback)
        taken.traceback = python_none();
    return taken;
}

static void drop(struct exception *exception)
{
    py.Py_DecRef(exception->type);
    py.Py_DecRef(exception->value);
    py.Py_DecRef(exception->traceback);
}

static char *format(const struct exception *exception)
{
    object *lines = python_call_in("traceback", "format_exception", "(OOO)", exception->type,
                                   exception->value, exception->traceback);
    object *empty = lines ? python_build("s", "") : NULL;
    char *text = python_text(lines ? python_call(empty, "join", "(N)", lines) : NULL);
    py.Py_DecRef(empty);
    size_t length = strlen(text);
    return length > LONGEST_TEXT ? memmove(text, text + length - LONGEST_TEXT, LONGEST_TEXT + 1) : text;
}

char *exception_take_traceback(void)
{
    struct exception exception = take();
    char *text = format(&exception);
    drop(&exception);
    return text;
}

/* Innermost first, in the format of every other Python stack in the log. */
static void describe_frames(object *traceback, char *text, size_t capacity)
{
    object *entries[KEPT_FRAMES] = {0};
    size_t count = 0;
    py.Py_IncRef(traceback);
    for (; traceback && traceback != py._Py_NoneStruct; traceback = python_optional(traceback, "tb_next")) {
        py.Py_DecRef(entries[count % KEPT_FRAMES]);
        entries[count++ % KEPT_FRAMES] = traceback;
    }
    py.Py_DecRef(traceback);
    text[0] = '\0';
    for (size_t i = 0; i < count && i < KEPT_FRAMES; i++) {
        object *entry = entries[(count - 1 - i) % KEPT_FRAMES], *frame = python_optional(entry, "tb_frame");
        object *code = python_optional(frame, "f_code");
        char *file = python_text(python_attribute(code, "co_filename"));
        char *function = python_text(python_attribute(code, "co_name"));
        char *line = python_text(python_attribute(entry, "tb_lineno"));
        size_t used = strlen(text);
        snprintf(text + used, capacity - used, "  File \"%s\", line %s in %s\n", file, line, function);
        free(file);
        free(function);
        free(line);
        py.Py_DecRef(code);
        py.Py_DecRef(frame);
        py.Py_DecRef(entry);
    }
}

void exception_record(const struct step *step)
{
    static struct seen seen;
    /* How much of this runs differs between processes, so none of it may be a point in the schedule. */
    self.busy++;
    struct exception exception = take();
    enum recovery recovery = step_recovery(step);
    char frames[6144], *type = python_type_name(exception.value);
    describe_frames(exception.traceback, frames, sizeof frames);
    if (seen_first_time(&seen, hash_text(hash_text(recovery, type), frames))) {
        char *message = python_text(py.PyObject_Str(exception.value));
        message[strnlen(message, LONGEST_TEXT)] = '\0';
        /* Importing traceback would be most of the cost of a sweep's trial. */
        char *whole = recovery == RECOVERY_STRUCK ? NULL : format(&exception);
        evidence_write((struct evidence){.type = RECORD_EXCEPTION,
                                         .as.given = {.case_number = step->case_number, .recovery = recovery},
                                         .python_stack = frames,
                                         .texts = TEXTS(type, message, whole ? whole : "")});
        free(whole);
        free(message);
    }
    free(type);
    self.busy--;
    drop(&exception);
}
