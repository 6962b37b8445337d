#include "evidence/log.h"

#include <math.h>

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
    struct event event = {.record = *record, .frames = g_new0(struct code_address, record->frame_count)};
    const unsigned char *at = start + sizeof *record;
    for (uint32_t i = 0; i < record->frame_count; i++, at += sizeof(struct frame_address)) {
        struct frame_address address;
        memcpy(&address, at, sizeof address);
        bool known = address.module < MAX_MODULES && modules[address.module].path;
        event.frames[i] = known ? modules[address.module] : (struct code_address){"", MODULE_LIBRARY, 0};
        event.frames[i].offset = address.offset;
    }
    const char *text = event.python_stack = (const char *)at, *end = text + record->text_size;
    while ((text += strlen(text) + 1) < end)
        list_add(&event.texts, text);
    return event;
}

struct process_log *log_decode(int pid, struct process_header header, unsigned char *bytes, size_t size)
{
    struct process_log *log = g_new0(struct process_log, 1);
    *log = (struct process_log){.pid = pid, .header = header, .bytes = bytes};
    log->damaged = header.magic != PROTOCOL_MAGIC || header.stage > STAGE_SHUTDOWN ||
                   header.log_used > size || header.case_count > MAX_CASES || header.steps > UINT32_MAX ||
                   !isfinite(header.steps_began);
    if (log->damaged)
        log->header = (struct process_header){.stage = STAGE_STEPS};
    struct code_address modules[MAX_MODULES] = {0};
    GArray *events = g_array_new(false, false, sizeof(struct event));
    uint64_t digest = 0;
    for (size_t at = 0; at + sizeof(struct record) <= size;) {
        struct record record;
        memcpy(&record, bytes + at, sizeof record);
        /* A thread that died while writing leaves a gap. */
        if (record.type == RECORD_UNFINISHED && record.size % 8 == 0 && record.size <= size - at) {
            at += record.size ? record.size : 8;
            continue;
        }
        if (!is_sound(&record, bytes + at, size - at)) {
            log->damaged = true;
            break;
        }
        struct event event = decode_event(&record, bytes + at, modules);
        struct module_payload module = record.as.module;
        if (record.type == RECORD_MODULE && module.index < MAX_MODULES && module.module_kind <= MODULE_PROBE)
            modules[module.index] = (struct code_address){event_text(&event, 0), module.module_kind, 0};
        g_array_append_val(events, event);
        digest += record_digest(&record);
        at += record.size;
    }
    log->incomplete = log->damaged || digest != header.log_digest;
    log->count = events->len;
    log->events = (void *)g_array_free(events, false);
    return log;
}

int log_pid_of_file(const char *name)
{
    bool is_evidence = text_starts_with_any(name, WORDS(ROOT_PREFIX, CHILD_PREFIX));
    return is_evidence ? (int)strtol(strchr(name, '-') + 1, NULL, 10) : 0;
}

void log_free(struct process_log *log)
{
    for (size_t i = 0; i < log->count; i++) {
        g_free(log->events[i].frames);
        g_free(log->events[i].texts.items);
    }
    g_free(log->events);
    g_free(log->bytes);
    g_free(log);
}

const char *event_text(const struct event *event, size_t index)
{
    return index < event->texts.count ? event->texts.items[index] : "";
}

uint32_t event_first_frame(const struct event *event, bool or_interpreter)
{
    uint32_t at = 0;
    while (at < event->record.frame_count && event->frames[at].kind != MODULE_LIBRARY &&
           !(or_interpreter && event->frames[at].kind == MODULE_INTERPRETER))
        at++;
    return at;
}

bool address_equals(const struct code_address *left, const struct code_address *right)
{
    return left->offset == right->offset && left->path == right->path;
}

const struct event *log_first(const struct process_log *log, enum record_type type)
{
    log_foreach (log, event, type)
        return event;
    return NULL;
}

const struct event *log_last_before(const struct process_log *log, const struct event *event,
                                    enum record_type type)
{
    for (size_t i = event ? (size_t)(event - log->events) : log->count; i-- > 0;)
        if (log->events[i].record.type == type)
            return &log->events[i];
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
