#include "evidence/evidence.h"

#include "util/files.h"

#define STALE_SECONDS 2.0

void served_free(struct served *served)
{
    g_free(served->client_output);
    g_free(served->raised);
    g_free(served->broken);
}

void trial_evidence_free(struct trial_evidence *evidence)
{
    served_free(&evidence->served);
    list_foreach (log, evidence->processes)
        log_free(log);
    list_foreach (difference, evidence->differences) {

        g_free(difference->summary);
        tensor_free(&difference->expected);
        objects_free(&difference->changes);
        objects_free(&difference->since_golden);
        g_free(difference);
    }
    for (size_t i = 0; evidence->stall.traced && i < evidence->stall.snapshot.count; i++)
        objects_free(&evidence->stall.traced[i]);
    g_free(evidence->processes.items);
    g_free(evidence->differences.items);
    g_free(evidence->stall.traced);
    g_free(evidence->stall.snapshot.threads);
    g_free(evidence->output);
    g_free(evidence->folder);
    *evidence = (struct trial_evidence){0};
}

const struct process_log *evidence_root(const struct trial_evidence *evidence)
{
    static const struct process_log empty;
    return evidence->processes.count ? evidence->processes.items[0] : &empty;
}

enum { WEIGHT_OF_WORK = 8 };

static uint64_t weigh(const struct process_log *log)
{
    const struct event *remains = log_first(log, RECORD_REMAINS);
    bool was_struck = log_first(log, RECORD_SITE);
    log_foreach (log, fault, RECORD_FAULT)
        was_struck |= fault->record.as.fault.injected != 0;
    uint64_t work = log_first(log, RECORD_AUDITED) ? UINT32_MAX
                    : remains                      ? 1 + (remains->record.as.remains.requests & INT32_MAX)
                                                   : was_struck;
    return WEIGHT_OF_WORK * work + (log_first(log, RECORD_CRASH) ? 4 : 0) +
           (log_first(log, RECORD_VIOLATION) || log_first(log, RECORD_EXIT) || log_first(log, RECORD_THREAD)
                ? 2
                : 0) +
           log->is_root;
}

void evidence_choose_root(struct trial_evidence *evidence, bool has_root)
{
    struct process_log **logs = evidence->processes.items;
    size_t best = 0;
    for (size_t at = 1; at < evidence->processes.count; at++)
        if (weigh(logs[at]) >= weigh(logs[best]) &&
            (weigh(logs[at]) >= WEIGHT_OF_WORK || (!has_root && logs[at]->is_root)))
            best = at;
    struct process_log *old = logs[0];
    logs[0] = logs[best];
    logs[best] = old;
    if (best && !has_root) {
        log_free(old);
        list_remove(&evidence->processes, best);
    }
}

const struct process_log *evidence_log_of(const struct trial_evidence *evidence, const struct event *event)
{
    list_foreach (log, evidence->processes)
        if (((uintptr_t)event - (uintptr_t)log->events) / sizeof *event < log->count)
            return log;
    return evidence_root(evidence);
}

double evidence_seconds_in_steps(const struct trial_evidence *evidence)
{
    const struct process_header *header = &evidence_root(evidence)->header;
    double seconds =
        (header->steps_ended > 0 ? header->steps_ended : evidence->ended_at) - header->steps_began;
    return header->steps_began > 0 && seconds > 0 ? MIN(seconds, evidence->seconds) : 0;
}

bool evidence_stalled_in(const struct trial_evidence *evidence, const struct process_log *log)
{
    /* A process has one more log after each exec, and its threads answer in the last. */
    const struct process_log *stalled = NULL;
    list_foreach (other, evidence->processes)
        if (other->pid == evidence->stall.pid && (!stalled || log_first(other, RECORD_THREAD)))
            stalled = other;
    return (evidence->ending == ENDED_IN_DEADLOCK || evidence->ending == ENDED_IN_HANG) && log == stalled;
}

struct record evidence_end(const struct trial_evidence *evidence, const struct process_log *log)
{
    return (struct record){
        .time = evidence->ended_at, .step = -1, .schedule_hash = log->header.schedule_hash};
}

/* Where faulthandler is on, its dump follows the words that matter, and the finding has the stacks anyway. */
static void cut_faulthandler_dump(GString *text)
{
    static const char *const openings[] = {"Fatal Python error: Segmentation fault",
                                           "Fatal Python error: Aborted", "Fatal Python error: Bus error",
                                           "Python runtime state: "};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (strstr(text->str, openings[i]))
            g_string_truncate(text, (size_t)(strstr(text->str, openings[i]) - text->str));
}

static void drop_colours(GString *text)
{
    for (char *at = text->str; (at = strstr(at, "\033["));) {
        size_t length = 2 + strspn(at + 2, "0123456789;");
        if (at[length] == 'm')
            g_string_erase(text, at - text->str, (gssize)length + 1);
        else
            at += length;
    }
}

char *evidence_last_output(const struct trial_evidence *evidence, const struct process_log *log)
{
    /* What the trial printed long after a child's death is not that child's last words. */
    const struct event *crash = log == evidence_root(evidence) ? NULL : log_first(log, RECORD_CRASH);
    bool stale = crash && evidence->ended_at - crash->record.time > STALE_SECONDS;
    g_autoptr(GString) text = g_string_new(stale ? "" : evidence->output);
    cut_faulthandler_dump(text);
    log_foreach (log, event, RECORD_CAPTURED) {
        g_string_append_printf(text, "%s%s", !text->len || g_str_has_suffix(text->str, "\n") ? "" : "\n",
                               event_text(event, 0));
        cut_faulthandler_dump(text);
    }
    drop_colours(text);
    return g_strdup(text->str + text->len - MIN(text->len, MAX_KEPT_OUTPUT));
}

bool evidence_read_tensor(const struct trial_evidence *evidence, const struct event *event,
                          struct tensor *tensor)
{
    const struct given_payload *given = &event->record.as.given;
    *tensor = (struct tensor){.format = g_strdup(event_text(event, 1)), .item_size = given->item_size};
    char *end;
    for (const char *at = event_text(event, 2); tensor->dimensions < MAX_DIMENSIONS; at = end) {
        long long extent = strtoll(at, &end, 10);
        if (end == at)
            break;
        tensor->shape[tensor->dimensions++] = extent;
    }
    g_autofree char *path = g_strdup_printf("%s/" DATA_PREFIX "%d-%" PRIu64, evidence->folder,
                                            evidence_log_of(evidence, event)->pid, given->data_number);
    tensor->data = file_read(path, MAX_OUTPUT_BYTES, &tensor->size, IGNORED);
    return tensor->data && tensor_is_consistent(tensor);
}

const char *event_whole(const struct event *event)
{
    return event_text(event, event->record.type == RECORD_OUTPUT && *event_text(event, 3) ? 3 : 0);
}

struct operator_attributes *event_attributes(const struct event *event)
{
    struct operator_attributes *given = NEW(operator_attributes, .name = event_text(event, 0));
    for (size_t i = 1; i + 2 < event->texts.count; i += 3)
        list_add(&given->attributes,
                 NEW(attribute, event_text(event, i), event_text(event, i + 1), event_text(event, i + 2)));
    return given;
}
