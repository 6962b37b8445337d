#include "finding/harm.h"

const char *const harm_names[HARM_COUNT + 1] = {
    "not-reached", "recovered",     "exception", "system-error",   "hang",
    "deadlock",    "gil-violation", "crash",     "lasting-damage", "wrong-answer",
};

const char *const harm_phrases[HARM_COUNT] = {
    [HARM_EXCEPTION] = "an exception",
    [HARM_SYSTEM_ERROR] = "a SystemError",
    [HARM_HANG] = "a hang",
    [HARM_DEADLOCK] = "a deadlock",
    [HARM_GIL_VIOLATION] = "a GIL violation",
    [HARM_CRASH] = "a crash",
    [HARM_LASTING_DAMAGE] = "lasting damage to later steps",
    [HARM_WRONG_ANSWER] = "a wrong answer, with no exception",
};
