/* replay.c: `gilroy replay`. */
#include <signal.h>
#include <stdlib.h>

#include "campaign/replay.h"
#include "cli/command.h"
#include "report/report.h"
#include "report/terminal.h"
#include "results/finding.h"
#include "results/run_folder.h"
#include "util/clock.h"
#include "util/files.h"

enum { DEFAULT_TRIES = 20, MAX_TRIES = 1000000 };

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
    {"trials", OPTION_COUNT, AT(trials), "N", "tries, where the replay is not exact (default: 20)"},
    {"out", OPTION_TEXT, AT(out), "DIR", "the replay's folder (default: a new one under results/)"},
    {0},
};

static json_t *scenario_result(const struct replay *replay, const struct recurrence *result, double seconds)
{
    json_t *scenario =
        json_pack("{sosssbsisisIsfsOs[]}", "name", json_text(replay->stored->scenario->name), "verdict",
                  result->broken ? "broken"
                  : result->hits ? "fail"
                                 : "pass",
                  "complete", !campaign_interrupted(), "trials", result->tries, "clean_trials",
                  result->tries - result->hits, "steps", (json_int_t)result->steps, "seconds", seconds,
                  "environment", replay->subject.interpreter.environment, "findings");
    if (result->broken)
        json_object_set_new(scenario, "reason", json_text(result->broken));
    if (result->sighted) {
        json_t *own = json_copy(result->sighted);
        json_object_set(result->sighted, "id", json_object_get(replay->finding, "id"));
        draft_absorb_ids(result->sighted, own);
        json_decref(own);
        json_object_set_new(result->sighted, "hits", json_integer(result->hits));
        json_object_set_new(result->sighted, "confirmed", json_true());
        json_array_append(json_list(scenario, "findings"), result->sighted);
    }
    for (size_t i = 0; i < json_array_size(result->others); i++)
        json_array_append_new(
            json_list(scenario, "notes"),
            json_textf("Another finding showed: %s", json_string_value(json_array_get(result->others, i))));
    return scenario;
}

/* The finding's own folder may be read-only, as an unpacked CI artefact often is. */
static bool shrink(struct replay *replay, const struct run_folder *run, json_t *outcome, struct error *err)
{
    json_t *sentences = replay_shrink(replay);
    char *comment = g_strdup_printf("%s", json_get_text(replay->finding, "title"));
    /* The scenario so far is sound, since only a recurrence changes it. What was cut short proves nothing. */
    if (campaign_interrupted()) {
        json_array_clear(sentences);
        json_array_append_new(sentences,
                              json_string("shrinking was interrupted, so there may be a smaller scenario"));
    }
    json_object_set_new(outcome, "matters", sentences);
    puts("\nWhat matters:");
    for (size_t i = 0; i < json_array_size(sentences); i++) {
        const char *sentence = json_string_value(json_array_get(sentences, i));
        char *longer = g_strdup_printf("%s\n- %s", comment, sentence);
        free(comment);
        comment = longer;
        printf("  %s\n", sentence);
    }
    char *beside = path_join(replay->stored->folder, "shrunk.yaml"), *folder = path_absolute(run->path),
         *own = path_join(folder, "shrunk.yaml");
    bool kept_beside = trial_save_scenario(&replay->trial, beside, comment, err),
         ok = trial_save_scenario(&replay->trial, own, comment, err);
    if (ok) {
        json_object_set_new(outcome, "shrunk", json_text(kept_beside ? beside : own));
        printf("The smallest scenario is in %s\n", kept_beside ? beside : own);
    }
    free(own);
    free(folder);
    free(beside);
    free(comment);
    return ok;
}

static int measure(struct replay *replay, const struct arguments *given)
{
    struct error err;
    struct run_folder *run = run_folder_create(given->out, "replay", replay->subject.options->seed, &err);
    if (!run)
        return command_fail(EXIT_USAGE, "%s", err.message);
    campaign_catch_interrupts();
    double began = clock_seconds();
    struct recurrence result =
        replay_measure(replay, given->trials < MAX_TRIES ? (int)given->trials : MAX_TRIES);
    json_t *scenario = scenario_result(replay, &result, clock_seconds() - began);
    json_t *outcome = json_pack("{sssbsbsisiso}", "id", json_get_text(replay->finding, "id"), "recurred",
                                result.hits > 0, "exact", result.exact, "tries", result.tries, "hits",
                                result.hits, "differences", replay_differences(replay));
    json_array_append_new(json_list(json_summary(run), "scenarios"), scenario);
    json_object_set_new(json_summary(run), "replay", outcome);
    {
        AUTO_OBJECT struct result *typed = object_from_json(&result_shape, scenario);
        terminal_scenario(stdout, typed, NULL);
    }
    fflush(stdout);
    bool ok = !given->shrink || !result.hits || shrink(replay, run, outcome, &err);
    json_object_set_new(json_summary(run), "complete", json_boolean(!campaign_interrupted()));
    int status = result.hits                               ? EXIT_FINDING
                 : result.broken || campaign_interrupted() ? EXIT_UNTESTED
                                                           : EXIT_AS_EXPECTED;
    if (ok && report_finish_run(json_summary_sync(run), &err))
        terminal_totals(stdout, run->summary, run->path);
    else
        status = command_fail(status ? status : EXIT_UNTESTED, "%s", err.message);
    recurrence_free(&result);
    run_folder_close(run);
    return status;
}

static int replay_stored(const struct stored_finding *stored, const struct arguments *given)
{
    struct campaign_options campaign = {.python = given->python,
                                        .seed = (uint64_t)json_get_integer(stored->document, "seed")};
    /* On another machine, the finding's interpreter may not be there. */
    if (!campaign.python && stored->scenario->python && !path_exists(stored->scenario->python))
        campaign.python = "python3";
    struct replay replay;
    struct error err;
    int status = EXIT_AS_EXPECTED;
    if (!replay_open(&replay, stored, &campaign, &err)) {
        status = command_fail(EXIT_UNTESTED, "%s", err.message);
    } else if (given->gdb) {
        /* Ctrl-C belongs to the debugger. */
        signal(SIGINT, SIG_IGN);
        if (!replay_in_debugger(&replay, &err))
            status = command_fail(EXIT_UNTESTED, "%s", err.message);
    } else {
        status = measure(&replay, given);
    }
    replay_close(&replay);
    return status;
}

static int replay(int argc, char **argv)
{
    struct arguments given = {.trials = DEFAULT_TRIES};
    struct operands operands = command_parse(&replay_command, argc, argv, &given);
    struct stored_finding stored = {0};
    struct error err;
    int status = EXIT_USAGE;
    if (operands.words.count != 1 || operands.after_dashes.count)
        command_fail(status, "replay takes one finding's folder: RUN/findings/ID");
    else if (given.gdb && given.shrink)
        command_fail(status, "--gdb and --shrink can't be used together");
    else if (!store_open(&stored, operands.words.items[0], &err))
        command_fail(status, "%s", err.message);
    else
        status = replay_stored(&stored, &given);
    store_close(&stored);
    operands_free(&operands);
    return status;
}

const struct command replay_command = {
    .name = "replay",
    .summary = "Run a finding again; debug it, or shrink it.",
    .usage = "gilroy replay RUN/findings/ID [--gdb] [--shrink]",
    .options = options,
    .run = replay,
};
