#include "probe/workload/exception.h"

#include "probe/recording/evidence.h"
#include "probe/recording/tally.h"
#include "util/seeds.h"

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
    OWNED object *empty = lines ? python_build("s", "") : NULL;
    char *text = python_text(lines ? python_call(empty, "join", "(N)", lines) : NULL);
    size_t length = strlen(text), kept = probe_cap(length, MAX_EXCEPTION_TEXT, LIMIT_EXCEPTION_TEXT);
    return memmove(text, text + length - kept, kept + 1);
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
    object *entries[MAX_TRACEBACK_FRAMES] = {0};
    size_t count = 0;
    py.Py_IncRef(traceback);
    for (; traceback && traceback != py._Py_NoneStruct; traceback = python_optional(traceback, "tb_next")) {
        py.Py_DecRef(entries[count % MAX_TRACEBACK_FRAMES]);
        entries[count++ % MAX_TRACEBACK_FRAMES] = traceback;
    }
    py.Py_DecRef(traceback);
    text[0] = '\0';
    for (size_t i = 0; i < probe_cap(count, MAX_TRACEBACK_FRAMES, LIMIT_TRACEBACK_FRAMES); i++) {
        OWNED object *entry = entries[(count - 1 - i) % MAX_TRACEBACK_FRAMES];
        OWNED object *frame = python_optional(entry, "tb_frame");
        OWNED object *code = python_optional(frame, "f_code");
        char *file = python_text(python_attribute(code, "co_filename"));
        char *function = python_text(python_attribute(code, "co_name"));
        char *line = python_text(python_attribute(entry, "tb_lineno"));
        size_t room = capacity - strlen(text);
        int length =
            snprintf(text + strlen(text), room, "  File \"%s\", line %s in %s\n", file, line, function);
        if ((size_t)length >= room)
            probe_note_limit(LIMIT_PYTHON_STACK);
        free(file);
        free(function);
        free(line);
    }
}

void exception_record(const struct step *step)
{
    static struct tally seen[MAX_SEEN];
    /* How much of this runs differs between processes, so none of it may be a point in the schedule. */
    self.busy++;
    struct exception exception = take();
    enum recovery recovery = fault_recovery(step);
    char frames[MAX_PYTHON_STACK], *type = python_type_name(exception.value);
    describe_frames(exception.traceback, frames, sizeof frames);
    if (tally_first_time(seen, hash_text(hash_text(recovery, type), frames), LIMIT_SEEN)) {
        char *message = python_text(py.PyObject_Str(exception.value));
        message[probe_cap(strlen(message), MAX_EXCEPTION_TEXT, LIMIT_EXCEPTION_TEXT)] = '\0';
        /* Importing traceback would be most of the cost of a sweep's trial. */
        char *whole = recovery == RECOVERY_STRUCK ? NULL : format(&exception);
        evidence_write(RECORD_EXCEPTION, .as.given = {.case_number = step->case_number, .recovery = recovery},
                       .python_stack = frames, .texts = TEXTS(type, message, whole ? whole : ""));
        free(whole);
        free(message);
    }
    free(type);
    self.busy--;
    drop(&exception);
}
