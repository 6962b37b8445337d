#include "campaign/run.h"

#include "campaign/against.h"
#include "report/report.h"
#include "report/terminal.h"
#include "results/history_record.h"
#include "results/verdict.h"
#include "scenario/save.h"
#include "subject/kinds.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/interrupt.h"
#include "util/seeds.h"
#include "util/subprocess.h"

#define CHECKPOINT_INTERVAL 2.0

struct run {
    const struct scenarios *scenarios;
    struct campaign_options options;
    double saved_at;
    struct run_folder *folder;
    size_t at;       /* the scenario that is running */
    struct run *old; /* under --against, the run of the old environment; else NULL */
    bool is_old;
    char *sighted; /* the title of what reruns are looking into, or NULL */
};

static void run_free(struct run *run)
{
    run_folder_close(run->folder);
    g_free(run->sighted);
}

/* Paths are left out, since each machine of a campaign may have its own. */
static uint64_t hash_scenario(uint64_t hash, const struct scenario *scenario)
{
    struct scenario portable = *scenario;
    portable.workload = scenario->workload ? "/workload" : NULL;
    portable.python = portable.golden = portable.old_outputs = portable.directory = NULL;
    portable.path = (struct strings){0};
    g_autofree char *text = scenario_format(&portable, "/scenario.yaml", NULL);
    g_autofree char *source =
        scenario->workload ? file_read(scenario->workload, SIZE_MAX, NULL, IGNORED) : NULL;
    return hash_text(hash_text(hash_text(hash, scenario->name), text ? text : ""), source ? source : "");
}

/* What shards and resumed runs must have in common. */
static struct short_text campaign_name(const struct run *run)
{
    const struct campaign_options *options = &run->options;
    uint64_t hash =
        hash_mix(hash_mix(options->seed, (uint64_t)options->trials), (uint64_t)(options->duration * 1000));
    hash = hash_text(hash_text(hash, options->only ? options->only : ""), options->skip ? options->skip : "");
    if (run->old)
        hash = hash_text(hash, run->old->options.python);
    list_foreach (scenario, *run->scenarios)
        hash = hash_scenario(hash, scenario);
    return text_hex(hash);
}

static bool may_go_on(const struct run *run, const struct summary *summary)
{
    struct shard shard = summary->shard ? *summary->shard : (struct shard){0};
    return summary->scenarios.count <= run->scenarios->count &&
           (!summary->campaign ||
            (text_equals(summary->campaign, campaign_name(run).text) && shard.index == run->options.shard &&
             shard.count == run->options.shard_count));
}

static bool open_folder(struct run *run, const struct run_request *request, struct error *err)
{
    err->message[0] = '\0';
    run->folder = request->resume ? run_folder_resume(request->out, err) : NULL;
    if (run->folder && !request->seed_given)
        run->options.seed = (uint64_t)run->folder->summary->seed;
    if (!run->folder &&
        (err->message[0] || !(run->folder = run_folder_create(request->out, "run", run->options.seed, err))))
        return false;
    struct summary *summary = run->folder->summary;
    if (!may_go_on(run, summary))
        return error_set(
            err,
            "%s holds a run with another seed, budget, shard or scenarios, so it can't be resumed with these",
            request->out);
    struct subprocess git = {.argv = WORDS("git", "rev-parse", "--verify", "--quiet", "HEAD")};
    g_autofree char *commit = summary->commit ? g_strdup(summary->commit) : subprocess_output(&git, IGNORED);
    summary->seed = (int64_t)run->options.seed;
    text_set(&summary->campaign, campaign_name(run).text);
    text_set(&summary->commit, commit);
    if (run->options.shard_count && !summary->shard)
        summary->shard = NEW(shard, run->options.shard, run->options.shard_count);
    run->options.run_folder = run->folder->path;
    run->options.context = run;
    return run_folder_checkpoint(run->folder, err);
}

static bool open_old_folder(const struct run *run, bool resume, struct error *err)
{
    g_autofree char *out = path_join(run->folder->path, OLD_RUN_FOLDER);
    run->old->options.seed = run->options.seed;
    return open_folder(run->old, &(struct run_request){.out = out, .resume = resume, .seed_given = true},
                       err);
}

/* Puts the running scenario's result into the summary, and writes summary.json. */
static bool save_result(struct run *run, const struct result *result, struct error *err)
{
    struct results *results = &run->folder->summary->scenarios;
    if (run->at == results->count)
        list_add(results, NULL);
    object_set(&results->items[run->at], result);
    bool saved = run_folder_checkpoint(run->folder, err);
    run->saved_at = clock_seconds();
    return saved;
}

static void on_progress(void *context, const struct result *result, bool changed)
{
    struct run *run = context;
    g_autofree char *name = g_strconcat(result->name, run->is_old ? " (old)" : "", NULL);
    struct result shown = *result;
    shown.name = name;
    /* A program has the terminal to itself. */
    if (!subject_kind_of(run->scenarios->items[run->at])->traits->has_side_effects)
        terminal_progress(printer_for(stdout), &shown, run->sighted);
    /* A failure to write shows again, and is reported, when the scenario ends. */
    if (changed || clock_seconds() - run->saved_at >= CHECKPOINT_INTERVAL)
        save_result(run, result, IGNORED);
}

static void on_sighting(void *context, const struct result *result, const struct finding *finding,
                        bool is_certain)
{
    struct run *run = context;
    if (is_certain && !run->old && !run->is_old)
        terminal_sighting(printer_for(stdout), finding, result);
    g_free(run->sighted);
    run->sighted = finding ? g_strdup(finding->title) : NULL;
    on_progress(run, result, false);
}

/* Under --against, it may yet turn out to be in both environments. */
static void on_failing(void *context, const struct result *result, const struct finding *finding)
{
    const struct run *run = context;
    if (!run->old && !run->is_old)
        terminal_news(printer_for(stdout), finding, result, run->folder->path);
}

/* Borrowed, or NULL. */
static const struct result *result_so_far(const struct run *run)
{
    const struct results *results = &run->folder->summary->scenarios;
    return run->at < results->count ? results->items[run->at] : NULL;
}

static struct result *run_one(const struct run *run, const struct scenario *scenario, double duration,
                              const struct baseline *old)
{
    AUTO_OBJECT struct result *earlier = object_copy(result_so_far(run));
    struct campaign_options options = run->options;
    options.resume = earlier;
    options.duration = duration;
    return earlier && earlier->complete ? g_steal_pointer(&earlier)
           : old                        ? against_run(scenario, &options, old)
                                        : campaign_run(scenario, &options);
}

/* Returns NULL where the old environment's result could not be stored. */
static struct result *run_in_both(struct run *run, const struct scenario *scenario, double duration,
                                  struct error *err)
{
    struct run *old = run->old;
    g_autofree char *folder = path_absolute(old->folder->path);
    g_autofree char *outputs = g_strdup_printf("%s/outputs-%zu", folder, run->at + 1);
    AUTO_OBJECT struct scenario *bare = against_old_scenario(scenario);
    bool can_run = against_can_run(scenario, &run->options);
    old->at = run->at;
    old->options.keep_outputs = outputs;
    AUTO_OBJECT struct result *before = can_run ? run_one(old, bare, AGAINST_SHARE * duration, NULL)
                                                : NEW(result, scenario->name, scenario->file, VERDICT_SKIPPED,
                                                      "the new environment can't run it", .complete = true);
    old->options.keep_outputs = NULL;
    if (!save_result(old, before, err))
        return NULL;
    return run_one(run, scenario, duration, can_run ? &(struct baseline){before, folder, outputs} : NULL);
}

static bool run_each(struct run *run, struct error *err)
{
    double time_left = run->options.duration;
    for (; run->at < run->scenarios->count && !interrupt_received(); run->at++) {
        const struct scenario *scenario = run->scenarios->items[run->at];
        /* What one scenario leaves unused goes to the rest, and each gets at least one trial. */
        double duration = run->options.duration;
        if (duration > 0)
            duration = time_left > 0 ? time_left / (double)(run->scenarios->count - run->at) : 1e-3;
        AUTO_OBJECT struct result *result =
            run->old ? run_in_both(run, scenario, duration, err) : run_one(run, scenario, duration, NULL);
        if (!result)
            return false;
        time_left -= MIN(result->seconds + (run->old ? result_so_far(run->old)->seconds : 0), duration);
        terminal_scenario(printer_for(stdout), result, run->folder->path);
        fflush(stdout);
        if (!save_result(run, result, err))
            return false;
        if (run->options.fail_fast && result->verdict == VERDICT_FAIL)
            break;
    }
    return true;
}

bool run_scenarios(const struct scenarios *scenarios, const struct run_request *request, int *status,
                   struct error *err)
{
    AUTO(run) run = {scenarios, request->campaign, .saved_at = clock_seconds()};
    run.options.on_progress = on_progress;
    run.options.on_sighting = on_sighting;
    run.options.on_failing = on_failing;
    AUTO(run) old = run;
    old.is_old = true;
    old.options.python = request->against;
    old.options.opened = NULL;
    old.options.fail_fast = old.options.strict = old.options.echo = false;
    run.old = request->against ? &old : NULL;
    interrupt_catch();
    *status = EXIT_USAGE;
    if (!open_folder(&run, request, err) || (run.old && !open_old_folder(&run, request->resume, err)))
        return false;
    struct summary *summary = run.folder->summary;
    bool saved = run_each(&run, err);
    summary->complete = saved && summary->scenarios.count == scenarios->count && !interrupt_received();
    if (run.old) {
        old.folder->summary->complete = summary->complete;
        saved = saved && report_finish_run(old.folder, err);
    }
    verdict_note_stale_known(summary, run.options.known);
    bool recorded = !saved || history_record(run.folder, request->history, err);
    saved = saved && report_finish_run(run.folder, err);
    if (saved)
        terminal_totals(printer_for(stdout), summary, run.folder->path);
    *status = verdict_exit_status(summary);
    if (!(saved && recorded) && *status == EXIT_AS_EXPECTED)
        *status = recorded ? EXIT_UNTESTED : EXIT_USAGE;
    return saved && recorded;
}
