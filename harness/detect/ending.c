/* ending.c: findings for a trial that ended early without a crash record: an exit, a kill, lost evidence. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "detect/detectors.h"
#include "detect/words.h"

enum { LONGEST_MESSAGE_LINES = 8 };

static json_t *draft_placeless(const char *kind, const char *subject, const char *cause)
{
    struct trace nowhere = trace_make(NULL);
    json_t *finding = draft_new(kind, &nowhere, -1);
    draft_identify(finding, subject, cause);
    trace_free(&nowhere);
    return finding;
}

static json_t *draft_exit(const struct event *event)
{
    struct trace trace = trace_make(event);
    int culprit = trace_culprit(&trace);
    char *name = culprit < 0 ? g_strdup("Python code") : trace_label(&trace, culprit);
    json_t *finding = draft_new("crash", &trace, culprit);
    draft_title(finding, "%s ends the process with exit(%d)", name, (int)event->record.values[0]);
    free(name);
    trace_free(&trace);
    return finding;
}

/* Rewrites the last traceback in the output as a Python stack: innermost first, and with no comma. */
static char *stack_from_traceback(const char *traceback)
{
    char *stack = g_strdup("");
    for (const char *line = traceback; (line = strstr(line, "\n  File \"")); line++) {
        const char *end = strchrnul(line + 1, '\n'), *name = memmem(line, (size_t)(end - line), ", in ", 5);
        if (!name)
            continue;
        char *longer = g_strdup_printf("%.*s%.*s\n%s", (int)(name - line - 1), line + 1,
                                       (int)(end - name - 1), name + 1, stack);
        free(stack);
        stack = longer;
    }
    return stack;
}

static json_t *draft_failed_program(const char *output, int status, const char *subject)
{
    const char *traceback = NULL, *last_line = NULL;
    for (const char *at = output; (at = strstr(at, "Traceback (most recent call last):")); at++)
        traceback = at;
    for (const char *line = traceback; line && !last_line && (line = strchr(line, '\n')) && *++line;)
        last_line = *line == ' ' ? NULL : line;
    /* A traceback that much else follows was printed and survived. */
    int lines_after = 0;
    for (const char *at = last_line; at && (at = strchr(at, '\n')); at++)
        lines_after++;
    if (!last_line || lines_after > LONGEST_MESSAGE_LINES) {
        json_t *finding = draft_placeless("exception", subject, "exit status");
        draft_title(finding, "the program exits with status %d", status);
        return finding;
    }
    size_t length = strcspn(last_line, ":\n");
    const char *rest = last_line + length + strspn(last_line + length, ": ");
    char *type = g_strdup_printf("%.*s", (int)length, last_line), *stack = stack_from_traceback(traceback);
    struct trace trace = {.frames = json_array()};
    trace_parse_python(&trace, stack);
    json_t *finding = diagnose_exception(type, *rest == '\n' ? "" : rest, &trace, "");
    trace_free(&trace);
    free(stack);
    free(type);
    return finding;
}

static json_t *draft_kill(const struct outcome *outcome, const char *subject)
{
    json_t *finding = draft_placeless("oom", subject, "killed for memory");
    if (outcome->ending == ENDED_BY_OOM_KILLER) {
        draft_title(finding, "the kernel killed the trial for using too much memory");
        return finding;
    }
    draft_title(finding, "the trial outgrew its memory limit of %s", text_bytes(outcome->memory_limit).text);
    draft_note(finding, "If it needs that much, raise `memory_limit` in the scenario.");
    diagnose_other_threads(finding, &outcome->root, NULL, 0);
    log_foreach (&outcome->root, thread, RECORD_THREAD) {
        struct trace trace = trace_make(thread);
        if (trace.python)
            json_object_set(finding, "python", trace.python);
        trace_free(&trace);
    }
    return finding;
}

static json_t *draft_ending(const struct outcome *outcome, const struct diagnosis_settings *settings,
                            const char *output)
{
    const struct process_log *log = &outcome->root;
    json_t *finding = NULL;
    if (outcome->ending == ENDED_OVER_MEMORY_LIMIT || outcome->ending == ENDED_BY_OOM_KILLER)
        return draft_kill(outcome, settings->subject);
    if (log->damaged) {
        finding = draft_placeless("crash", settings->subject, "damaged evidence");
        draft_title(finding, "the trial wrote over gilroy's shared memory");
        draft_note(finding, "A wild write is the likely cause. Try `memory_checks: true`.");
    } else if (outcome->ending != ENDED_BY_ITSELF) {
        return NULL;
    } else if (WIFSIGNALED(outcome->status)) {
        struct short_text name = words_signal(WTERMSIG(outcome->status));
        finding = draft_placeless("crash", settings->subject, name.text);
        draft_title(finding, "the process was killed by %s, and left no stack", name.text);
        json_object_set_new(finding, "signal", json_text(name.text));
    } else if (log_first(log, RECORD_EXIT)) {
        finding = draft_exit(log_first(log, RECORD_EXIT));
    } else if (settings->program && WEXITSTATUS(outcome->status)) {
        finding = draft_failed_program(output, WEXITSTATUS(outcome->status), settings->subject);
    } else if (!settings->program && (log->header.stage != STAGE_SHUTDOWN || WEXITSTATUS(outcome->status))) {
        finding = draft_placeless("crash", settings->subject, "exit");
        draft_title(finding, "the process exits with status %d %s", WEXITSTATUS(outcome->status),
                    log->header.stage == STAGE_SHUTDOWN ? "while shutting down"
                                                        : "before its steps are done");
    }
    return finding;
}

void diagnose_ending(struct sightings *list, const struct outcome *outcome,
                     const struct diagnosis_settings *settings)
{
    char *output = outcome_last_output(outcome, &outcome->root);
    json_t *finding = draft_ending(outcome, settings, output);
    if (finding) {
        const char *harm = !draft_is(finding, "exception")                                    ? "crash"
                           : g_str_has_prefix(json_get_text(finding, "title"), "SystemError") ? "system-error"
                                                                                              : "exception";
        json_object_set_new(finding, "output", json_text(output));
        sightings_add(list, finding,
                      &(struct record){.time = outcome->ended_at,
                                       .step = -1,
                                       .schedule_hash = outcome->root.header.schedule_hash},
                      harm);
    }
    free(output);
}
