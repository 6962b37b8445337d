#include "evidence/evidence.h"

#include <stdlib.h>
#include <string.h>

enum { KEPT_OUTPUT = 6000 };
#define STALE_SECONDS 2.0

void outcome_free(struct outcome *outcome)
{
    log_free(&outcome->root);
    for (size_t i = 0; i < outcome->child_count; i++)
        log_free(&outcome->children[i]);
    free(outcome->children);
    free(outcome->stall.snapshot.threads);
    json_decref(outcome->stall.traced);
    free(outcome->output);
    free(outcome->folder);
    *outcome = (struct outcome){0};
}

/* Where faulthandler is on, its dump follows the words that matter, and the finding has the stacks anyway. */
static void cut_faulthandler_dump(char *text)
{
    static const char *const openings[] = {"Fatal Python error: Segmentation fault",
                                           "Fatal Python error: Aborted", "Fatal Python error: Bus error",
                                           "Python runtime state: "};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (strstr(text, openings[i]))
            *strstr(text, openings[i]) = '\0';
}

static void drop_colours(char *text)
{
    char *to = text;
    for (const char *from = text; *from;) {
        size_t length = g_str_has_prefix(from, "\033[") ? 2 + strspn(from + 2, "0123456789;") : 0;
        if (length && from[length] == 'm')
            from += length + 1;
        else
            *to++ = *from++;
    }
    *to = '\0';
}

char *outcome_last_output(const struct outcome *outcome, const struct process_log *log)
{
    /* What the trial printed long after a child's death is not that child's last words. */
    const struct event *crash = log == &outcome->root ? NULL : log_first(log, RECORD_CRASH);
    char *text =
        g_strdup(!outcome->output || (crash && outcome->ended_at - crash->record.time > STALE_SECONDS)
                     ? ""
                     : outcome->output);
    cut_faulthandler_dump(text);
    log_foreach (log, event, RECORD_CAPTURED) {
        char *longer = g_strdup_printf("%s%s%s", text, !*text || g_str_has_suffix(text, "\n") ? "" : "\n",
                                       event_text(event, 0));
        free(text);
        text = longer;
        cut_faulthandler_dump(text);
    }
    drop_colours(text);
    size_t length = strlen(text);
    return length > KEPT_OUTPUT ? memmove(text, text + length - KEPT_OUTPUT, KEPT_OUTPUT + 1) : text;
}
