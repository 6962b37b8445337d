/* race.h: what two threads shared, and where each touched it. The structs are objects (see util/object.h). */
#ifndef GILROY_FINDING_RACE_H
#define GILROY_FINDING_RACE_H

#include "finding/trace.h"

enum race_memory {
    RACE_OTHER,
    RACE_STATIC, /* named by its symbol, or else as "module+0x1234" */
    RACE_STATE,  /* named by its path from ctx.state */
    RACE_HEAP,   /* named by who allocated it */
};

/* A free-threaded build has none. */
enum race_gil { RACE_GIL_RELEASED, RACE_GIL_HELD, RACE_GIL_NONE };

struct race_access {
    const char *function, *module; /* these five are as in a frame */
    int64_t offset;
    const char *file;
    int64_t line;
    bool write;
    const char *thread; /* as people read it */
    enum race_gil gil;
    struct python_frame *python; /* or NULL */
    struct frames stack;
    struct python_frames python_stack;
    const char *name; /* as in a frame */
};

struct race {
    const char *variable;
    enum race_memory memory;
    const char *module;         /* that holds a static variable, or NULL */
    struct frame *allocated_by; /* or NULL */
    struct strings group;       /* other static variables that are written beside it */
    /* In order of time. The first is the write at which its thread was held. */
    LIST_TYPE(race_accesses, struct race_access *) accesses;
    const char *then;     /* the harm: the title that the finding would have without its race */
    struct strings kinds; /* others than the finding's, as which it has also shown */
    struct strings also;  /* the harms of other trials, worded as `then` is */
};

extern const struct shape race_shape, race_access_shape;

/* An access by the trace's culprit, or where it has none by its innermost frame. The caller frees it. */
struct race_access *race_access_new(const struct trace *trace, bool write, const char *thread,
                                    enum race_gil gil);
/* Borrows the access's texts. */
struct frame race_access_frame(const struct race_access *access);

/* Where it is, in names that outlast a rebuild: the code that wrote, and any key of ctx.state that leads to
 * the memory. The caller frees it. */
char *race_place(const struct race *race);
/* Texts of which two sightings of one race share at least one, whichever access each was held at: its place,
 * its variable, and those of its group. Two groups alone prove nothing: a harmless counter may be in both. */
struct strings race_keys(const struct race *race, bool with_group);

#endif
