/* replay.c: `gilroy replay`. */
#include <signal.h>

#include "campaign/replay.h"
#include "cli/command.h"
#include "report/report.h"
#include "report/terminal.h"
#include "triage/shrink.h"
#include "util/files.h"
#include "util/interrupt.h"

struct arguments {
    const char *python, *out;
    int64_t trials;
    bool gdb, shrink;
};

#define AT(member) offsetof(struct arguments, member)

static const struct option_row options[] = {
    {"gdb", OPTION_FLAG, AT(gdb), NULL, "run it in gdb, which stops at the bad act"},
    {"shrink", OPTION_FLAG, AT(shrink), NULL, "find the smallest scenario that shows it, and what matters"},
    {"python", OPTION_TEXT, AT(python), "PATH", "another interpreter or environment than the finding's"},
    {"trials", OPTION_COUNT, AT(trials), "N", "tries, where the replay is not exact (default: 20 or more)"},
    {"out", OPTION_TEXT, AT(out), "DIR", "the replay's folder (default: a new one under results/)"},
    {0},
};

static bool shrink(struct replay *replay, const struct run_folder *run, struct error *err)
{
    const struct finding *finding = replay->stored->record->finding;
    struct replay_result *outcome = run->summary->replay;
    outcome->matters = shrink_trial(&replay->job.rerunner, &replay->trial, finding);
    /* The scenario so far is sound, since only a recurrence changes it. What was cut short proves nothing. */
    if (interrupt_received()) {
        strings_free(&outcome->matters);
        strings_add(&outcome->matters, "shrinking was interrupted, so there may be a smaller scenario");
    }
    g_autoptr(GString) comment = g_string_new(finding->title);
    puts("\nWhat matters:");
    list_foreach (sentence, outcome->matters) {
        g_string_append_printf(comment, "\n- %s", sentence);
        printf("  %s\n", sentence);
    }
    g_autofree char *folder = path_absolute(run->path), *own = path_join(folder, "shrunk.yaml");
    g_autofree char *beside = path_join(replay->stored->folder, "shrunk.yaml");
    if (replay->stored->own_workload)
        replay->trial.mix.workload = replay->stored->own_workload;
    /* The finding's own folder may be read-only, as an unpacked CI artefact often is. */
    const char *shown = trial_save_scenario(&replay->trial, beside, comment->str, IGNORED) ? beside : own;
    if (!trial_save_scenario(&replay->trial, own, comment->str, err))
        return false;
    text_set(&outcome->shrunk, shown);
    printf("The smallest scenario is in %s\n", shown);
    return true;
}

static bool measure(struct replay *replay, const struct arguments *given, int *status, struct error *err)
{
    struct run_folder *run = run_folder_create(given->out, "replay", replay->subject.options.seed, err);
    if (!run)
        return false;
    interrupt_catch();
    replay_measure(replay, given->trials, run->summary);
    const struct result *result = run->summary->scenarios.items[0];
    bool recurred = run->summary->replay->recurred;
    terminal_scenario(printer_for(stdout), result, NULL);
    fflush(stdout);
    bool ok = !given->shrink || !recurred || shrink(replay, run, err);
    run->summary->complete = !interrupt_received();
    ok = ok && report_finish_run(run, err);
    if (ok)
        terminal_totals(printer_for(stdout), run->summary, run->path);
    if (recurred)
        *status = EXIT_FINDING;
    else if (!ok || result->reason || !run->summary->complete)
        *status = EXIT_UNTESTED;
    run_folder_close(run);
    return ok;
}

static bool run_replay(struct call *call, struct error *err)
{
    struct arguments given = {0};
    command_parse(call, &given);
    if (call->words.count != 1 || call->after_dashes.count)
        return error_set(err, "replay takes one finding's folder: RUN/findings/ID");
    if (given.gdb && given.shrink)
        return error_set(err, "--gdb and --shrink can't be used together");
    AUTO(stored_finding) stored = {0};
    bool is_open = store_open(&stored, call->words.items[0], err);
    if (stored.record && stored.record->finding->inspected)
        return error_set(
            err,
            "%s can't be replayed: gilroy inspect found it in a process that gilroy did not start, so "
            "there is no workload or schedule to run again. To provoke it, try gilroy run -- COMMAND",
            call->words.items[0]);
    if (!is_open)
        return false;
    if (!store_find_data(&stored, err)) {
        call->status = EXIT_UNTESTED;
        return false;
    }
    /* On another machine, the finding's interpreter may not be there. */
    bool is_gone = !given.python && stored.scenario->python && !path_exists(stored.scenario->python);
    AUTO(replay) replay;
    bool ok = replay_open(&replay, &stored, is_gone ? "python3" : given.python, err);
    if (ok && !given.gdb)
        return measure(&replay, &given, &call->status, err);
    /* Ctrl-C belongs to the debugger. */
    signal(SIGINT, SIG_IGN);
    ok = ok && replay_in_debugger(&replay, err);
    call->status = ok ? EXIT_AS_EXPECTED : EXIT_UNTESTED;
    return ok;
}

const struct command replay_command = {
    .name = "replay",
    .summary = "Run a finding again; debug it, or shrink it.",
    .usage = "gilroy replay RUN/findings/ID [--gdb] [--shrink]",
    .options = options,
    .run = run_replay,
};
