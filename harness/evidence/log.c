#include "evidence/log.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/instructions.h"

static bool is_sound(const struct record *record, const unsigned char *start, size_t left)
{
    size_t needed = sizeof *record + record->frame_count * sizeof(struct frame_address) + record->text_size;
    return record->size % 8 == 0 && record->size <= left && needed <= record->size &&
           record->frame_count <= MAX_FRAMES && record->type < RECORD_TYPE_COUNT &&
           record->role < ROLE_COUNT && isfinite(record->time) && record->text_size > 0 &&
           start[needed - 1] == '\0';
}

static struct event decode_event(const struct record *record, const unsigned char *start,
                                 const struct code_address *modules)
{
    struct event event = {.record = *record, .frames = xcalloc(record->frame_count, sizeof *event.frames)};
    const unsigned char *at = start + sizeof *record;
    for (uint32_t i = 0; i < record->frame_count; i++, at += sizeof(struct frame_address)) {
        struct frame_address address;
        memcpy(&address, at, sizeof address);
        bool known = address.module < MAX_MODULES && modules[address.module].path;
        event.frames[i] = known ? modules[address.module] : (struct code_address){"", MODULE_LIBRARY, 0};
        event.frames[i].offset = address.offset;
    }
    const char *text = (const char *)at, *end = text + record->text_size;
    event.python_stack = text;
    for (const char *byte = text; byte < end - 1; byte++)
        event.text_count += !*byte;
    event.texts = xcalloc(event.text_count, sizeof *event.texts);
    for (size_t i = 0; i < event.text_count; i++)
        event.texts[i] = text += strlen(text) + 1;
    return event;
}

struct process_log log_decode(int pid, struct process_header header, unsigned char *bytes, size_t size)
{
    struct process_log log = {.pid = pid, .header = header, .bytes = bytes};
    log.damaged = header.magic != PROTOCOL_MAGIC || header.stage > STAGE_SHUTDOWN || header.log_used > size ||
                  header.case_count > MAX_CASES || header.steps > UINT32_MAX || !isfinite(header.steps_began);
    if (log.damaged)
        log.header = (struct process_header){.stage = STAGE_STEPS};
    struct code_address *modules = xcalloc(MAX_MODULES, sizeof *modules);
    size_t capacity = 0;
    for (size_t at = 0; at + sizeof(struct record) <= size;) {
        struct record record;
        memcpy(&record, bytes + at, sizeof record);
        /* A thread that died while writing leaves a gap. */
        if (record.type == RECORD_UNFINISHED && record.size % 8 == 0 && record.size <= size - at) {
            at += record.size ? record.size : 8;
            continue;
        }
        if (!is_sound(&record, bytes + at, size - at)) {
            log.damaged = true;
            break;
        }
        if (log.count == capacity)
            log.events = g_realloc_n(log.events, capacity = 2 * capacity + 16, sizeof *log.events);
        struct event *event = &log.events[log.count++];
        *event = decode_event(&record, bytes + at, modules);
        if (record.type == RECORD_MODULE && record.values[0] < MAX_MODULES &&
            record.values[1] <= MODULE_PROBE)
            modules[record.values[0]] =
                (struct code_address){event_text(event, 0), (enum module_kind)record.values[1], 0};
        at += record.size;
    }
    free(modules);
    return log;
}

void log_free(struct process_log *log)
{
    for (size_t i = 0; i < log->count; i++) {
        free(log->events[i].frames);
        free(log->events[i].texts);
    }
    free(log->events);
    free(log->bytes);
    *log = (struct process_log){0};
}

const char *event_text(const struct event *event, size_t index)
{
    return index < event->text_count ? event->texts[index] : "";
}

uint32_t event_first_frame(const struct event *event, bool or_interpreter)
{
    uint32_t at = 0;
    while (at < event->record.frame_count && event->frames[at].kind != MODULE_LIBRARY &&
           !(or_interpreter && event->frames[at].kind == MODULE_INTERPRETER))
        at++;
    return at;
}

bool frame_equals(const struct code_address *left, const struct code_address *right)
{
    return left->offset == right->offset && left->path == right->path;
}

const struct event *log_first(const struct process_log *log, enum record_type type)
{
    log_foreach (log, event, type)
        return event;
    return NULL;
}

const struct event *log_preceding(const struct process_log *log, const struct event *event,
                                  enum record_type type)
{
    for (size_t i = (size_t)(event - log->events); i-- > 0;) {
        const struct record *record = &log->events[i].record;
        if (record->tid == event->record.tid && record->type != RECORD_MODULE)
            return record->type == type ? &log->events[i] : NULL;
    }
    return NULL;
}

const struct event *log_last_dump(const struct process_log *log, int tid)
{
    const struct event *last = NULL;
    log_foreach (log, event, RECORD_THREAD)
        last = event->record.tid == tid ? event : last;
    return last;
}
