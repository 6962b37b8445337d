#include "detect/words.h"

#include "protocol/state.h"

static const struct {
    int number;
    const char *name, *crash;
} signals[] = {
    {SIGSEGV, "SIGSEGV", "segmentation fault"},
    {SIGBUS, "SIGBUS", "bus error"},
    {SIGABRT, "SIGABRT", "abort"},
    {SIGILL, "SIGILL", "illegal instruction"},
    {SIGFPE, "SIGFPE", "arithmetic fault"},
    {SIGTRAP, "SIGTRAP", "trap"},
    {SIGSYS, "SIGSYS", "bad system call"},
    {SIGKILL, "SIGKILL", NULL},
    {SIGTERM, "SIGTERM", NULL},
    {SIGINT, "SIGINT", NULL},
    {SIGHUP, "SIGHUP", NULL},
    {SIGQUIT, "SIGQUIT", NULL},
    {SIGPIPE, "SIGPIPE", NULL},
    {SIGALRM, "SIGALRM", NULL},
    {SIGXCPU, "SIGXCPU", NULL},
    {SIGXFSZ, "SIGXFSZ", NULL},
};

struct short_text words_signal(int number)
{
    struct short_text result;
    snprintf(result.text, sizeof result.text, "signal %d", number);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signals[i].number == number)
            snprintf(result.text, sizeof result.text, "%s", signals[i].name);
    return result;
}

const char *words_crash(int number)
{
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signals[i].number == number && signals[i].crash)
            return signals[i].crash;
    return "fatal signal";
}

const char *words_wait(uint32_t wait_kind)
{
    static const char *const waits[WAIT_KIND_COUNT] = {
        [WAIT_NONE] = "a futex",
        [WAIT_GIL] = "the GIL",
        [WAIT_MUTEX] = "a mutex",
        [WAIT_READ_LOCK] = "a read lock",
        [WAIT_WRITE_LOCK] = "a write lock",
        [WAIT_JOIN] = "a join",
        [WAIT_SEMAPHORE] = "a lock with no owner",
        [WAIT_CONDITION] = "a condition variable",
        [WAIT_PYTHON_LOCK] = "a threading.Lock",
        [WAIT_PYTHON_RLOCK] = "a threading.RLock",
        [WAIT_PYTHON_JOIN] = "a join",
        [WAIT_LOADER] = "the loader's lock",
        [WAIT_ONCE] = "a pthread_once",
        [WAIT_GUARD] = "a C++ static's guard",
        [WAIT_PYMUTEX] = "a PyMutex",
        [WAIT_WORLD] = "a stop of the world",
    };
    return waits[wait_kind < WAIT_KIND_COUNT ? wait_kind : WAIT_NONE];
}

bool words_speak_of_memory(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return text_has_any(lower, WORDS("out of memory", "bad_alloc", "cannot allocate", "can't allocate",
                                     "failed to allocate", "unable to allocate", "memoryerror",
                                     "memory allocation"));
}

bool words_end_in_oom(int signal, const char *output)
{
    /* Memory may be mentioned earlier for other reasons. */
    enum { LAST_WORDS = 400 };
    return signal == SIGABRT &&
           words_speak_of_memory(output + strlen(output) - MIN(strlen(output), LAST_WORDS));
}
