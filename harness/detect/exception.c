#include "detect/exception.h"

#include "detect/words.h"
#include "protocol/limits.h"

struct sighting exception_sighting(const char *type, const char *message, const struct trace *trace,
                                   const char *traceback)
{
    struct finding *finding = draft_new(KIND_EXCEPTION, trace, -1);
    g_autofree char *gist = g_strndup(message, MIN(strcspn(message, "\n"), MAX_TITLE_MESSAGE));
    identify_by_exception(finding, type);
    if (*gist)
        draft_title(finding, "%s: %s", type, gist);
    else
        draft_title(finding, "%s in %s", type, python_frame_function(innermost(trace->python_frames)));
    text_set(&finding->output, *traceback ? traceback : NULL);
    return (struct sighting){finding,
                             .harm = text_equals(type, "SystemError") ? HARM_SYSTEM_ERROR : HARM_EXCEPTION,
                             .out_of_memory = words_speak_of_memory(type) || words_speak_of_memory(gist)};
}

/* Python goes on after it, so it fails no run. Its id is its own, or it could hide one that a step raised. */
static void mark_ignored(struct finding *finding, const char *type)
{
    g_autofree char *ignored = g_strconcat("ignored ", type, NULL);
    identify_by_exception(finding, ignored);
    draft_title(finding, "ignored %s", finding->title);
    finding->minor = true;
}

static void detect(const struct trial_evidence *evidence G_GNUC_UNUSED, const struct process_log *log,
                   struct sightings *found)
{
    /* The worst first, since one exception may come in a struck step and again in the last. */
    for (int last_only = 1; last_only >= 0; last_only--) {
        log_foreach (log, event, RECORD_EXCEPTION) {
            if ((event->record.as.given.recovery == RECOVERY_FINAL) != last_only)
                continue;
            AUTO(trace) trace = trace_of_event(event);
            struct sighting raised =
                exception_sighting(event_text(event, 0), event_text(event, 1), &trace, event_text(event, 2));
            if (*event_text(event, 4))
                mark_ignored(raised.finding, event_text(event, 0));
            if (*event_text(event, 3))
                draft_detail(raised.finding, "raised in", "%s", event_text(event, 3));
            else
                draft_detail(raised.finding, "step", "%" PRIu64 " of inference thread %d",
                             (uint64_t)event->record.step + 1, event->record.index);
            raised.when = event->record;
            raised.harm = last_only ? HARM_LASTING_DAMAGE : raised.harm;
            sightings_add(found, raised);
        }
    }
}

const struct detector exception_detector = {detect, .children = true};
