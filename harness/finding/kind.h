/* kind.h: the table of the kinds of finding. A new kind is a name here and a row in kind.c. */
#ifndef GILROY_FINDING_KIND_H
#define GILROY_FINDING_KIND_H

#include "finding/harm.h"

/* In the order of the docs, and of the choices that a scenario's `expect` is offered. */
enum kind {
    KIND_GIL_VIOLATION,
    KIND_CRASH,
    KIND_DEADLOCK,
    KIND_HANG,
    KIND_OOM,
    KIND_MISMATCH,
    KIND_LEAK,
    KIND_EXCEPTION,
    KIND_REFCOUNT,
    KIND_LOST_SIGNAL,
    KIND_LOCK_ORDER,
    KIND_COUNT,
};

struct finding_kind {
    const char *name;
    int severity;     /* reports put the highest first */
    enum harm harm;   /* what it counts as after a failed allocation, unless its detector knows better */
    bool minor;       /* unless it is expected */
    bool survivable;  /* its trial goes on, and can still show other findings */
    bool sampled;     /* its place is wherever a loop happened to be */
    bool last_words;  /* the last that its process printed is often the real message */
    bool only_native; /* Python code can't cause it, however it treats a failed allocation */
};

extern const struct finding_kind finding_kinds[KIND_COUNT];

/* A name that only a newer gilroy knows gets a row with nothing else in it. Safe on any thread. */
const void *finding_kind_named(const char *name);

#endif
