/* ending.c: findings for a trial that ended early without a crash record: an exit, a kill, lost evidence. */
#include <sys/wait.h>

#include "detect/exception.h"
#include "detect/threads.h"
#include "detect/words.h"

static struct finding *draft_exit(const struct event *event)
{
    AUTO(trace) trace = trace_of_event(event);
    struct finding *finding = draft_new(KIND_CRASH, &trace, trace_culprit(&trace));
    g_autofree char *name = frame_label(finding->culprit);
    draft_title(finding, "%s ends the process with exit(%d)", finding->culprit ? name : "Python code",
                (int)event->record.as.exit.status);
    return finding;
}

/* Rewrites a traceback as faulthandler would have it: innermost first, and with no comma. */
static struct trace trace_of_traceback(const char *traceback)
{
    g_autoptr(GString) stack = g_string_new("");
    for (const char *at = traceback; (at = strstr(at, "\n  File \"")); at++) {
        const char *line = at + 1, *end = strchrnul(line, '\n'),
                   *comma = g_strstr_len(line, end - line, ", in ");
        if (!comma)
            continue;
        g_string_prepend_len(g_string_prepend_c(stack, '\n'), line, end - line);
        g_string_erase(stack, comma - line, 1);
    }
    return trace_of_python(stack->str);
}

static struct sighting sight_failed_program(const char *output, int status, const char *subject)
{
    const char *traceback = g_strrstr(output, "Traceback (most recent call last):"), *last_line = NULL;
    for (const char *line = traceback; line && !last_line && (line = strchr(line, '\n')) && *++line;)
        last_line = *line == ' ' ? NULL : line;
    /* A traceback that much else follows was printed and survived. */
    int lines_after = 0;
    for (const char *at = last_line; at && (at = strchr(at, '\n')); at++)
        lines_after++;
    if (!last_line || lines_after > MAX_MESSAGE_LINES) {
        struct finding *finding = draft_placeless(KIND_EXCEPTION, subject, "exit status");
        draft_title(finding, "the program exits with status %d", status);
        return (struct sighting){.finding = finding};
    }
    g_autofree char *type = g_strndup(last_line, strcspn(last_line, ":\n"));
    const char *rest = last_line + strlen(type);
    AUTO(trace) trace = trace_of_traceback(traceback);
    return exception_sighting(type, rest + strspn(rest, ": "), &trace, "");
}

static struct finding *draft_kill(const struct trial_evidence *evidence, const struct process_log *log)
{
    struct finding *finding = draft_placeless(KIND_OOM, evidence->facts.subject, "killed for memory");
    if (evidence->ending == ENDED_BY_OOM_KILLER) {
        draft_title(finding, "the kernel killed the trial for using too much memory");
        return finding;
    }
    draft_title(finding, "the trial outgrew its memory limit of %s", text_bytes(evidence->memory_limit).text);
    draft_note(finding, "If it needs that much, raise `memory_limit` in the scenario.");
    threads_add_stacks(finding, log, NULL, 0);
    log_foreach (log, thread, RECORD_THREAD) {
        AUTO(trace) trace = trace_of_python(thread->python_stack);
        if (trace.python)
            object_set(&finding->python, trace.python);
    }
    return finding;
}

static struct sighting sight_ending(const struct trial_evidence *evidence, const struct process_log *log,
                                    const char *output)
{
    const char *subject = evidence->facts.subject;
    int status = WEXITSTATUS(evidence->status);
    struct finding *finding = NULL;
    if (evidence->ending == ENDED_OVER_MEMORY_LIMIT || evidence->ending == ENDED_BY_OOM_KILLER) {
        finding = draft_kill(evidence, log);
    } else if (log->damaged) {
        finding = draft_placeless(KIND_CRASH, subject, "damaged evidence");
        draft_title(finding, "the trial wrote over gilroy's shared memory");
        draft_note(finding, "A wild write is the likely cause. Try `memory_checks: true`.");
    } else if (evidence->ending == ENDED_IN_HANG && !evidence->stall.pid) {
        finding = draft_placeless(KIND_HANG, subject, "no Python");
        draft_title(finding, "the command makes no progress, and has no Python running");
    } else if (evidence->ending != ENDED_BY_ITSELF) {
        return (struct sighting){0};
    } else if (WIFSIGNALED(evidence->status)) {
        struct short_text name = words_signal(WTERMSIG(evidence->status));
        finding = draft_placeless(KIND_CRASH, subject, name.text);
        draft_title(finding, "the process was killed by %s, and left no stack", name.text);
        text_set(&finding->signal, name.text);
        return (struct sighting){finding,
                                 .out_of_memory = words_end_in_oom(WTERMSIG(evidence->status), output)};
    } else if (log_first(log, RECORD_EXIT)) {
        finding = draft_exit(log_first(log, RECORD_EXIT));
    } else if (evidence->facts.is_program && status) {
        return sight_failed_program(output, status, subject);
    } else if (!evidence->facts.is_program && (log->header.stage != STAGE_SHUTDOWN || status)) {
        finding = draft_placeless(KIND_CRASH, subject, "exit");
        draft_title(finding, "the process exits with status %d %s", status,
                    log->header.stage == STAGE_SHUTDOWN ? "while shutting down"
                                                        : "before its steps are done");
    }
    return (struct sighting){.finding = finding};
}

static void detect(const struct trial_evidence *evidence, const struct process_log *log,
                   struct sightings *found)
{
    /* After an exec, the same process writes to another log. A command passes on how its Python ended. */
    list_foreach (other, evidence->processes)
        if ((other->pid == log->pid || other->is_root) && log_first(other, RECORD_CRASH))
            return;
    g_autofree char *output = evidence_last_output(evidence, log);
    struct sighting ending = sight_ending(evidence, log, output);
    if (!ending.finding)
        return;
    text_set(&ending.finding->output, output);
    ending.when = evidence_end(evidence, log);
    sightings_add(found, ending);
}

const struct detector ending_detector = {.detect = detect};
