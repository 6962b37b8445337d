/* run.c: `gilroy run` and `gilroy demo`. */
#include "campaign/run.h"
#include "cli/command.h"
#include "cli/program.h"
#include "cli/targets.h"
#include "plan/parts.h"
#include "process/input.h"
#include "process/interpreter.h"
#include "protocol/limits.h"
#include "scenario/launcher.h"
#include "scenario/load.h"
#include "scenario/ready.h"
#include "util/files.h"
#include "util/interrupt.h"

struct arguments {
    struct run_request request; /* has the options that need no more work */
    const char *shard, *known, *oom, *schedule, *fail_on, *drive, *ready;
    int64_t seed, jobs, threads;
    double timeout;
    bool single_threaded, plan;
};

#define AT(member) offsetof(struct arguments, member)

static const struct option_row options[] = {
    {"python", OPTION_TEXT, AT(request.campaign.python), "PATH",
     "the interpreter or environment to test (default: python3)"},
    {"against", OPTION_TEXT, AT(request.against), "ENV",
     "an older one to compare with; only what is new fails the run"},
    {"out", OPTION_TEXT, AT(request.out), "DIR", "the run's folder (default: a new one under results/)"},
    {"seed", OPTION_SEED, AT(seed), "N", "default: random, and printed"},
    {"trials", OPTION_COUNT, AT(request.campaign.trials), "N", "trials for each scenario"},
    {"duration", OPTION_DURATION, AT(request.campaign.duration), "30s",
     "time for the whole run, after start-up"},
    {"jobs", OPTION_COUNT, AT(jobs), "N", "trials at a time (default: 1)"},
    {"shard", OPTION_TEXT, AT(shard), "K/N", "run the Kth of N parts; needs --seed"},
    {"resume", OPTION_FLAG, AT(request.resume), NULL, "go on with the unfinished run in --out"},
    {"known", OPTION_TEXT, AT(known), "FILE", "findings that do not fail the run"},
    {"history", OPTION_TEXT, AT(request.history), "FILE", "the history database (default: one in results/)"},
    {"only", OPTION_TEXT, AT(request.campaign.only), "PARTS", "these parts of the built-in plan alone"},
    {"skip", OPTION_TEXT, AT(request.campaign.skip), "PARTS", "all but these parts"},
    {"single-threaded", OPTION_FLAG, AT(single_threaded), NULL,
     "never run the step in several threads at once"},
    {"fail-fast", OPTION_FLAG, AT(request.campaign.fail_fast), NULL, "stop at the first unexpected finding"},
    {"fail-on", OPTION_TEXT, AT(fail_on), "KINDS", "minor findings of these kinds fail the run, e.g. leak"},
    {"strict", OPTION_FLAG, AT(request.campaign.strict), NULL, "exit 125 if anything went unchecked"},
    {"copy-data", OPTION_FLAG, AT(request.campaign.copy_data), NULL,
     "findings keep copies of data files, not just their hashes"},
    {"timeout", OPTION_DURATION, AT(timeout), "60s",
     "a hang is this long without progress; for a program, in all"},
    {"plan", OPTION_FLAG, AT(plan), NULL, "with pytest: give each test the built-in plan"},
    {"threads", OPTION_COUNT, AT(threads), "N", "with pytest: run each test's body in N threads"},
    {"schedule", OPTION_TEXT, AT(schedule), "NAME", "with a program: mixed, plain, delays or blind"},
    {"oom", OPTION_TEXT, AT(oom), "SETTINGS",
     "with a program: fail allocations, e.g. 'mode: random, min_size: 1MiB'"},
    {"drive", OPTION_TEXT, AT(drive), "CMD", "with a server: its client, a shell command"},
    {"ready", OPTION_TEXT, AT(ready), "WHEN",
     "with a server: the port, local URL or line of output to wait for"},
    {0},
};

static bool parse_shard(struct arguments *given, struct error *err)
{
    char *end;
    long index = strtol(given->shard, &end, 10), count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (count > MAX_SHARDS)
        return error_set(err, "--shard takes K/N with N at most %d, not \"%s\"", MAX_SHARDS, given->shard);
    if (*end || index < 1 || index > count)
        return error_set(err, "--shard takes K/N with K from 1 to N, such as 2/3, not \"%s\"", given->shard);
    given->request.campaign.shard = (int)index;
    given->request.campaign.shard_count = (int)count;
    return given->seed >= 0 ||
           error_set(err, "--shard needs --seed, so that the shards are parts of one run");
}

static bool check_arguments(struct arguments *given, const struct call *call, struct error *err)
{
    bool is_program = call->after_dashes.count > 0;
    if (!is_program && !call->words.count)
        return error_set(err,
                         "nothing to run: name a scenario, a folder or a workload, or a program after --");
    if (is_program && call->words.count)
        return error_set(err, "\"%s\" comes before --; give targets or a program, not both",
                         call->words.items[0]);
    if (given->oom && !is_program)
        return error_set(err, "--oom is for a program after --; a scenario has its own `oom` key");
    if (given->request.against && given->shard)
        return error_set(err, "--against compares two environments on one machine, so it takes no --shard");
    if (given->schedule && !is_program)
        return error_set(err, "--schedule is for a program after --; a scenario has its own `schedule` key");
    if ((given->drive || given->ready) && !is_program)
        return error_set(err, "--drive and --ready are for a server after --; a scenario has its own keys");
    if (given->drive && !given->drive[strspn(given->drive, " \t\n")])
        return error_set(err, "--drive is empty; it takes the client's command");
    AUTO(ready) ready = {0};
    struct error why;
    if (!ready_parse(given->ready, &ready, &why))
        return error_set(err, "--ready %s", why.message);
    if (given->plan && !is_program)
        return error_set(err, "--plan is for pytest after --; a workload gets the plan as it is");
    if (given->request.resume && !given->request.out)
        return error_set(err, "--resume needs --out, the run to go on with");
    if (given->jobs > MAX_JOBS || given->threads > MAX_ROLE_THREADS)
        return error_set(err, "--jobs and --threads are at most %d", MAX_JOBS);
    return parts_check_names(given->request.campaign.only, err) &&
           parts_check_names(given->request.campaign.skip, err) && (!given->shard || parse_shard(given, err));
}

/* Through the scenario parser, so that the option means just what the key does. */
static bool parse_oom(const char *settings, struct scenario *scenario, struct error *err)
{
    const char *opening = !strchr(settings, ':') ? "{mode: sweep, allocator: " : *settings == '{' ? "" : "{";
    g_autofree char *text =
        g_strdup_printf("{program: [x], oom: %s%s%s}", opening, settings, *settings == '{' ? "" : "}");
    AUTO_OBJECT struct scenario *parsed = scenario_parse("--oom", text, strlen(text), err);
    if (parsed)
        scenario->oom = parsed->oom;
    return parsed != NULL;
}

static bool load_program(const struct strings *words, const struct arguments *given,
                         struct scenarios *scenarios, struct error *err)
{
    struct scenario *scenario = program_scenario(words, given->request.campaign.python, err);
    if (!scenario)
        return false;
    list_add(scenarios, scenario);
    scenario->drive = g_strdup(given->drive);
    scenario->ready = g_strdup(given->ready);
    bool is_server = given->drive || given->ready, is_suite = !is_server && launcher_count_pytest(scenario);
    if (given->oom && !parse_oom(given->oom, scenario, err))
        return false;
    if (given->plan && !is_suite)
        return error_set(err, "--plan is for a test suite, as in `gilroy run --plan -- pytest tests`");
    if (given->plan && (given->oom || given->schedule))
        return error_set(err, "--plan has its own sweeps and schedules; --only and --skip choose among them");
    scenario->plan = given->plan;
    scenario->each_test = given->plan || (is_suite && scenario->oom.mode == FAULT_SWEEP);
    scenario->churn_threads = is_server || scenario->each_test ? 0 : 2;
    return true;
}

/* The other schedules need steps. */
static bool parse_schedule(const char *name, struct scenario *scenario, struct error *err)
{
    static const enum schedule fitting[] = {SCHEDULE_MIXED, SCHEDULE_PLAIN, SCHEDULE_DELAYS, SCHEDULE_BLIND};
    for (size_t i = 0; i < COUNT_OF(fitting); i++) {
        if (text_equals(name, schedule_names[fitting[i]])) {
            scenario->schedule = fitting[i];
            return true;
        }
    }
    return error_set(err, "--schedule takes mixed, plain, delays or blind, not \"%s\"", name);
}

static bool parse_fail_on(const char *names, struct scenario *scenario, struct error *err)
{
    g_auto(GStrv) words = g_strsplit_set(*names ? names : ",", ", ", -1);
    g_autoptr(GString) all = g_string_new("");
    uint32_t chosen = 0;
    const char *unknown = NULL;
    for (char **word = words; *word; word++) {
        size_t kind = 0;
        while (kind < KIND_COUNT && g_ascii_strcasecmp(*word, finding_kinds[kind].name) != 0)
            kind++;
        chosen |= kind < KIND_COUNT ? 1U << kind : 0;
        unknown = kind == KIND_COUNT && **word ? *word : unknown;
    }
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        g_string_append_printf(all, "%s%s", kind ? ", " : "", finding_kinds[kind].name);
    scenario->fail_on |= chosen;
    return (chosen && !unknown) ||
           error_set(err, "--fail-on takes some of %s; not \"%s\"", all->str, unknown ? unknown : names);
}

static bool apply_overrides(const struct arguments *given, const struct scenarios *scenarios,
                            struct error *err)
{
    const char *only = given->request.campaign.only, *skip = given->request.campaign.skip;
    bool any_plan = false, any_part = false;
    list_foreach (scenario, *scenarios) {
        if (given->threads && (!launcher_count_pytest(scenario) || scenario->drive || scenario->ready))
            return error_set(
                err, "--threads is for `gilroy run -- -m pytest`; a scenario has its own `threads` key");
        if (given->threads)
            scenario->test_threads = (int)given->threads;
        if (given->schedule && !parse_schedule(given->schedule, scenario, err))
            return false;
        if (given->fail_on && !parse_fail_on(given->fail_on, scenario, err))
            return false;
        if (given->single_threaded && scenario_needs_threads(scenario))
            return error_set(err, "%s: --single-threaded does not go with %s",
                             scenario->file ? scenario->file : scenario->name,
                             scenario_needs_threads(scenario));
        scenario->single_threaded |= given->single_threaded;
        if (given->timeout > 0)
            scenario->timeout = given->timeout;
        any_plan |= scenario->plan;
    }
    for (size_t i = 0; i < part_count; i++)
        any_part |=
            part_is_chosen(&parts[i], only, skip) && !(given->single_threaded && parts[i].needs_threads);
    if ((only || skip) && !any_plan)
        return error_set(err, "--only and --skip choose parts of the built-in plan, which runs for a "
                              "workload .py file or with --plan");
    return any_part || error_set(err, "--only and --skip leave no part of the plan%s",
                                 given->single_threaded ? " that one thread can take" : "");
}

static bool open_python(struct interpreter *interpreter, const char *python, struct error *err)
{
    return !python || interpreter_open(interpreter, python, err) == INTERPRETER_USABLE;
}

static bool run(struct call *call, struct error *err)
{
    struct arguments given = {.seed = -1};
    command_parse(call, &given);
    if (call->command == &demo_command) {
        if (call->words.count || call->after_dashes.count)
            return error_set(err, "demo takes no target; use gilroy run for your own");
        list_add(&call->words, path_of_part("demo/scenarios"));
    }
    struct campaign_options *campaign = &given.request.campaign;
    AUTO_OBJECT struct known *known = NULL;
    AUTO(scenarios) scenarios = {0};
    AUTO(interpreter) python = {0}, old_python = {0};
    bool ok = check_arguments(&given, call, err) &&
              (!given.known || (known = known_load(given.known, err))) &&
              (call->after_dashes.count ? load_program(&call->after_dashes, &given, &scenarios, err)
                                        : targets_load(&call->words, &scenarios, err)) &&
              apply_overrides(&given, &scenarios, err) && open_python(&python, campaign->python, err) &&
              open_python(&old_python, given.request.against, err);
    campaign->opened = campaign->python ? &python : NULL;
    given.request.seed_given = given.seed >= 0;
    campaign->seed = command_seed(given.seed);
    campaign->jobs = (int)given.jobs;
    campaign->known = known;
    campaign->echo = true;
    input_share();
    ok = ok && run_scenarios(&scenarios, &given.request, &call->status, err);
    if (interrupt_received())
        call->status = 128 + interrupt_received();
    return ok;
}

const struct command run_command = {
    .name = "run",
    .summary = "Run scenarios, a workload under the built-in plan, or an unchanged program, suite or server.",
    .usage = "gilroy run [OPTIONS] TARGET...\ngilroy run [OPTIONS] -- SCRIPT ARGS...\ngilroy run [OPTIONS] "
             "-- -m MODULE ARGS...\ngilroy run [OPTIONS] -- COMMAND ARGS...",
    .options = options,
    .run = run,
};

const struct command demo_command = {
    .name = "demo",
    .summary = "Run the built-in scenarios.",
    .usage = "gilroy demo [OPTIONS]",
    .options = options,
    .run = run,
};
