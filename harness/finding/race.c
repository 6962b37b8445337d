#include "finding/race.h"

#include "util/files.h"

static const struct member race_access_members[] = {
    MEMBER(race_access, function, NULLABLE),
    MEMBER(race_access, name, OPTIONAL),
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
    MEMBER(race, also, OPTIONAL),
};
DEFINE_SHAPE(race);

struct race_access *race_access_new(const struct trace *trace, bool write, const char *thread,
                                    enum race_gil gil)
{
    const struct frame *frame = trace_frame(trace, MAX(trace_own_culprit(trace), 0));
    struct frame place = frame ? *frame : (struct frame){0};
    return NEW(race_access, place.entry ? place.entry : place.function, place.module, place.offset,
               place.file, place.line, write, thread, gil, trace->python, trace->frames, trace->python_frames,
               .name = place.name);
}

struct frame race_access_frame(const struct race_access *access)
{
    return (struct frame){access->module, access->function, access->offset,
                          access->file,   access->line,     .name = access->name};
}

/* The nearest name within the writer's library. With none, only the Python line tells two races apart. */
static char *writer_name(const struct race_access *writer)
{
    if (writer->function)
        return function_bare_name(writer->function);
    bool inside = false;
    list_foreach (frame, writer->stack) {
        bool same = text_equals(frame->module, writer->module);
        if (same && frame->function)
            return function_bare_name(frame->function);
        if (inside && !same)
            break;
        inside = same;
    }
    const struct python_frame *python = innermost(writer->python_stack);
    return g_strdup_printf("%s:%s:%" PRId64, path_name(python_frame_file(python)),
                           python_frame_function(python), python ? python->line : 0);
}

char *race_place(const struct race *race)
{
    if (!race->accesses.count)
        return g_strdup(race->variable);
    g_autofree char *module = module_stem(race->accesses.items[0]->module);
    g_autofree char *function = writer_name(race->accesses.items[0]);
    int key_length = race->memory == RACE_STATE ? (int)strcspn(race->variable, "]") : 0;
    return g_strdup_printf("%s %s %.*s", module, function, key_length, race->variable);
}

struct strings race_keys(const struct race *race, bool with_group)
{
    struct strings keys = {0};
    list_add(&keys, race_place(race));
    /* One function may allocate many blocks, so that is no name for one of them. */
    if (race->memory != RACE_STATIC && race->memory != RACE_STATE)
        return keys;
    g_autofree char *module = module_stem(race->module ? race->module : "");
    list_add(&keys, g_strdup_printf("%s:%s", module, race->variable));
    for (size_t i = 0; with_group && i < race->group.count; i++)
        list_add(&keys, g_strdup_printf("%s:%s", module, race->group.items[i]));
    return keys;
}
