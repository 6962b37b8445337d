/* inspect.c: `gilroy inspect`. */
#include "inspect/inspect.h"
#include "cli/command.h"
#include "inspect/core.h"
#include "inspect/running.h"
#include "report/report.h"
#include "report/terminal.h"
#include "results/finding_record.h"
#include "util/files.h"

static const struct option_row options[] = {
    {"out", OPTION_TEXT, 0, "DIR", "the inspection's folder (default: a new one under results/)"},
    {0},
};

/* A core whose name is a number is written as ./NUMBER. */
static struct result *inspect_named(const char *word, struct refusal *refusal)
{
    bool is_pid = *word && !word[strspn(word, "0123456789")];
    guint64 pid = 0;
    if (is_pid && !g_ascii_string_to_unsigned(word, 10, 1, INT_MAX, &pid, NULL)) {
        refuse_input(refusal, "there is no process %s", word);
        return NULL;
    }
    struct target *target = is_pid ? running_open((int)pid, refusal) : core_open(word, refusal);
    struct result *result = target ? inspect_target(target, is_pid ? NULL : word, refusal) : NULL;
    target_close(target);
    return result;
}

static bool store_findings(const struct result *result, const char *run, struct error *err)
{
    list_foreach (finding, result->findings) {
        g_autofree char *name = finding_record_free_name(run, finding->id), *folder = path_join(run, name);
        text_set(&finding->folder, name);
        AUTO_OBJECT struct finding_record *record =
            NEW(finding_record, .format = FINDING_FORMAT, .trials = result->trials, .scenario = result->name,
                .finding = finding, .environment = result->environment);
        /* Readers of the format count on a trial being there. */
        record->trial = NEW(stored_trial, .passes = 1, .step = -1, .schedule = "plain",
                            .schedule_hash = text_hex(0).text);
        if (!folder_make(folder, err) || !finding_record_save(record, folder, err))
            return false;
    }
    return true;
}

static bool run_inspect(struct call *call, struct error *err)
{
    const char *out = NULL;
    command_parse(call, &out);
    strings_add_all(&call->words, WORDS_OF(call->after_dashes));
    if (call->words.count != 1)
        return error_set(err, "name one process or core: %s", inspect_command.usage);
    struct refusal refusal = {.err = err};
    struct result *result = cpu_is_supported() || error_set(err, "inspect works only on x86-64")
                                ? inspect_named(call->words.items[0], &refusal)
                                : NULL;
    if (!result) {
        call->status = refusal.is_bad_input ? EXIT_USAGE : EXIT_UNTESTED;
        return false;
    }
    struct run_folder *run = run_folder_create(out, "inspect", 0, err);
    if (!run) {
        object_free(result);
        return false;
    }
    list_add(&run->summary->scenarios, result);
    run->clock_at_start -= result->seconds;
    run->summary->complete = true;
    bool stored = store_findings(result, run->path, err) && report_finish_run(run, err);
    terminal_run(printer_for(stdout), run->summary, stored ? run->path : NULL);
    call->status = verdict_exit_status(run->summary);
    if (!stored && call->status == EXIT_AS_EXPECTED)
        call->status = EXIT_UNTESTED;
    run_folder_close(run);
    return stored;
}

const struct command inspect_command = {
    .name = "inspect",
    .summary = "Diagnose a Python process that gilroy did not start, or its core.",
    .usage = "gilroy inspect [--out DIR] PID|CORE",
    .options = options,
    .run = run_inspect,
};
