#include "finding/kind.h"

#include "util/text.h"

const struct finding_kind finding_kinds[KIND_COUNT] = {
    [KIND_GIL_VIOLATION] = {"gil-violation", 80, HARM_GIL_VIOLATION, .survivable = true, .only_native = true},
    [KIND_CRASH] = {"crash", 70, .harm = HARM_CRASH, .last_words = true, .only_native = true},
    [KIND_DEADLOCK] = {"deadlock", 60, .harm = HARM_DEADLOCK},
    [KIND_HANG] = {"hang", 30, HARM_HANG, .sampled = true},
    [KIND_OOM] = {"oom", 40, .harm = HARM_CRASH, .last_words = true},
    [KIND_MISMATCH] = {"mismatch", 50, HARM_WRONG_ANSWER, .survivable = true},
    [KIND_LEAK] = {"leak", 10, HARM_EXCEPTION, .minor = true, .survivable = true},
    [KIND_EXCEPTION] = {"exception", 20, .harm = HARM_EXCEPTION, .last_words = true},
    [KIND_REFCOUNT] = {"refcount", 75, HARM_CRASH, .survivable = true, .only_native = true},
    [KIND_LOST_SIGNAL] = {"lost-signal", 25, HARM_LASTING_DAMAGE, .survivable = true, .only_native = true},
    [KIND_LOCK_ORDER] = {"lock-order", 15, HARM_EXCEPTION, .minor = true, .survivable = true},
};

const void *finding_kind_named(const char *name)
{
    static GData *newer;
    static GMutex lock;
    for (size_t i = 0; i < KIND_COUNT; i++)
        if (text_equals(finding_kinds[i].name, name))
            return &finding_kinds[i];
    g_mutex_lock(&lock);
    struct finding_kind *kind = g_datalist_get_data(&newer, name);
    if (!kind) {
        kind = g_new0(struct finding_kind, 1);
        kind->name = g_intern_string(name);
        g_datalist_set_data(&newer, name, kind);
    }
    g_mutex_unlock(&lock);
    return kind;
}
