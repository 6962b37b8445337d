#include "probe/workload/exception.h"

#include "probe/recording/evidence.h"
#include "probe/recording/tally.h"
#include "util/seeds.h"

static struct tally seen[MAX_SEEN];
static bool is_muted;
static uint32_t raised;

uint32_t exception_count(void)
{
    return LOAD(raised);
}

void exception_mute(bool muted)
{
    STORE(is_muted, muted);
}

void exception_forget(void)
{
    memset(seen, 0, sizeof seen);
}

static struct python_exception take(void)
{
    struct python_exception taken;
    py.PyErr_Fetch(&taken.type, &taken.value, &taken.traceback);
    py.PyErr_NormalizeException(&taken.type, &taken.value, &taken.traceback);
    if (!taken.traceback)
        taken.traceback = python_none();
    return taken;
}

static char *format(const struct python_exception *exception)
{
    object *lines = python_call_in("traceback", "format_exception", "(OOO)", exception->type,
                                   exception->value, exception->traceback);
    OWNED object *empty = lines ? python_build("s", "") : NULL;
    char *text = python_text(lines ? python_call(empty, "join", "(N)", lines) : NULL);
    size_t length = strlen(text), kept = MIN(length, MAX_EXCEPTION_TEXT);
    return memmove(text, text + length - kept, kept + 1);
}

object *required(object *result)
{
    if (result)
        return result;
    struct python_exception exception = take();
    evidence_give_up(format(&exception));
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
    for (size_t i = 0; i < MIN(count, MAX_TRACEBACK_FRAMES); i++) {
        OWNED object *entry = entries[(count - 1 - i) % MAX_TRACEBACK_FRAMES];
        OWNED object *frame = python_optional(entry, "tb_frame");
        OWNED object *code = python_optional(frame, "f_code");
        OWNED_TEXT char *file = python_text(python_attribute(code, "co_filename"));
        OWNED_TEXT char *function = python_text(python_attribute(code, "co_name"));
        OWNED_TEXT char *line = python_text(python_attribute(entry, "tb_lineno"));
        size_t room = capacity - strlen(text);
        snprintf(strchr(text, 0), room, "  File \"%s\", line %s in %s\n", file, line, function);
    }
}

/* Takes the exception's references. */
static void record(struct python_exception exception, struct given_payload given, const char *origin,
                   bool ignored)
{
    /* How much of this runs differs between processes, so none of it may be a point in the schedule. */
    self.busy++;
    char frames[MAX_PYTHON_STACK];
    OWNED_TEXT char *type = python_type_name(exception.value);
    describe_frames(exception.traceback, frames, sizeof frames);
    if (!LOAD(is_muted) &&
        tally_first_time(seen, hash_text(hash_text(hash_mix(given.recovery, ignored), type), frames),
                         LIMIT_SEEN)) {
        OWNED_TEXT char *message = python_text(py.PyObject_Str(exception.value));
        message[MIN(strlen(message), MAX_EXCEPTION_TEXT)] = '\0';
        /* Importing traceback would be most of the cost of a sweep's trial. */
        OWNED_TEXT char *whole = given.recovery == RECOVERY_STRUCK ? NULL : format(&exception);
        OWNED object *context = python_optional(exception.value, "__context__");
        OWNED object *context_type =
            context && context != py._Py_NoneStruct ? py.PyObject_Type(context) : NULL;
        given.follows_error = context_type && context_type != exception.type;
        evidence_write(RECORD_EXCEPTION, .as.given = given, .python_stack = frames,
                       .texts = TEXTS(type, message, whole ? whole : "", origin, ignored ? "ignored" : ""));
    }
    self.busy--;
    py.Py_DecRef(exception.type);
    py.Py_DecRef(exception.value);
    py.Py_DecRef(exception.traceback);
}

void exception_record(const struct step *step)
{
    self.busy++;
    struct python_exception exception = take();
    self.busy--;
    ADD(raised, 1);
    record(exception,
           (struct given_payload){.case_number = step->case_number, .recovery = fault_recovery(step)}, "",
           false);
}

void exception_record_uncaught(object *value, const char *origin, bool ignored)
{
    object *traceback = python_optional(value, "__traceback__");
    struct python_exception exception = {py.PyObject_Type(value), python_build("O", value),
                                         traceback ? traceback : python_none()};
    /* It belongs to no one step, so any failure so far may be its cause. */
    record(exception, (struct given_payload){.recovery = fault_count() ? RECOVERY_STRUCK : RECOVERY_UNNEEDED},
           origin, ignored);
}
