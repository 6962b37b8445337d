/* harm.h: what followed a failed allocation, and which of two such things is worse. Stored as "outcome". */
#ifndef GILROY_FINDING_HARM_H
#define GILROY_FINDING_HARM_H

#include <stdbool.h>

/* From the least harmful to the most. */
enum harm {
    HARM_NOT_REACHED,
    HARM_RECOVERED,
    HARM_EXCEPTION,
    HARM_SYSTEM_ERROR,
    HARM_HANG,
    HARM_DEADLOCK,
    HARM_GIL_VIOLATION,
    HARM_CRASH,
    HARM_LASTING_DAMAGE,
    HARM_WRONG_ANSWER,
    HARM_COUNT,
};

extern const char *const harm_names[HARM_COUNT + 1];
/* "a crash", for each that makes a finding. */
extern const char *const harm_phrases[HARM_COUNT];

/* A clean exception is what should happen, and is no worse than going on. */
static inline bool harm_makes_finding(enum harm harm)
{
    return harm > HARM_EXCEPTION;
}

static inline bool harm_is_worse(enum harm harm, enum harm than)
{
    return harm > than && (harm_makes_finding(harm) || than == HARM_NOT_REACHED);
}

/* Nobody would notice it, so it matters however small the request was. */
static inline bool harm_is_silent(enum harm harm)
{
    return harm >= HARM_LASTING_DAMAGE;
}

#endif
