#include "detect/race.h"

#include "detect/draft.h"
#include "detect/threads.h"
#include "evidence/stacks.h"
#include "evidence/symbols.h"
#include "finding/allocation.h"

char *race_static_name(const struct event *variable)
{
    AUTO_OBJECT struct frame *place =
        variable->record.frame_count ? symbols_describe(&variable->frames[0]) : NULL;
    return place ? frame_symbol(place) : g_strdup("?");
}

static void add_access(struct race *race, const struct event *event)
{
    const struct access_payload *access = &event->record.as.access;
    AUTO(trace) trace = trace_of_event(event);
    g_autofree char *thread = thread_label(event->record.role, event->record.index, "");
    enum race_gil gil = access->access_gil == ACCESS_WITH_GIL      ? RACE_GIL_HELD
                        : access->access_gil == ACCESS_WITHOUT_GIL ? RACE_GIL_RELEASED
                                                                   : RACE_GIL_NONE;
    list_add(&race->accesses, race_access_new(&trace, access->write, thread, gil));
}

static struct race *name_memory(const struct event *variable)
{
    AUTO(trace) trace = trace_of_event(variable);
    if (variable->record.as.variable.is_static) {
        g_autofree char *name = race_static_name(variable);
        return NEW(race, name, RACE_STATIC, .module = frame_module(trace_frame(&trace, 0)));
    }
    struct frame *allocator = trace_frame(&trace, allocation_culprit(&trace, NULL, false));
    if (*event_text(variable, 0))
        return NEW(race, event_text(variable, 0), RACE_STATE,
                   .allocated_by = variable->record.as.variable.is_pointed_to ? allocator : NULL);
    g_autofree char *label = frame_label(allocator), *name = g_strconcat("a block from ", label, NULL);
    return NEW(race, allocator ? name : "unnamed memory", allocator ? RACE_HEAP : RACE_OTHER,
               .allocated_by = allocator);
}

struct race *race_of_log(const struct process_log *log)
{
    const struct event *hold = log_first(log, RECORD_HOLD), *touch = log_first(log, RECORD_ACCESS);
    const struct event *variable = hold ? log_preceding(log, hold, RECORD_VARIABLE) : NULL;
    if (!variable || !touch || touch->record.as.access.resumed)
        return NULL;
    struct race *race = name_memory(variable);
    add_access(race, hold);
    add_access(race, touch);
    const struct event *last = log_last_before(log, NULL, RECORD_ACCESS);
    if (last != touch)
        add_access(race, last);
    return race;
}

void race_describe(struct sighting *sighting, const struct race *race)
{
    struct finding *finding = sighting->finding;
    const struct race_access *writer = race->accesses.items[0];
    struct trace trace = {.frames = writer->stack};
    struct frame culprit = race_access_frame(writer);
    g_autofree char *name = frame_label(&culprit);
    object_set(&finding->race, race);
    text_set(&finding->race->then, finding->title);
    if (!sighting->harmed_at)
        object_set(&sighting->harmed_at, finding->culprit ? finding->culprit : innermost(finding->stack));
    object_free(finding->culprit);
    finding->culprit = object_new(&frame_shape, &culprit);
    object_set(&finding->caller, trace_frame(&trace, trace_caller(&trace, trace_own_culprit(&trace))));
    if (race->memory == RACE_STATIC)
        draft_title(finding, "%s keeps its state in %s, a static variable that all threads share", name,
                    race->variable);
    else
        draft_title(finding, "%s writes to %s%s, which threads share", name,
                    race->memory == RACE_STATE && race->allocated_by ? "memory behind " : "", race->variable);
}
