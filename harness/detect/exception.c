/* raised.c: findings for exceptions that a step let out. */
#include <stdlib.h>
#include <string.h>

#include "detect/detectors.h"
#include "util/files.h"

json_t *diagnose_exception(const char *type, const char *message, const struct trace *trace,
                           const char *traceback)
{
    const json_t *innermost = json_array_get(trace->python_frames, 0);
    json_t *finding = draft_new("exception", trace, -1);
    char *place = g_strdup_printf("%s:%s", path_name(json_get_text(innermost, "file")),
                                  json_get_text(innermost, "function"));
    int length = (int)strcspn(message, "\n");
    draft_identify(finding, type, place);
    if (length)
        draft_title(finding, "%s: %.*s", type, length < 200 ? length : 200, message);
    else
        draft_title(finding, "%s in %s", type, json_get_text(innermost, "function"));
    if (*traceback)
        json_object_set_new(finding, "output", json_text(traceback));
    free(place);
    return finding;
}

static const char *harm_of(const struct event *event)
{
    if (event->record.values[1] == RECOVERY_FINAL)
        return "lasting-damage";
    return strcmp(event_text(event, 0), "SystemError") == 0 ? "system-error" : "exception";
}

void diagnose_exceptions(struct sightings *list, const struct process_log *log)
{
    /* The worst first, since one exception may come in a struck step and again in the last. */
    for (int last_only = 1; last_only >= 0; last_only--) {
        log_foreach (log, event, RECORD_EXCEPTION) {
            if ((event->record.values[1] == RECOVERY_FINAL) != last_only)
                continue;
            struct trace trace = trace_make(event);
            json_t *finding =
                diagnose_exception(event_text(event, 0), event_text(event, 1), &trace, event_text(event, 2));
            draft_detail(finding, "step", "%lld of inference thread %d", (long long)event->record.step + 1,
                         event->record.index);
            sightings_add(list, finding, &event->record, harm_of(event));
            trace_free(&trace);
        }
    }
}
