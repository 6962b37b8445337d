#include "finding/race.h"

static const struct member race_access_members[] = {
    MEMBER(race_access, function, NULLABLE),
    MEMBER(race_access, module, ALWAYS),
    MEMBER(race_access, offset, ALWAYS),
    MEMBER(race_access, file, OPTIONAL),
    MEMBER(race_access, line, OPTIONAL),
    MEMBER(race_access, write, ALWAYS),
    MEMBER(race_access, thread, ALWAYS),
    CHOICE(race_access, gil, WORDS("released", "held", "none"), ALWAYS),
    OBJECT(race_access, python, python_frame, ALWAYS),
    OBJECTS(race_access, stack, frame, ALWAYS),
    OBJECTS(race_access, python_stack, python_frame, ALWAYS),
};
DEFINE_SHAPE(race_access);

static const struct member race_members[] = {
    MEMBER(race, variable, ALWAYS), CHOICE(race, memory, WORDS("other", "static", "state", "heap"), ALWAYS),
    MEMBER(race, module, OPTIONAL), OBJECT(race, allocated_by, frame, OPTIONAL),
    MEMBER(race, group, ALWAYS),    OBJECTS(race, accesses, race_access, ALWAYS),
    MEMBER(race, then, ALWAYS),     MEMBER(race, kinds, OPTIONAL),
};
DEFINE_SHAPE(race);

struct race_access *race_access_new(const struct trace *trace, bool write, const char *thread,
                                    enum race_gil gil)
{
    const struct frame *frame = trace_frame(trace, MAX(trace_culprit(trace), 0));
    struct frame place = frame ? *frame : (struct frame){0};
    return NEW(race_access, place.function, place.module, place.offset, place.file, place.line, write, thread,
               gil, trace->python, trace->frames, trace->python_frames);
}

struct frame race_access_frame(const struct race_access *access)
{
    return (struct frame){access->module, access->function, access->offset, access->file,
                          .line = access->line};
}
