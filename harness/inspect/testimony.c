#include "inspect/testimony.h"

#include "inspect/deadlock.h"
#include "inspect/fatal_signal.h"
#include "util/files.h"

static void append_escaped(GString *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        g_string_append_printf(out, *at < ' ' || *at == '\\' || *at == '"' ? "\\x%02x" : "%c", *at);
}

/* As faulthandler writes one. */
static void append_python_stack(GString *out, const struct still_thread *thread)
{
    size_t start = out->len;
    list_foreach (frame, thread->python.frames) {
        if (out->len - start > MAX_PYTHON_STACK)
            break;
        g_string_append(out, "  File \"");
        append_escaped(out, frame->file);
        g_string_append_printf(out, "\", line %" PRId64 " in ", frame->line);
        append_escaped(out, frame->function);
        g_string_append_c(out, '\n');
    }
    g_string_append_c(out, '\n');
}

/* Its texts are added to `texts`, for the log to own. */
static struct event event_of(const struct still *still, const struct still_thread *thread,
                             enum record_type type, GString *texts)
{
    struct event event = {.record = {.type = type,
                                     .tid = thread->is->tid,
                                     .role = thread->is->tid == still->target->pid ? ROLE_MAIN : ROLE_LIBRARY,
                                     .frame_count = (uint32_t)MIN(thread->native.count, MAX_FRAMES),
                                     .step = -1}};
    event.frames = g_new(struct code_address, event.record.frame_count);
    for (uint32_t i = 0; i < event.record.frame_count; i++)
        event.frames[i] = native_frame_place(&thread->native.frames[i]);
    /* A worker that crashes is given the line of a thread which was waiting for it. */
    list_foreach (other, still->threads)
        if (other == thread || (type == RECORD_CRASH && !thread->has_state))
            append_python_stack(texts, other);
    g_string_append_printf(texts, "%c%d%c", '\0', thread->is->tid, '\0');
    return event;
}

static enum gil_history history_of(const struct still *still, const struct still_thread *thread)
{
    /* No one is accused where it is not known. */
    bool is_held = still->gil_state == GIL_IS_ABSENT
                       ? thread->is_attached
                       : still->gil_state == GIL_IS_UNKNOWN || thread == still->gil_holder;
    return is_held ? GIL_HELD : thread->has_state ? GIL_RELEASED_UNSEEN : GIL_NEVER_HELD;
}

static struct process_log *log_of(const struct still *still)
{
    struct process_log *log = g_new(struct process_log, 1);
    *log = (struct process_log){still->target->pid, .header.stage = STAGE_STEPS,
                                .events = g_new(struct event, still->threads.count + 1)};
    GString *texts = g_string_new("");
    list_foreach (thread, still->threads)
        log->events[log->count++] = event_of(still, thread, RECORD_THREAD, texts);
    if (still->crash.signal) {
        struct event *crash = &log->events[log->count++];
        *crash = event_of(still, still->threads.items[0], RECORD_CRASH, texts);
        crash->record.as.crash = still->crash;
        crash->record.as.crash.gil_history = history_of(still, still->threads.items[0]);
    }
    log->bytes = (unsigned char *)g_string_free(texts, false);
    const char *text = (const char *)log->bytes;
    for (size_t i = 0; i < log->count; i++) {
        log->events[i].python_stack = text;
        text = list_add(&log->events[i].texts, text + strlen(text) + 1);
        text += strlen(text) + 1;
    }
    return log;
}

struct trial_evidence testimony_take(struct still *still)
{
    struct trial_evidence evidence = {
        .facts = {.subject = path_name(still->python->library->path), .is_program = true, .guard = true},
        .ending = ENDED_BY_INTERRUPT,
        .output = fatal_signal_last_words(still),
    };
    if (!still->crash.signal && deadlock_find(still, &evidence.stall))
        evidence.ending = ENDED_IN_DEADLOCK;
    list_add(&evidence.processes, log_of(still));
    return evidence;
}
