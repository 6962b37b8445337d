#include "plan/writes.h"

#include "evidence/stacks.h"

/* The trial may have damaged it, and the next one acts on it. */
static bool is_sound(const struct event *event)
{
    const struct write_payload *write = &event->record.as.write;
    return write->count && event->record.frame_count && write->site.length &&
           write->site.length < RACE_CODE_BYTES && write->site.anchor < ANCHOR_COUNT;
}

void writes_add(struct writes *writes, const struct process_log *log, bool warm)
{
    size_t first = writes->count;
    log_foreach (log, event, RECORD_WRITE) {
        if (!is_sound(event))
            continue;
        struct write *write = list_add(writes, g_new(struct write, 1));
        *write = (struct write){event->record.as.write, event, log_preceding(log, event, RECORD_VARIABLE),
                                .warm = warm};
        /* One with the GIL is recorded when it is first made, which may be before it first counts. */
        size_t at = writes->count - 1;
        for (; at > first && writes->items[at - 1]->is.window > write->is.window; at--)
            writes->items[at] = writes->items[at - 1];
        writes->items[at] = write;
    }
}

/* One library may reach another through so few of the interpreter's functions, as when it drops an object. */
enum { DETOUR_FRAMES = 3 };

void writes_free(struct writes *writes)
{
    list_foreach (write, *writes)
        g_free(write);
    g_free(writes->items);
    *writes = (struct writes){0};
}

bool writes_share_window(const struct write *left, const struct write *right)
{
    return left->warm == right->warm && left->is.window == right->is.window &&
           left->is.site.with_gil == right->is.site.with_gil;
}

static const char *library_of(const struct write *write)
{
    uint32_t at = event_first_frame(write->event, false);
    return write->event->frames[at < write->event->record.frame_count ? at : 0].path;
}

bool writes_share_call(const struct write *left, const struct write *right)
{
    return writes_share_window(left, right) && text_equals(library_of(left), library_of(right));
}

bool write_leads_into(const struct write *write, const struct write *later)
{
    return write->warm == later->warm && write->is.window + 1 == later->is.window &&
           write->is.site.with_gil && !later->is.site.with_gil &&
           text_equals(library_of(write), library_of(later));
}

bool write_is_a_helpers(const struct write *write)
{
    const struct event *event = write->event;
    size_t in_interpreter = 0;
    for (uint32_t at = event_first_frame(event, false);
         at < event->record.frame_count && in_interpreter < DETOUR_FRAMES; at++) {
        in_interpreter = event->frames[at].kind == MODULE_INTERPRETER ? in_interpreter + 1 : 0;
        if (event->frames[at].kind == MODULE_LIBRARY &&
            !text_equals(event->frames[at].path, library_of(write)))
            return true;
    }
    return false;
}

bool write_is_beneath(const struct write *write, const char *function)
{
    AUTO(trace) trace = trace_of_event(write->event);
    list_foreach (frame, trace.frames) {
        g_autofree char *name = function_bare_name(frame->entry ? frame->entry : frame_function(frame));
        if (text_equals(name, function))
            return true;
    }
    return false;
}

bool writes_share_instruction(const struct write *left, const struct write *right)
{
    return left->is.site.module == right->is.site.module && left->is.site.offset == right->is.site.offset &&
           left->is.site.with_gil == right->is.site.with_gil;
}

char *write_function(const struct event *event)
{
    AUTO(trace) trace = trace_of_event(event);
    const struct frame *frame = trace_frame(&trace, MAX(trace_own_culprit(&trace), 0));
    return *frame_function(frame) ? function_bare_name(frame->entry ? frame->entry : frame->function)
                                  : module_stem(frame_module(frame));
}

bool write_is_an_allocators(const struct write *write)
{
    AUTO(trace) variable = trace_of_event(write->variable);
    g_autofree char *function = write_function(write->event);
    return text_has_any(function, WORDS("alloc", "free")) ||
           text_has_any(trace_function(&variable, 0), WORDS("free", "dimcache", "datacache"));
}
