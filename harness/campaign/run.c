#include "campaign/run.h"

#include <stdlib.h>
#include <string.h>

#include "report/report.h"
#include "report/terminal.h"
#include "results/finding.h"
#include "results/history_record.h"
#include "results/run_folder.h"
#include "results/verdict.h"
#include "scenario/save.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/seeds.h"
#include "util/subprocess.h"

#define CHECKPOINT_INTERVAL 2.0

struct run {
    struct run_folder *folder;
    struct campaign_options options;
    size_t at; /* the scenario that is running */
    double saved_at;
    bool quiet; /* a program is using the terminal */
};

/* Paths are left out, since each machine of a campaign may have its own. */
static uint64_t hash_scenario(uint64_t hash, const struct scenario *scenario)
{
    struct scenario portable = *scenario;
    struct error ignored;
    portable.workload = scenario->workload ? "/workload" : NULL;
    portable.python = portable.golden = portable.directory = NULL;
    portable.path = (struct strings){0};
    char *text = scenario_format(&portable, "/scenario.yaml", NULL);
    char *source =
        scenario->workload ? file_read(scenario->workload, (size_t)64 << 20, NULL, &ignored) : NULL;
    hash = hash_text(hash_text(hash_text(hash, scenario->name), text ? text : ""), source ? source : "");
    free(source);
    free(text);
    return hash;
}

static json_t *campaign_name(struct scenario *const *scenarios, const struct campaign_options *options)
{
    uint64_t hash =
        hash_mix(hash_mix(options->seed, (uint64_t)options->trials), (uint64_t)(options->duration * 1000));
    hash = hash_text(hash_text(hash, options->only ? options->only : ""), options->skip ? options->skip : "");
    for (; *scenarios; scenarios++)
        hash = hash_scenario(hash, *scenarios);
    return json_textf("%016llx", (unsigned long long)hash);
}

static void note_commit(json_t *summary)
{
    struct error ignored;
    char *commit = subprocess_output(
        &(struct subprocess){.argv = WORDS("git", "rev-parse", "--verify", "--quiet", "HEAD")}, &ignored);
    if (commit && !json_object_get(summary, "commit"))
        json_object_set_new(summary, "commit", json_text(commit));
    free(commit);
}

static bool open_folder(struct run *run, struct scenario *const *scenarios, const struct run_request *request,
                        struct error *err)
{
    err->message[0] = '\0';
    run->folder = request->resume ? run_folder_resume(request->out, err) : NULL;
    if (run->folder && !request->seed_given)
        run->options.seed = (uint64_t)json_get_integer(json_summary(run->folder), "seed");
    if (!run->folder &&
        (err->message[0] || !(run->folder = run_folder_create(request->out, "run", run->options.seed, err))))
        return false;
    json_t *summary = json_summary(run->folder), *name = campaign_name(scenarios, &run->options);
    json_t *shard = run->options.shard_count
                        ? json_pack("{sisi}", "index", run->options.shard, "count", run->options.shard_count)
                        : NULL;
    const json_t *old_name = json_object_get(summary, "campaign"),
                 *old_shard = json_object_get(summary, "shard");
    size_t count = 0;
    while (scenarios[count])
        count++;
    bool same = json_array_size(json_object_get(summary, "scenarios")) <= count;
    same &= !old_name || (json_equal(old_name, name) && (shard ? json_equal(old_shard, shard) : !old_shard));
    if (same) {
        json_object_set_new(summary, "seed", json_integer((json_int_t)run->options.seed));
        json_object_set(summary, "campaign", name);
        note_commit(summary);
    }
    if (same && shard)
        json_object_set(summary, "shard", shard);
    json_decref(name);
    json_decref(shard);
    return same ? run_folder_checkpoint(json_summary_sync(run->folder), err)
                : error_set(err,
                            "%s holds a run with another seed, budget, shard or scenarios, so it can't be "
                            "resumed with these",
                            request->out);
}

static void put_result(const struct run *run, json_t *result)
{
    json_t *results = json_list(json_summary(run->folder), "scenarios");
    if (run->at < json_array_size(results))
        json_array_set(results, run->at, result);
    else
        json_array_append(results, result);
}

static void on_progress(void *context, const json_t *result, bool changed)
{
    struct run *run = context;
    if (!run->quiet) {
        AUTO_OBJECT struct result *typed = object_from_json(&result_shape, result);
        terminal_progress(stdout, typed);
    }
    if (!changed && clock_seconds() - run->saved_at < CHECKPOINT_INTERVAL)
        return;
    /* A failure to write shows again, and is reported, when the scenario ends. */
    struct error ignored;
    put_result(run, (json_t *)result);
    run_folder_checkpoint(json_summary_sync(run->folder), &ignored);
    run->saved_at = clock_seconds();
}

static bool run_each(struct run *run, struct scenario *const *scenarios, struct error *err)
{
    size_t count = 0;
    while (scenarios[count])
        count++;
    double time_left = run->options.duration;
    for (; run->at < count && !campaign_interrupted(); run->at++) {
        json_t *earlier =
            json_incref(json_array_get(json_list(json_summary(run->folder), "scenarios"), run->at));
        struct campaign_options options = run->options;
        options.resume = earlier;
        /* What one scenario leaves unused goes to the rest, and each gets at least one trial. */
        if (options.duration > 0)
            options.duration = time_left > 0 ? time_left / (double)(count - run->at) : 1e-3;
        run->quiet = scenarios[run->at]->program.count > 0;
        json_t *result = earlier && json_is_complete(earlier) ? json_incref(earlier)
                                                              : campaign_run(scenarios[run->at], &options);
        double used = json_get_number(result, "seconds");
        time_left -= used < options.duration ? used : options.duration;
        put_result(run, result);
        {
            AUTO_OBJECT struct result *typed = object_from_json(&result_shape, result);
            terminal_scenario(stdout, typed, run->folder->path);
        }
        fflush(stdout);
        bool stop = options.fail_fast && json_scenario_is(result, "fail");
        json_decref(result);
        json_decref(earlier);
        if (!run_folder_checkpoint(json_summary_sync(run->folder), err))
            return false;
        if (stop)
            break;
    }
    return true;
}

bool run_scenarios(struct scenario *const *scenarios, const struct run_request *request, int *status,
                   struct error *err)
{
    struct run run = {.options = request->campaign, .saved_at = clock_seconds()};
    campaign_catch_interrupts();
    *status = EXIT_USAGE;
    bool ok = open_folder(&run, scenarios, request, err);
    if (ok) {
        json_t *summary = json_summary(run.folder);
        run.options.run_folder = run.folder->path;
        run.options.on_progress = on_progress;
        run.options.context = &run;
        ok = run_each(&run, scenarios, err);
        bool all_ran = !scenarios[json_array_size(json_list(summary, "scenarios"))];
        json_object_set_new(summary, "complete", json_boolean(ok && all_ran && !campaign_interrupted()));
        verdict_note_stale_known(json_summary_sync(run.folder)->summary, run.options.known);
        struct error history_error;
        bool recorded = !ok || history_record(run.folder, request->history, &history_error);
        ok = ok && report_finish_run(run.folder, err);
        if (ok)
            terminal_totals(stdout, run.folder->summary, run.folder->path);
        if (ok && !recorded)
            *err = history_error;
        *status = verdict_exit_status(run.folder->summary);
        ok &= recorded;
        if (!ok && *status == EXIT_AS_EXPECTED)
            *status = recorded ? EXIT_UNTESTED : EXIT_USAGE;
    }
    if (run.folder)
        run_folder_close(run.folder);
    return ok;
}
